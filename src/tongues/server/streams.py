"""The WebSocket: binary messages of raw audio in, updates as JSON out."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect
from fastapi.responses import JSONResponse

from tongues.audio.live import implied_rate
from tongues.errors import TonguesError, UsageError
from tongues.server.feed import Feed
from tongues.server.problems import validated
from tongues.server.schemas import StreamOptions
from tongues.server.service import Service

_POLICY_VIOLATION = 1008

router = APIRouter()


@router.websocket("/v1/stream")
async def stream(socket: WebSocket) -> None:
    service: Service = socket.app.state.service
    try:
        with service.streams.acquired():
            await converse(socket, _hear)
    except HTTPException as full:
        await deny(socket, full)


async def deny(socket: WebSocket, error: HTTPException) -> None:
    reply = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    await socket.send_denial_response(reply)


async def converse(socket: WebSocket, hear: Callable[[WebSocket], Awaitable[None]]) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept()
        try:
            await hear(socket)
            await socket.close()
        except TonguesError as error:
            # A browser shows scripts nothing of a refused handshake, so errors are messages.
            await socket.send_json({"event": "error", "error": str(error)})
            await socket.close(_POLICY_VIOLATION)


async def received(socket: WebSocket) -> bytes | str:
    if (message := await socket.receive())["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    data: bytes | None = message.get("bytes")
    return message["text"] if data is None else data


async def _hear(socket: WebSocket) -> None:
    service, query = socket.app.state.service, socket.query_params
    lists = {name: query.getlist(name) for name in ("languages", "group")}
    options = validated(StreamOptions, {**query, **lists})
    if options.sample_rate is None and not implied_rate(options.encoding):
        raise UsageError("raw audio does not say its sample rate: give sample_rate")
    form = options.model_dump(include={"sample_rate", "encoding", "channels", "channel"})
    feed = Feed(service, service.stream(options, **form), lambda u: socket.send_json(u.to_dict()))
    async with feed.limited():
        while True:
            if isinstance(message := await received(socket), bytes):
                await feed.add(message)
            elif _event_in(message) == "start":
                await feed.start()
            else:
                break
    await feed.close()


def _event_in(text: str) -> str:
    for event in ("start", "end"):
        with suppress(ValueError, RecursionError):
            if text.strip() == event or json.loads(text) == {"event": event}:
                return event
    raise UsageError(
        'send audio in binary messages, and as text only {"event": "start"} or {"event": "end"}'
    )
