"""Seeking in gzip and deflate streams, by way of saved states of the decompressor."""

import threading
import zlib
from bisect import bisect_right
from typing import Any, NamedTuple

from tongues.shards.ranges import ReadAt, damaged

GZIP_MAGIC = b"\x1f\x8b"
_GZIP, _RAW = 31, -15
_STEP = 2**14
# Threads take neighbouring members slightly out of order.
_RECENT_BYTES = 2**22
# Each takes about 50 kB. When there are more, every other one is dropped.
_MOST_POINTS = 64


class _Point(NamedTuple):
    position: int
    packed_position: int
    state: Any
    recent: bytes = b""


class Inflater:
    """It is a `ReadAt`."""

    def __init__(self, packed: ReadAt, *, is_gzip: bool, start: _Point | None = None) -> None:
        self._packed, self._is_gzip, self._lock = packed, is_gzip, threading.Lock()
        self._points = [start or _Point(0, 0, zlib.decompressobj(_GZIP if is_gzip else _RAW))]
        self._spacing = 2**20
        self._go_to(self._points[0])

    def __call__(self, position: int, size: int) -> bytes:
        with self._lock:
            first = self._reach(position, size)
            return bytes(self._recent[first : first + size])

    def branch(self, position: int, packed: ReadAt) -> Inflater:
        """Another, for all from there on, which goes its own way through `packed`."""
        with self._lock:
            first = self._reach(position, 0)
            ahead = bytes(self._recent[first:])
            start = _Point(self._end, self._packed_position, self._state.copy(), ahead)
        return Inflater(packed, is_gzip=self._is_gzip, start=start)

    def _reach(self, position: int, size: int) -> int:
        """Where that range then begins in the recent bytes."""
        before = bisect_right(self._points, position, 1, key=lambda point: point.position)
        point = self._points[before - 1]
        if position < self._end - len(self._recent) or point.position > self._end:
            self._go_to(point)
        while self._end < position + size and self._advance():
            del self._recent[: -(_RECENT_BYTES + max(0, self._end - position))]
        return position - self._end + len(self._recent)

    def _go_to(self, point: _Point) -> None:
        self._end, self._packed_position = point.position, point.packed_position
        self._state, self._recent = point.state.copy(), bytearray(point.recent)

    def _advance(self) -> bool:
        """False at the end."""
        packed = self._packed(self._packed_position, _STEP)
        if self._state.eof:
            # Joined gzip files are one.
            if not (self._is_gzip and packed.startswith(GZIP_MAGIC)):
                return False
            self._state = zlib.decompressobj(_GZIP)
        try:
            data = self._state.decompress(packed, 16 * _STEP)
        except zlib.error as error:
            raise damaged("its compressed data is damaged") from error
        unused = self._state.unused_data if self._state.eof else self._state.unconsumed_tail
        self._packed_position += len(packed) - len(unused)
        self._recent += data
        self._end += len(data)
        if self._end >= self._points[-1].position + self._spacing:
            self._points.append(_Point(self._end, self._packed_position, self._state.copy()))
            if len(self._points) > _MOST_POINTS:
                self._points, self._spacing = self._points[::2], 2 * self._spacing
        return bool(packed or data)
