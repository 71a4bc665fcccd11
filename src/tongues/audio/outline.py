"""A recording's length and waveform, gathered in bounded memory as its blocks pass."""

from collections.abc import Iterable, Iterator

import numpy as np

from tongues.units import SAMPLE_RATE, Samples, Seconds

_MOST_PEAKS = 2048
_FIRST_STEP = 128


class Outline:
    def __init__(self) -> None:
        self._length, self._step = 0, _FIRST_STEP
        self._peaks = np.zeros(_MOST_PEAKS, np.float32)

    def following(self, blocks: Iterable[Samples]) -> Iterator[Samples]:
        for block in blocks:
            start, self._length = self._length, self._length + block.shape[1]
            while self._length > self._step * _MOST_PEAKS:
                halved = self._peaks.reshape(-1, 2).max(axis=1)
                self._peaks, self._step = np.pad(halved, (0, len(halved))), 2 * self._step
            firsts = np.arange(start - start % self._step, self._length, self._step)
            peaks = np.maximum.reduceat(np.abs(block).max(axis=0), (firsts - start).clip(0))
            np.maximum.at(self._peaks, firsts // self._step, peaks)
            yield block

    @property
    def seconds(self) -> Seconds:
        return self._length / SAMPLE_RATE

    @property
    def peaks(self) -> tuple[float, ...]:
        """At even steps, as shares of the highest."""
        peaks = self._peaks[: -(-self._length // self._step)].astype(float)
        return tuple((peaks / (peaks.max(initial=0) or 1)).round(2).tolist())
