"""One audio track, whatever holds it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from tongues.errors import AudioError
from tongues.units import SAMPLE_RATE, Samples, Seconds

MAX_CHANNELS = 64
MIN_SAMPLE_RATE = 2_000
MAX_SAMPLE_RATE = 768_000
_READ_SECONDS: Seconds = 30.0


class Track(ABC):
    """All its audio comes as `(channels, time)` at 16 kHz."""

    channels: int
    stated_duration: Seconds
    """What the header says, which may be wrong; 0 where it says nothing."""
    tag: str | None = None
    """The language that the container states."""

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
        length = 0
        for chunk in self._chunks_between(start, end):
            held.append(chunk)
            length += chunk.shape[1]
            while length > size * 1.5:
                joined = np.hstack(held)
                yield joined[:, :size]
                held, length = [joined[:, size:]], length - size
        if length:
            yield np.hstack(held)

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
