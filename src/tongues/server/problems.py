"""How errors reach clients: always as `{"detail": "what is wrong"}`."""

from collections.abc import Iterable, Mapping
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ValidationError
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


def validated[M: BaseModel](kind: type[M], given: Mapping[str, Any]) -> M:
    """For a WebSocket, whose options FastAPI would refuse without saying why."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        raise UsageError(invalid(error.errors())) from error


def status_and_cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, ValidationError | RequestValidationError):
        return 422, invalid(error.errors())
    if isinstance(error, ClientDisconnect):
        return _CLIENT_GONE, "the client left"
    return 400 if isinstance(error, UsageError) else 503, str(error)


def explain_errors(app: FastAPI) -> None:
    async def reply(_: Request, error: Exception) -> JSONResponse:
        status, cause = status_and_cause(error)
        return JSONResponse({"detail": cause}, status)

    for kind in (TonguesError, ValidationError, RequestValidationError, ClientDisconnect):
        app.add_exception_handler(kind, reply)
