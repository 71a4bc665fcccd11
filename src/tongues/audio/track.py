"""One audio track, whatever holds it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from tongues.errors import AudioError, TooLongError
from tongues.units import SAMPLE_RATE, Samples, Seconds

MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 2_000
MAX_SAMPLE_RATE = 768_000
_READ_SECONDS: Seconds = 30.0


class Track(ABC):
    """All its audio comes as `(channels, time)` at 16 kHz, on the clock that a player shows."""

    channels: int
    stated_duration: Seconds
    """What the header says, which may be wrong; 0 where it says nothing."""
    tag: str | None = None
    """The language that the container states."""
    is_decodable = True
    """A track in an unsupported codec keeps its number, and raises AudioError when it is read."""
    most_seconds: Seconds = math.inf
    """Reading through more raises TooLongError."""
    _read_duration: Seconds | None = None

    @abstractmethod
    def chunks(self) -> Iterator[Samples]:
        """All the audio from the start, in pieces of any length."""

    @abstractmethod
    def seekable_duration(self) -> Seconds | None:
        """The duration, if `read` can be trusted to reach every part."""

    @abstractmethod
    def read(self, start: Seconds, end: Seconds) -> Samples: ...

    def blocks(
        self, seconds: Seconds, start: Seconds = 0, end: Seconds = math.inf
    ) -> Iterator[Samples]:
        """The audio in equal blocks. The last takes up to half a block more, to leave no stub."""
        size = round(seconds * SAMPLE_RATE)
        held: list[Samples] = []
        length = total = 0
        for chunk in self._chunks_between(start, end):
            held.append(chunk)
            length, total = length + chunk.shape[1], total + chunk.shape[1]
            if total > self.most_seconds * SAMPLE_RATE:
                raise TooLongError
            while length > size * 1.5:
                joined = np.hstack(held)
                yield joined[:, :size]
                held, length = [joined[:, size:]], length - size
        if not start and end == math.inf:
            self._read_duration = total / SAMPLE_RATE
        if length:
            yield np.hstack(held)

    def between(self, start: Seconds, end: Seconds | None) -> Track:
        return _Part(self, start, end or math.inf) if start or end else self

    @property
    def known_duration(self) -> Seconds:
        """As it was found to be, once it has been read through."""
        return self.stated_duration if self._read_duration is None else self._read_duration

    def _chunks_between(self, start: Seconds, end: Seconds) -> Iterator[Samples]:
        if start > _READ_SECONDS and (duration := self.seekable_duration()):
            end = min(end, duration)
            for first in np.arange(start, end, _READ_SECONDS).tolist():
                yield self.read(first, min(end, first + _READ_SECONDS))
            return
        position = 0
        for chunk in self.chunks():
            stop = round(min(chunk.shape[1], end * SAMPLE_RATE - position))
            yield chunk[:, max(0, round(start * SAMPLE_RATE) - position) : stop]
            if (position := position + chunk.shape[1]) >= end * SAMPLE_RATE:
                return


class _Part(Track):
    def __init__(self, whole: Track, start: Seconds, end: Seconds) -> None:
        self._whole, self._start, self._end = whole, start, end
        self.channels, self.tag = whole.channels, whole.tag
        self.stated_duration = max(0, min(whole.stated_duration, end) - start)

    def chunks(self) -> Iterator[Samples]:
        heard = 0
        for chunk in self._whole._chunks_between(self._start, self._end):
            heard += chunk.shape[1]
            yield chunk
        if self._start and not heard:
            raise AudioError(f"a clip starts at {self._start:g} s, after the audio ends")

    def seekable_duration(self) -> Seconds | None:
        return self._whole.seekable_duration() and self.stated_duration

    def read(self, start: Seconds, end: Seconds) -> Samples:
        return self._whole.read(self._start + start, self._start + end)


def decodable(tracks: Sequence[Track]) -> list[int]:
    """The numbers of the tracks to read when none is named. Failing any, all, to report why."""
    return [n for n, track in enumerate(tracks) if track.is_decodable] or list(range(len(tracks)))


def check_shape(channels: int, sample_rate: float) -> None:
    if not 1 <= channels <= MAX_CHANNELS:
        raise AudioError(f"it has {channels} channels, and the limit is 1 to {MAX_CHANNELS}")
    if not MIN_SAMPLE_RATE <= sample_rate <= MAX_SAMPLE_RATE:
        raise AudioError(
            f"its sample rate is {sample_rate} Hz, "
            f"and the limit is {MIN_SAMPLE_RATE} to {MAX_SAMPLE_RATE} Hz"
        )


def check_finite(samples: Samples) -> Samples:
    if not np.isfinite(samples).all():
        raise AudioError("it holds samples that are NaN or infinite")
    return samples
