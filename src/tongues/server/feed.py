"""Feeding a client's audio to its stream, within the limits, whatever protocol brought it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from functools import partial

from tongues.decide.results import Update
from tongues.decide.stream import Stream
from tongues.errors import UsageError
from tongues.server.service import Service

# A large message is heard a piece at a time, so that other streams get their turns.
_PIECE_BYTES = 16_384
# A piece that waits so long, for a thread and the event loop, shows that the server is behind.
_BUSY_SECONDS = 0.06


class Feed:
    def __init__(
        self, service: Service, stream: Stream, on_update: Callable[[Update], Awaitable[None]]
    ) -> None:
        self.stream, self._service, self._on_update = stream, service, on_update
        self.lock = asyncio.Lock()
        """Held while the stream is at work."""
        self.messages = 0
        self._waiting = bytearray()
        self._sample_rate: int | None = None
        self._filled_seconds = self._worked_seconds = 0.0

    @asynccontextmanager
    async def limited(self) -> AsyncIterator[None]:
        """Audio is added within it. It ends a stream that stalls."""
        limits, self._began = self._service.limits, asyncio.get_running_loop().time()
        try:
            async with asyncio.timeout(limits.timeout) as self._timeout:
                yield
        except TimeoutError:
            raise UsageError(f"the stream stalled for {limits.timeout:g} s") from None

    async def add(self, audio: bytes, sample_rate: int | None = None) -> None:
        """Frames are gathered until they complete a step, since each trip to a thread is dear."""
        self.messages += 1
        if sample_rate != self._sample_rate:
            await self._push()
            self._sample_rate = sample_rate
        self._waiting += audio
        if len(self._waiting) < self.stream.bytes_wanted:
            return
        self._timeout.reschedule(None)
        await self._push()
        # A trickle is refused too: audio must come at a tenth of its speed or more.
        earned = self._began + 10 * (self.stream.seconds - self._filled_seconds)
        now = asyncio.get_running_loop().time()
        self._timeout.reschedule(min(now, earned) + self._service.limits.timeout)

    async def fill(self, silence: bytes) -> None:
        """In place of audio that never came. It earns the client no time."""
        self._filled_seconds += len(silence) / self.stream.audio.bytes_a_second
        self._waiting += silence
        await self._push()

    async def start(self) -> None:
        await self._push()
        async with self.lock:
            self.stream.start()

    async def close(self) -> None:
        await self._push()
        async with self.lock:
            await self._relay(self._service.ending_lane, self.stream.close)

    async def _push(self) -> None:
        limits = self._service.limits
        async with self.lock:
            audio, self._waiting = self._waiting, bytearray()
            for first in range(0, len(audio), _PIECE_BYTES):
                push = partial(self._push_piece, audio[first : first + _PIECE_BYTES])
                queued_at = time.monotonic()
                await self._relay(self._service.stream_lane, push)
                # When many speak at once, some get their answers later, and none falls behind.
                waited = time.monotonic() - queued_at - self._worked_seconds
                self.stream.is_hurried = waited > _BUSY_SECONDS
                if self.stream.seconds >= limits.seconds:
                    raise UsageError(f"a stream is limited to {limits.seconds / 3600:g} h")

    def _push_piece(self, piece: bytearray) -> list[Update]:
        began = time.monotonic()
        updates = self.stream.push(piece, sample_rate=self._sample_rate)
        self._worked_seconds = time.monotonic() - began
        return updates

    async def _relay(self, lane: Executor, work: Callable[[], list[Update]]) -> None:
        for update in await asyncio.get_running_loop().run_in_executor(lane, work):
            await asyncio.wait_for(self._on_update(update), self._service.limits.timeout)
