"""Twilio's Media Streams, as twilio.com/docs/voice/media-streams/websocket-messages has them."""

import asyncio
import hmac
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect
from msgspec import Meta, Struct

from tongues.errors import UsageError
from tongues.server.calls import Calls
from tongues.server.guard import TWILIO_PATH, token_in
from tongues.server.problems import validated
from tongues.server.schemas import LiveOptions
from tongues.server.streams import converse, deny, received
from tongues.units import TELEPHONE_RATE

_SILENCE = b"\xff"
_START_SECONDS = 5.0
# In samples. A smaller error of a timestamp is jitter, and a larger jump is a new clock.
_JITTER, _JUMP = TELEPHONE_RATE // 100, 5 * TELEPHONE_RATE
# How long a missing frame is waited for: at first, and once frames have come too late.
_LEAST_WAIT, _MOST_WAIT = TELEPHONE_RATE // 10, TELEPHONE_RATE

Track = Literal["inbound", "outbound"]


class _Format(Struct, rename="camel"):
    encoding: Literal["audio/x-mulaw"] = "audio/x-mulaw"
    sample_rate: Literal[8000] = 8000
    channels: Literal[1] = 1


class _Start(Struct, rename="camel"):
    call_sid: Annotated[str, Meta(pattern=r"\A[0-9A-Za-z_-]{1,64}\Z")]
    tracks: list[Track] = msgspec.field(default_factory=lambda: ["inbound"])
    custom_parameters: dict[str, str] = {}
    media_format: _Format | None = None


class Media(Struct):
    payload: bytes
    track: Track = "inbound"
    timestamp: Annotated[int, Meta(ge=0)] | None = None
    """In milliseconds from the start of the stream."""


class Message(Struct):
    event: str
    start: _Start | None = None
    media: Media | None = None


# Not strict, since Twilio writes its numbers as text.
_DECODER = msgspec.json.Decoder(Message, strict=False)


class JitterBuffer:
    """The tracks' frames, put side by side by their timestamps. What never comes is silence."""

    def __init__(self, tracks: list[Track]) -> None:
        self._tracks = {track: bytearray() for track in tracks}
        self._given = self._origin = 0
        self._wait = _LEAST_WAIT
        # Where each track's frames end, up to the first that is missing.
        self._whole = dict.fromkeys(tracks, 0)

    def add(self, media: Media) -> bytes:
        """The interleaved audio that is now complete, or has been waited for long enough."""
        if (held := self._tracks.get(media.track)) is None:
            return b""
        place = len(held)
        if media.timestamp is not None:
            place = media.timestamp * TELEPHONE_RATE // 1000 - self._origin - self._given
        if abs(place - (newest := max(map(len, self._tracks.values())))) > _JUMP:
            self._origin, place = self._origin + place - newest, newest
        if abs(place - len(held)) < _JITTER:
            place = len(held)
        if place < 0:
            self._wait = min(_MOST_WAIT, max(self._wait, newest - place))
        payload, place = media.payload[max(0, -place) :], max(0, place)
        held += _SILENCE * (place - len(held))
        held[place : place + len(payload)] = payload
        if place <= self._whole[media.track]:
            self._whole[media.track] = max(self._whole[media.track], place + len(payload))
        return self._taken(max(min(self._whole.values()), place - self._wait))

    def rest(self) -> bytes:
        return self._taken(max(map(len, self._tracks.values())))

    def _taken(self, count: int) -> bytes:
        step, audio = len(self._tracks), bytearray(count * len(self._tracks))
        for number, (track, held) in enumerate(self._tracks.items()):
            audio[number::step] = held[:count].ljust(count, _SILENCE)
            del held[:count]
            whole = self._whole[track] - count
            # Once a gap is given up, the frames after it need not wait.
            self._whole[track] = len(held) if whole < 0 else whole
        self._given += count
        return bytes(audio)


router = APIRouter()


@router.websocket(TWILIO_PATH)
async def twilio(socket: WebSocket) -> None:
    try:
        socket.app.state.service.streams.check()
    except HTTPException as full:
        return await deny(socket, full)
    return await converse(socket, _hear)


async def _hear(socket: WebSocket) -> None:
    calls: Calls = socket.app.state.calls
    start = await _start_in(socket, min(_START_SECONDS, calls.service.limits.timeout))
    given, token = start.custom_parameters, socket.app.state.token
    # Twilio sets no header of ours and allows no query, so the token comes as a parameter.
    presented = token_in(socket) or given.get("token", "").encode()
    if token and not hmac.compare_digest(presented, token.encode()):
        raise UsageError('give the token, as <Parameter name="token" value="TOKEN"/>')
    async with calls.entered(start.call_sid) as call:
        if "inbound" not in start.tracks:
            raise UsageError("the caller is not in the stream: use inbound_track or both_tracks")
        buffer = JitterBuffer(tracks := sorted(set(start.tracks)))
        options = _options({**socket.query_params, **given}, calls.defaults)
        form = {"encoding": "mulaw", "channels": len(tracks), "channel": 0}
        async with calls.heard(call, options, _SILENCE * len(tracks), **form) as feed:
            with suppress(WebSocketDisconnect):
                while (text := await received(socket)) is not None:
                    # A malformed frame is a lost one.
                    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
                        if (message := _DECODER.decode(text)).event == "stop":
                            break
                        if message.event == "media" and message.media:
                            await feed.add(buffer.add(message.media))
            await feed.add(buffer.rest())


async def _start_in(socket: WebSocket, seconds: float) -> _Start:
    try:
        async with asyncio.timeout(seconds):
            while (message := _DECODER.decode(await received(socket))).event == "connected":
                pass
    except TimeoutError:
        raise UsageError(f"no start message came in {seconds:g} s") from None
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise UsageError(f"it is not a message of Twilio's Media Streams: {error}") from error
    if not message.start:
        raise UsageError("a stream begins with the messages connected and start")
    return message.start


def _options(given: dict[str, str], defaults: LiveOptions) -> LiveOptions:
    """Other parameters may be meant for someone else."""
    options = defaults.model_dump()
    for name in given.keys() & options.keys():
        options[name] = given[name].split(";") if name in ("languages", "group") else given[name]
    return validated(LiveOptions, options)
