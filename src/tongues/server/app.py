"""Putting the service together, and running it."""

import logging
import mimetypes
import signal
import socket
from collections.abc import Callable, Collection
from contextlib import closing, nullcontext
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response, Security
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, PlainTextResponse
from fastapi.security import APIKeyQuery, HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tongues.errors import UsageError
from tongues.server import audiosocket, calls, replies, routes, streams, twilio, whisper_asr
from tongues.server.guard import Guard
from tongues.server.limits import MOST_MESSAGE_BYTES
from tongues.server.metrics import Counting, Metrics
from tongues.server.problems import explain_errors
from tongues.server.schemas import LiveOptions
from tongues.server.service import Service

_STATIC = Path(__file__).with_name("static")
_SWAGGER = "static-offline-docs"
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webm": "audio/webm",
}
_DESCRIPTION = """Says which language is spoken in a recording.

Live audio goes to the WebSocket `/v1/stream?sample_rate=8000&encoding=mulaw`, in binary messages.
Updates come back as JSON. The text `{"event": "end"}` asks for the last one.
Twilio's Media Streams go to the WebSocket `/v1/twilio`, and `/v1/calls` has their answers.
"""
# These give the docs their Authorize button. It is `Guard` that checks the token.
_TOKEN_SCHEMES = [
    Security(HTTPBearer(description="The server's token, if it has one.", auto_error=False)),
    Security(
        APIKeyQuery(
            name="token", description="Instead, for a token not in ASCII.", auto_error=False
        )
    ),
]


def make_app(
    service: Service, token: str | None, hosts: Collection[str], version: str, of_calls: LiveOptions
) -> FastAPI:
    # Windows' registry often calls a script text/plain, which a browser refuses to run.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    # Every URL that a browser is given is relative, so that a proxy may serve us under any path.
    app: FastAPI = FastAPIOffline(
        title="tongues",
        version=version,
        description=_DESCRIPTION,
        servers=[{"url": "."}],
        docs_url=None,
        redoc_url=None,
        static_url=f"/{_SWAGGER}",
    )
    app.state.service, app.state.token = service, token
    app.state.calls = calls.Calls(service, of_calls)
    app.state.metrics = metrics = Metrics(service)
    app.include_router(routes.router, dependencies=_TOKEN_SCHEMES)
    app.include_router(whisper_asr.router, dependencies=_TOKEN_SCHEMES)
    app.include_router(calls.router, dependencies=_TOKEN_SCHEMES)
    app.include_router(streams.router)
    app.include_router(twilio.router)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> HTMLResponse:
        return get_swagger_ui_html(
            title="The tongues API",
            openapi_url="openapi.json",
            swagger_js_url=f"{_SWAGGER}/swagger-ui-bundle.js",
            swagger_css_url=f"{_SWAGGER}/swagger-ui.css",
            swagger_favicon_url="static/icon.svg",
            swagger_ui_parameters={"validatorUrl": None},
        )

    @app.get("/healthz")
    async def health() -> replies.Health:
        """The server answers only once its models are loaded."""
        return replies.Health(status="ok")

    @app.get(
        "/metrics",
        response_class=PlainTextResponse,
        responses=replies.METRICS,
        dependencies=_TOKEN_SCHEMES,
    )
    async def prometheus_metrics() -> Response:
        """Requests, their times, tracks by status, seconds of audio, and places taken."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    explain_errors(app)
    # By keyword, since older Starlettes pass `app` so.
    app.add_middleware(Guard, token=token, hosts=[host.lower() for host in hosts])
    app.add_middleware(Counting, metrics=metrics)
    return app


def bound_socket(host: str, port: int) -> socket.socket:
    """Not yet listening, so nothing connects before the models are loaded."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", error)
        raise UsageError(f"cannot listen on {host}, port {port}: {cause}") from error
    return bound


class _Server(uvicorn.Server):
    """It also listens for AudioSocket, and does not keep requests waiting for calls as it stops."""

    def __init__(self, config: uvicorn.Config, known: calls.Calls, for_audio: socket.socket | None):
        super().__init__(config)
        self._calls, self._for_audio = known, for_audio

    async def main_loop(self) -> None:
        bound = self._for_audio
        async with audiosocket.listening(self._calls, bound) if bound else nullcontext():
            await super().main_loop()
        self._calls.close()


def run(
    app: FastAPI,
    bound: socket.socket,
    for_audio: socket.socket | None,
    on_ready: Callable[[], None],
) -> None:
    """Until SIGTERM or Ctrl-C, and then until the requests under way are answered."""
    # The parser would log each malformed upload, which its sender is already told of.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    with closing(app.state.service) as service:
        service.start()
        for model in service.models.values():
            list(map(routes.described, model.classes))
        # An access log would hold the tokens that come in queries.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws_max_size=MOST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
        )
        server = _Server(config, app.state.calls, for_audio)
        for number in (signal.SIGTERM, signal.SIGINT):
            # uvicorn raises the signal again once it has finished, to whatever handled it before.
            signal.signal(number, server.handle_exit)
        for one in filter(None, (bound, for_audio)):
            one.listen(config.backlog)
        on_ready()
        server.run([bound])
