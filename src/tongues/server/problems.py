"""How errors reach clients: always as `{"detail": "what is wrong"}`."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from tongues.errors import TonguesError, UsageError

# As nginx logs a client that left. Nobody receives it.
_CLIENT_GONE = 499


def invalid(errors: Iterable[Mapping[str, Any]]) -> str:
    def name(error: Mapping[str, Any]) -> str:
        return ".".join(str(part) for part in error["loc"] if part != "query")

    return "; ".join(
        f"there is no option {name(e)}"
        if e["type"] == "extra_forbidden"
        else f"{name(e)}: {e['msg']}"
        for e in errors
    )


def explain_errors(app: FastAPI) -> None:
    async def reply(_: Request, error: Exception) -> JSONResponse:
        if isinstance(error, ValidationError | RequestValidationError):
            return JSONResponse({"detail": invalid(error.errors())}, 422)
        if isinstance(error, ClientDisconnect):
            return JSONResponse({"detail": "the client left"}, _CLIENT_GONE)
        return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 503)

    for kind in (TonguesError, ValidationError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, reply)
