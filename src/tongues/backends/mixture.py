"""Gaussian mixtures with diagonal covariances, in float32 blocks.

A frame and its squares side by side turn all densities into one matrix product, and all of EM's
statistics into a second. Memory never holds more than a block of frames by the components.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tongues.units import Floats

Frames = Callable[[], Iterable[Floats]]
"""Gives the same `(time, values)` arrays anew for each pass."""

# A block's scores then stay in the processor's cache.
_BLOCK_CELLS = 2**18
# Lower log-ratios would give subnormal numbers, on which processors are very slow.
_LEAST_LOG = np.float32(-60)
_SPLIT_DEVIATIONS = 0.25
_STEPS_BETWEEN_SPLITS = 2


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def of(cls, *parts: Floats) -> Self:
        return cls(*(np.asarray(part, np.float32) for part in parts))

    def log_likelihoods(self, frames: Floats) -> Floats:
        return np.concatenate([values for *_, values in self._blocks([frames])])

    def posteriors(self, frames: Floats) -> Floats:
        """`(time, components)`"""
        return np.vstack([ratios / totals for _, ratios, totals, _ in self._blocks([frames])])

    def em_step(self, arrays: Iterable[Floats], floors: Floats) -> Mixture:
        """A component that lost all its frames stays where it was."""
        counts, sums, squares = self._statistics(arrays)
        alive, floored = counts > 1e-3, counts.clip(1e-3)
        means = np.where(alive, sums / floored, self.means)
        variances = np.where(alive, squares / floored - means**2, self.variances)
        return Mixture.of(floored[:, 0] / counts.sum(), means, np.maximum(variances, floors))

    def adapted(self, arrays: Iterable[Floats], relevance: float) -> Self:
        """With its means MAP-adapted to the frames."""
        counts, sums, _ = self._statistics(arrays)
        return self.of(
            self.weights, (sums + relevance * self.means) / (counts + relevance), self.variances
        )

    def split(self, components: int, random: np.random.Generator) -> Mixture:
        """With its heaviest components halved, to make up `components`."""
        heavy = np.argsort(-self.weights, kind="stable")[: components - len(self.weights)]
        signs = random.choice([-1, 1], self.means[heavy].shape)
        offsets = (_SPLIT_DEVIATIONS * signs * np.sqrt(self.variances[heavy])).astype(np.float32)
        weights, means = self.weights.copy(), self.means.copy()
        weights[heavy] /= 2
        means[heavy] -= offsets
        return Mixture(
            np.concatenate([weights, weights[heavy]]),
            np.vstack([means, self.means[heavy] + offsets]),
            np.vstack([self.variances, self.variances[heavy]]),
        )

    def _statistics(self, arrays: Iterable[Floats]) -> tuple[Floats, Floats, Floats]:
        """Baum-Welch statistics of orders 0, 1 and 2, with a row for each component."""
        size = self.means.shape[1]
        moments = np.zeros((len(self.weights), 2 * size + 1))
        for powers, ratios, totals, _ in self._blocks(arrays):
            moments += ratios.T @ (powers / totals)
        return moments[:, -1:], moments[:, :size], moments[:, size:-1]

    @cached_property
    def _coefficients(self) -> Floats:
        """Of a frame's values, their squares, and 1."""
        means, precisions = self.means.astype(np.float64), 1 / self.variances.astype(np.float64)
        constants = np.log(self.weights) + 0.5 * (
            np.log(precisions / (2 * np.pi)) - means**2 * precisions
        ).sum(axis=1)
        return np.ascontiguousarray(
            np.column_stack([means * precisions, -0.5 * precisions, constants]).T, np.float32
        )

    def _blocks(self, arrays: Iterable[Floats]) -> Iterator[tuple[Floats, Floats, Floats, Floats]]:
        """The frames' powers, densities over the best one's, their sum, and log-likelihoods."""
        rows = int(np.clip(_BLOCK_CELLS // len(self.weights), 256, 4096))
        for block in _reblocked(arrays, rows):
            powers = np.hstack([block, block**2, np.ones((len(block), 1))], dtype=np.float32)
            ratios = powers @ self._coefficients
            best = ratios.max(axis=1, keepdims=True)
            ratios -= best
            np.exp(np.maximum(ratios, _LEAST_LOG, out=ratios), out=ratios)
            totals = ratios.sum(axis=1, keepdims=True)
            yield powers, ratios, totals, (best + np.log(totals))[:, 0]


def fit_mixture(frames: Frames, components: int, steps: int, variance_floor: float) -> Mixture:
    """Grown from one Gaussian by splitting, then `steps` of EM at full size.

    `variance_floor` is a share of each value's overall variance.
    """
    size = next(iter(frames())).shape[1]
    unit = Mixture(np.ones(1), np.zeros((1, size)), np.ones((1, size)))
    mixture = unit.em_step(frames(), np.full(size, 1e-6))
    floors, random = variance_floor * mixture.variances, np.random.default_rng(0)
    while len(mixture.weights) < components:
        mixture = mixture.split(min(components, 2 * len(mixture.weights)), random)
        for _ in range(_STEPS_BETWEEN_SPLITS if len(mixture.weights) < components else 0):
            # Neighbouring frames are much alike, so a part of them places the components as well.
            thinned = (array[random.integers(3) :: 3] for array in frames())
            mixture = mixture.em_step(thinned, floors)
    for _ in range(steps):
        mixture = mixture.em_step(frames(), floors)
    return mixture


def _reblocked(arrays: Iterable[Floats], rows: int) -> Iterator[Floats]:
    """The arrays' rows, so many at a time."""
    held: list[Floats] = []
    count = 0
    for array in arrays:
        held.append(array)
        if (count := count + len(array)) >= rows:
            joined, count = np.vstack(held), count % rows
            yield from np.split(joined[: len(joined) - count], len(joined) // rows)
            held = [joined[len(joined) - count :]]
    if count:
        yield np.vstack(held)
