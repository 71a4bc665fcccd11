"""The built-in languages as the background of a user's classes, by cosine scoring."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from tongues.backends.discriminant import Discriminant, in_blocks
from tongues.systems.base import Evidence
from tongues.units import Flags, Floats, Integers


@dataclass(frozen=True)
class BackgroundWeights:
    cosines: float = 0.0
    """Of the classes' cosines, which are added to their scores."""
    channel: float = 0.0
    """How far the rivals are moved towards the sound of the user's recordings."""
    own_test: float = 0.0
    """Of the system's own background score, which is added to the rivals' lead."""


@dataclass(frozen=True, eq=False)
class Background:
    """A copy of a built-in stage's LDA, which has met far more speakers than a user's corpus."""

    languages: tuple[str, ...]
    discriminant: Discriminant
    """Its means are those of the languages, and then those of the user's classes."""
    weights: BackgroundWeights
    included: tuple[str, ...] = ()
    """The languages that the classes stand for, which are no rivals."""

    @classmethod
    def of(
        cls, discriminant: Discriminant, labels: Sequence[str], weights: BackgroundWeights
    ) -> Self:
        """Whitened for the total covariance. Otherwise the few directions that part the families
        of languages would outweigh those that part neighbours.
        """
        has_clips = discriminant.counts > 0
        means = discriminant.means[has_clips]
        between, axes = np.linalg.eigh(np.cov(means.T))
        whitening = (axes / np.sqrt(1 + between)).astype(np.float32)
        whitened = Discriminant(
            discriminant.centre,
            (whitening.T @ discriminant.projection).astype(np.float16),
            means @ whitening,
            discriminant.counts[has_clips],
        )
        return cls(tuple(compress(labels, has_clips)), whitened, weights)

    def extended(
        self, states: Iterable[Floats], labels: Integers, classes: int, weights: Floats
    ) -> Self:
        """With more of the user's speech, among so many `classes`."""
        first = len(self.languages)
        points = np.vstack([self.discriminant.project(block) for block in in_blocks(states)])
        extended = self.discriminant.including(points, first + labels, first + classes, weights)
        return replace(self, discriminant=extended)

    def applied(self, evidence: Evidence, state: Floats) -> Evidence:
        direction = self.direction(state)
        scores = evidence.scores + self.weights.cosines * _cosines(self.class_directions, direction)
        background = self.rivals_lead(direction) + self.weights.own_test * evidence.background
        return replace(evidence, scores=scores, background=background)

    def direction(self, state: Floats) -> Floats:
        return _unit(self.discriminant.project(state) - self._origin)

    def rivals_lead(self, direction: Floats) -> float:
        """The cosine with the nearest rival, less that with the nearest class or its language."""
        of_classes = _cosines(self.class_directions, direction)
        of_languages = _cosines(self.language_directions, direction)
        best, is_rival = of_classes.argmax(), ~self._is_included
        # A class's mean has its corpus's channel in it, and would win any speech in that channel.
        moved = self.language_directions[is_rival] + self.weights.channel * self._channels[best]
        rival = of_languages[is_rival].max(initial=0)
        moved_rival = _cosines(_unit(moved), direction).max(initial=rival)
        own_language = of_languages[~is_rival].max(initial=-1)
        return float(min(moved_rival - of_classes[best], rival - own_language))

    def nearest_languages(self, direction: Floats) -> list[str]:
        order = np.argsort(-_cosines(self.language_directions, direction))
        return [self.languages[index] for index in order]

    @cached_property
    def language_directions(self) -> Floats:
        return _unit(self.discriminant.means[: len(self.languages)] - self._origin)

    @cached_property
    def class_directions(self) -> Floats:
        return _unit(self.discriminant.means[len(self.languages) :] - self._origin)

    @cached_property
    def _channels(self) -> Floats:
        """For each class, what the other classes have in common beside their languages."""
        basis, _ = np.linalg.qr(self.language_directions[self._is_included].T)
        residuals = self.class_directions - self.class_directions @ basis @ basis.T
        return _unit(residuals.sum(axis=0) - residuals)

    @cached_property
    def _origin(self) -> Floats:
        return np.asarray(self.discriminant.means[: len(self.languages)].mean(axis=0))

    @cached_property
    def _is_included(self) -> Flags:
        return np.isin(self.languages, self.included)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-30))


def _cosines(directions: Floats, direction: Floats) -> Floats:
    return np.asarray(np.einsum("cd,d->c", directions, direction))
