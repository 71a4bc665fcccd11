"""Standardising, PCA and shrinkage LDA.

After PCA, the scatter within classes is a diagonal matrix less one of low rank. So a single
decomposition serves every number of components and every shrinkage, at little further cost.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Self

import numpy as np

from tongues.units import Floats, Integers

_BLOCK_ROWS = 512
# Variances under this share of the largest are float32's rounding.
_NEGLIGIBLE = 1e-6


@dataclass(frozen=True, eq=False)
class Discriminant:
    """Classes as points in a space where the variation within a class is white."""

    centre: Floats
    projection: Floats
    """`(dimensions, features)`"""
    means: Floats
    """`(classes, dimensions)`"""
    counts: Floats
    """The weight of each class's vectors. The mean of a class with none is meaningless."""

    def project(self, vectors: Floats) -> Floats:
        centred = vectors - self.centre
        if centred.ndim == 1:
            # BLAS would wake its own threads, which then spin on the cores that we are using.
            return np.asarray(np.einsum("df,f->d", self._matrix, centred))
        return np.asarray(centred @ self._matrix.T)

    def gaussian_scores(self, points: Floats) -> Floats:
        """Gaussian log-likelihoods of projected points, up to a constant for each point."""
        halves = 0.5 * np.einsum("cd,cd->c", self.means, self.means)
        scores = np.einsum("...d,cd->...c", points, self.means) - halves
        return np.asarray(np.where(self.counts > 0, scores, scores.min(axis=-1, keepdims=True)))

    def dot_scores(self, points: Floats) -> Floats:
        """The dot products of projected points with each class's length-normalised mean.

        Unlike `gaussian_scores`, it is fair to classes whose means are noisy for want of data, and
        to speech from another corpus, which lies nearer the origin.
        """
        origin, directions = self._directions
        return np.asarray(np.einsum("...d,cd->...c", points - origin, directions))

    @cached_property
    def dot_score_weights(self) -> Floats:
        """`(classes, features)`: the gradient of each dot score."""
        return np.asarray(np.einsum("cd,df->cf", self._directions[1], self._matrix), np.float32)

    def including(self, points: Floats, labels: Integers, classes: int, weights: Floats) -> Self:
        """With more projected points among its classes, or among new ones after them."""
        added = classes - len(self.means)
        sums = np.pad(self.means * self.counts[:, None], ((0, added), (0, 0)))
        np.add.at(sums, labels, points * weights[:, None])
        counts = np.pad(self.counts, (0, added)) + np.bincount(labels, weights, classes)
        return replace(
            self, means=(sums / counts.clip(1e-30)[:, None]).astype(np.float32), counts=counts
        )

    @cached_property
    def _matrix(self) -> Floats:
        """A file may hold the projection in float16, which NumPy multiplies slowly."""
        return np.asarray(self.projection, np.float32)

    @cached_property
    def _directions(self) -> tuple[Floats, Floats]:
        origin = self.means[self.counts > 0].mean(axis=0)
        offsets = self.means - origin
        return origin, offsets / np.linalg.norm(offsets, axis=1, keepdims=True).clip(1e-30)


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The principal components of standardised vectors, and the class means along them."""

    centre: Floats
    axes: Floats
    """`(components, features)`, the largest first. They take centred vectors, and standardise."""
    variances: Floats
    means: Floats
    counts: Floats

    @classmethod
    def of(
        cls,
        vectors: Iterable[Floats],
        labels: Integers,
        classes: int,
        weights: Floats | None = None,
    ) -> Self:
        """Memory is bounded by the square of the vectors' size, however many there are."""
        weights = np.asarray(np.ones(len(labels)) if weights is None else weights, np.float32)
        blocks = in_blocks(vectors)
        first = next(blocks)
        # Sums are taken about a point near the mean, where float32 keeps its precision.
        origin = first.mean(axis=0)
        size, total = len(origin), float(weights.sum(dtype=np.float64))
        is_wide, roots = len(labels) < size, np.sqrt(weights)[:, None]
        rows = np.empty((len(labels) if is_wide else 0, size), np.float32)
        scatter = np.zeros((0, 0) if is_wide else (size, size))
        sums, squares = np.zeros((classes, size)), np.zeros(size)
        for number, block in enumerate(chain([first], blocks)):
            part = slice(number * _BLOCK_ROWS, (number + 1) * _BLOCK_ROWS)
            weighted = (block - origin) * roots[part]
            sums += ((labels[part] == np.arange(classes)[:, None]) * roots[part].T) @ weighted
            squares += np.square(weighted, dtype=np.float64).sum(axis=0)
            if is_wide:
                rows[part] = weighted
            else:
                scatter += weighted.T @ weighted

        mean = sums.sum(axis=0) / total
        spread = np.sqrt(np.maximum(squares / total - mean**2, 0))
        varies = spread > 1e-5 * np.abs(origin + mean) + 1e-30
        gain = (varies / np.where(varies, spread, 1)).astype(np.float32)
        if is_wide:
            for row, root in zip(rows, roots, strict=True):
                row[:] = (row - root * mean) * gain
            variances, mixes = _principal(rows @ rows.T / np.float32(total))
            mixes /= np.sqrt(variances * total)[:, None]
            axes: Floats = mixes @ rows
        else:
            correlations = (scatter / total - np.outer(mean, mean)) * np.outer(gain, gain)
            variances, axes = _principal(correlations)
        axes *= gain
        counts = np.bincount(labels, weights, classes).astype(float)
        offsets = (sums - np.outer(counts, mean)) / counts.clip(1e-30)[:, None]
        means = offsets.astype(np.float32) @ axes.T
        return cls((origin + mean).astype(np.float32), axes, variances, means, counts)

    def principal(self, components: int | None) -> Discriminant:
        """The first `components` as they are, for other classifiers."""
        return Discriminant(
            self.centre, self.axes[:components], self.means[:, :components], self.counts
        )

    def discriminant(
        self,
        components: int | None,
        shrinkage: float,
        spare: int = 0,
        spanned: Iterable[Floats] = (),
    ) -> Discriminant:
        """LDA on the first `components`, with `spare` more dimensions for classes added later.

        The first of those hold all that sets the vectors `spanned` apart, as if they were means.
        """
        variances = self.variances[:components].astype(np.float64)
        means = self.means[:, :components].astype(np.float64)
        between = means * np.sqrt(self.counts / self.counts.sum())[:, None]
        typical = max(variances.sum() - np.square(between).sum(), _NEGLIGIBLE) / len(self.centre)
        gain = 1 / np.sqrt((1 - shrinkage) * variances + shrinkage * typical)

        _, singular_values, directions = np.linalg.svd(between * gain, full_matrices=False)
        kept = np.count_nonzero(self.counts) - 1
        singular_values, directions = singular_values[:kept], directions[:kept]
        within = np.maximum(1 - (1 - shrinkage) * singular_values**2, 1e-12)
        rows = directions / np.sqrt(within)[:, None]
        if spare:
            given = [gain * (self.axes[:components] @ (one - self.centre)) for one in spanned]
            leading = np.column_stack([*given, np.eye(len(variances), spare)])[:, :spare]
            basis, _ = np.linalg.qr(np.hstack([directions.T, leading]))
            rows = np.vstack([rows, basis.T[len(rows) :]])
        rows *= gain
        projection = rows.astype(np.float32) @ self.axes[:components]
        return Discriminant(
            self.centre, projection, (means @ rows.T).astype(np.float32), self.counts
        )


def in_blocks(vectors: Iterable[Floats]) -> Iterator[Floats]:
    remaining = iter(vectors)
    while block := list(islice(remaining, _BLOCK_ROWS)):
        yield np.array(block, np.float32)


def _principal(symmetric: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that matter, the largest first, and their vectors as rows."""
    from scipy.linalg import eigh

    # Transposed, it is in the order that LAPACK can work on in place.
    values, vectors = eigh(np.asarray(symmetric.T, np.float32), driver="evd", overwrite_a=True)
    order = np.flatnonzero(values > _NEGLIGIBLE * values[-1])[::-1]
    return values[order], np.ascontiguousarray(vectors.T[order])
