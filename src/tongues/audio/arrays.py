"""Samples in memory, as a track."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tongues.audio.resample import frame_of, resampled
from tongues.audio.track import MAX_CHANNELS, Track, check_shape
from tongues.errors import AudioError
from tongues.units import Samples, Seconds

_CHUNK_SAMPLES = 65_536


class ArrayTrack(Track):
    """From `(time,)`, `(time, channels)` or `(channels, time)`, in integers or floats."""

    def __init__(self, array: NDArray[Any], sample_rate: float) -> None:
        if array.dtype.kind not in "iuf" or array.ndim not in (1, 2):
            raise AudioError(
                "samples must be integers or floats in one or two dimensions, "
                f"not {array.dtype} of shape {array.shape}"
            )
        array = np.atleast_2d(array)
        rows, columns = array.shape
        time_comes_first = (0 < columns < rows) or (rows == 0 and columns <= MAX_CHANNELS)
        self._array = array.T if time_comes_first else array
        self.channels = len(self._array)
        check_shape(self.channels, sample_rate)
        self._rate = round(sample_rate)
        self.stated_duration = self._array.shape[1] / self._rate
        self._silence, self._full_scale = _range_of(array)

    def chunks(self) -> Iterator[Samples]:
        return self._resampled(self._array)

    def seekable_duration(self) -> Seconds:
        return self.stated_duration

    def read(self, start: Seconds, end: Seconds) -> Samples:
        part = self._array[:, round(start * self._rate) : round(end * self._rate)]
        return np.hstack([np.empty((self.channels, 0), np.float32), *self._resampled(part)])

    def _resampled(self, array: NDArray[Any]) -> Iterator[Samples]:
        pieces = (
            array[:, first : first + _CHUNK_SAMPLES].astype(np.float32)
            for first in range(0, array.shape[1], _CHUNK_SAMPLES)
        )
        frames = (
            frame_of((piece - self._silence) / self._full_scale, self._rate) for piece in pieces
        )
        return resampled(frames, self.channels)


def _range_of(array: NDArray[Any]) -> tuple[np.float32, np.float32]:
    """The values of silence and of full scale."""
    if array.dtype.kind == "f":
        return np.float32(0), np.float32(1)
    bits = 8 * array.dtype.itemsize
    if bits > 16:
        # Wide integers often hold narrower samples, as when they were made from a list.
        peak = max(int(array.max(initial=0)), -int(array.min(initial=0)) - 1)
        needed = peak.bit_length() + (array.dtype.kind == "i")
        bits = next(width for width in (16, 24, 32, 64) if needed <= width)
    half = np.float32(2 ** (bits - 1))
    return half if array.dtype.kind == "u" else np.float32(0), half
