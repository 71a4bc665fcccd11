"""Telephone calls by their IDs, for protocols that carry no answer back."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request

from tongues.decide.results import Update
from tongues.errors import TonguesError, UsageError
from tongues.server import replies
from tongues.server.feed import Feed
from tongues.server.schemas import LiveOptions, WaitOptions
from tongues.server.service import Service
from tongues.units import Seconds

KEPT_SECONDS: Seconds = 300.0
MOST_KEPT = 10_000
# A request may come so long before its call does.
_CONNECTING_SECONDS: Seconds = 2.0
# A line may send nothing while the caller is silent. After so many idle ticks, that is silence.
_TICK_SECONDS, _IDLE_TICKS = 0.15, 3
_NOTHING_HEARD = Update(
    event="guess",
    time=0.0,
    speech_seconds=0.0,
    status="no-speech",
    language=None,
    name=None,
    confidence=None,
    ranking=(),
)


@dataclass
class Call:
    id: str
    feed: Feed | None = None
    update: Update = _NOTHING_HEARD
    seconds: Seconds = 0.0
    ended_at: float | None = None
    error: str | None = None

    def is_answered(self, options: WaitOptions) -> bool:
        reasons = ("deadline", "pause") if options.until == "pause" else ("deadline",)
        is_due = self.update.event != "guess" or self.update.reason in reasons
        return is_due or self.ended_at is not None

    def to_dict(self) -> dict[str, Any]:
        return self.update.to_dict() | {
            "id": self.id,
            "seconds": round(self.feed.stream.seconds if self.feed else self.seconds, 3),
            "ended": self.ended_at is not None or self.update.event == "end",
            "error": self.error,
        }


class Calls:
    """Used only from the event loop."""

    def __init__(self, service: Service, defaults: LiveOptions) -> None:
        self.service, self.defaults = service, defaults
        # A wrong default should stop the server, and not each call.
        service.stream(defaults)
        self._open: dict[str, Call] = {}
        self._ended: OrderedDict[str, Call] = OrderedDict()
        self._changed = asyncio.Event()
        self._is_closing = False

    @asynccontextmanager
    async def entered(self, id: str) -> AsyncIterator[Call]:
        """The call holds a stream's place within the block, and keeps the error that ends it."""
        if (key := id.lower()) in self._open:
            raise UsageError("a call with this ID is already under way")
        self._ended.pop(key, None)
        self._open[key] = call = Call(id)
        self._notify()
        try:
            try:
                with self.service.streams.acquired():
                    yield call
            except HTTPException as full:
                raise UsageError(full.detail) from None
        except TonguesError as error:
            call.error = str(error)
            raise
        finally:
            call.seconds, call.feed = call.feed.stream.seconds if call.feed else 0.0, None
            call.ended_at, self._ended[key] = time.monotonic(), self._open.pop(key)
            self._forget_old()
            self._notify()

    @asynccontextmanager
    async def heard(
        self, call: Call, options: LiveOptions, silence: bytes, **form: Any
    ) -> AsyncIterator[Feed]:
        """`form` is that of its audio, and `silence` one silent sample in it."""

        async def note(update: Update) -> None:
            call.update = update
            self._notify()

        call.feed = feed = Feed(self.service, self.service.stream(options, **form), note)
        feed.stream.hold_no_audio()
        filling = asyncio.create_task(_fill_gaps(feed, silence, hung_up := asyncio.Event()))
        try:
            async with feed.limited():
                yield feed
        finally:
            hung_up.set()
            await filling
        # A call that was routed on its decision keeps it as its last update.
        if call.update.event == "guess":
            await feed.close()

    async def found(self, id: str, seconds: Seconds) -> Call:
        await self.wait(min(seconds, _CONNECTING_SECONDS), lambda: self._find(id) is not None)
        if not (call := self._find(id)):
            raise HTTPException(
                404, f"there is no such call, or it ended over {KEPT_SECONDS / 60:g} minutes ago"
            )
        return call

    async def wait(self, seconds: Seconds, is_ready: Callable[[], bool]) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (self._is_closing or is_ready()):
                    await self._changed.wait()

    def close(self) -> None:
        """Requests that wait are answered at once."""
        self._is_closing = True
        self._notify()

    def _find(self, id: str) -> Call | None:
        self._forget_old()
        return self._open.get(id.lower()) or self._ended.get(id.lower())

    def _notify(self) -> None:
        self._changed.set()
        self._changed.clear()

    def _forget_old(self) -> None:
        while oldest := next(iter(self._ended.values()), None):
            age = time.monotonic() - (oldest.ended_at or 0)
            if age < KEPT_SECONDS and len(self._ended) <= MOST_KEPT:
                return
            self._ended.popitem(last=False)


async def _fill_gaps(feed: Feed, silence: bytes, hung_up: asyncio.Event) -> None:
    """Ticks are counted, and not seconds, so that a busy server does not invent a pause."""
    idle, seen = 0, feed.messages
    while not hung_up.is_set():
        await asyncio.sleep(_TICK_SECONDS)
        idle = idle + 1 if feed.messages == seen and not feed.lock.locked() else 0
        seen = feed.messages
        if idle >= _IDLE_TICKS and not hung_up.is_set():
            seconds = _TICK_SECONDS * (idle if idle == _IDLE_TICKS else 1)
            samples = round(seconds * feed.stream.audio.bytes_a_second / len(silence))
            await feed.fill(silence * samples)


router = APIRouter(responses=replies.CALL_PROBLEMS)


@router.get("/v1/calls/{id}", response_model=replies.Call)
async def call(request: Request, id: str, options: Annotated[WaitOptions, Query()]) -> Any:
    """The latest update of a call that came through Twilio or AudioSocket."""
    return await _answer(request.app.state.calls, id, options, starts=False)


@router.post("/v1/calls/{id}/start", response_model=replies.Call)
async def start(request: Request, id: str, options: Annotated[WaitOptions, Query()]) -> Any:
    """Say that a prompt has ended. With `wait`, the reply is the answer to that prompt."""
    return await _answer(request.app.state.calls, id, options, starts=True)


async def _answer(calls: Calls, id: str, options: WaitOptions, *, starts: bool) -> dict[str, Any]:
    began, call = time.monotonic(), await calls.found(id, options.wait)
    if starts and call.feed:
        await call.feed.start()
        call.update = _NOTHING_HEARD
    await calls.wait(began + options.wait - time.monotonic(), lambda: call.is_answered(options))
    return call.to_dict()
