"""Who may ask: not other sites' pages, and, where there is a token, only those who have it."""

import base64
import hmac
import ipaddress
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TWILIO_PATH = "/v1/twilio"
_OPEN_PATHS = re.compile(r"/(|healthz|docs|openapi\.json|static[\w-]*/.*)")
_FOREIGN = "other sites' pages may not use this server"
_POLICY = (
    "default-src 'self'; media-src 'self' blob:; img-src 'self' data:; base-uri 'none'; "
    "frame-ancestors 'none'"
)
# Swagger's page starts itself from a script and styles within it.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str | None
    hosts: Collection[str]
    """The names, beyond addresses and undotted ones, that clients may know the server by."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = (
                    _DOCS_POLICY if scope["path"] == "/docs" else _POLICY
                )
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-cache"
            await send(message)

        return await (self._refusal(HTTPConnection(scope)) or self.app)(
            scope, receive, with_headers
        )

    def _refusal(self, connection: HTTPConnection) -> JSONResponse | None:
        headers = connection.headers
        host = headers.get("host", "").lower()
        # Another site can point its own name at this machine, and then pass for the same origin.
        if not self.token and not self._is_own_name(_name_in(host)):
            cause = f"the server does not go by this name: start it with --allow-host {host}"
            return JSONResponse({"detail": cause}, 403)
        if _OPEN_PATHS.fullmatch(connection.scope["path"]):
            return None
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return JSONResponse({"detail": _FOREIGN}, 403)
        origin = headers.get("origin", f"http://{host}").lower().partition("://")[2]
        if origin not in (host, *self.hosts) and not self._is_proxied(origin, headers):
            fix = f". If {origin} is your own proxy, start the server with --allow-host {origin}"
            return JSONResponse({"detail": _FOREIGN + (fix if origin else "")}, 403)
        given, scope = token_in(connection), connection.scope
        if not given and (scope["type"], scope["path"]) == ("websocket", TWILIO_PATH):
            # Twilio can give it only in its first messages, where that route looks for it.
            return None
        if self.token and not hmac.compare_digest(given, self.token.encode()):
            cause = "give the token, as Authorization: Bearer TOKEN"
            return JSONResponse({"detail": cause}, 401, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_proxied(self, origin: str, headers: Headers) -> bool:
        """Whether our own page sent it, through a proxy that has replaced `Host`."""
        # Browsers say so only over HTTPS and on localhost, where no name can be rebound.
        if headers.get("sec-fetch-site") == "same-origin":
            return True
        # Another origin could set this header only after a preflight request, which is refused.
        is_same_origin = headers.get("x-requested-with") == "tongues"
        return is_same_origin and bool(self.token or self._is_own_name(_name_in(origin)))

    def _is_own_name(self, name: str) -> bool:
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
        return "." not in name or name in map(_name_in, self.hosts)


def _name_in(host: str) -> str:
    return re.sub(r":\d+$", "", host).strip("[]")


def token_in(connection: HTTPConnection) -> bytes:
    """A browser's WebSocket can set no header, and some clients take only a URL."""
    scheme, _, given = connection.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return base64.b64decode(given).partition(b":")[2]
    if given:
        # As text, the last byte of a UTF-8 letter can pass for a space.
        return given.encode("latin-1").strip()
    return connection.query_params.get("token", "").encode()
