"""Gaussian mixtures on cepstra and their shifted deltas."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta

from tongues.backends.discriminant import Decomposition, Discriminant
from tongues.backends.mixture import Mixture, fit_mixture
from tongues.backends.supervector import frame_contributions, supervector
from tongues.errors import CorpusError
from tongues.frontends.cepstra import WIDE_CEPSTRA, CepstraFrontEnd
from tongues.frontends.features import Features
from tongues.systems.base import SPEED_PERTURBATION, Evidence, System
from tongues.systems.examples import Examples
from tongues.units import Floats, Seconds

_LEAST_FRAMES_A_COMPONENT = 5


@dataclass(frozen=True)
class GmmOptions:
    front_end: CepstraFrontEnd = field(default_factory=CepstraFrontEnd)
    method: Literal["separate", "map", "supervector"] = "separate"
    """A mixture fitted to each class; one adapted to each class from a background model; or one
    adapted to each window, whose means go to LDA."""
    components: Annotated[int, Meta(ge=1, le=16384)] = 2048
    steps: Annotated[int, Meta(ge=1, le=1000)] = 11
    variance_floor: Annotated[float, Meta(gt=0, le=1)] = 0.01
    relevance: Annotated[float, Meta(gt=0)] = 16
    """MAP's relevance factor: the background model's means count for so many frames."""
    shrinkage: Annotated[float, Meta(ge=0, le=1)] = 0.8


@dataclass(frozen=True, eq=False)
class GmmSystem(System):
    name = "gmm"
    Options = GmmOptions
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"front_end": {"static": False, "shifted_deltas": "12-1-3-7"}},
        "default": {
            "front_end": WIDE_CEPSTRA,
            "method": "supervector",
            "components": 128,
            "steps": 4,
            "relevance": 4,
            "noise": [*SPEED_PERTURBATION, "white@10..25"],
        },
    }

    front_end: CepstraFrontEnd
    mixtures: tuple[Mixture, ...]
    """One for each class or, with a discriminant, the background model alone."""
    discriminant: Discriminant | None = None
    relevance: float = 0.0

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        frames, discriminant = _frames(features), self.discriminant
        if discriminant is None:
            scores: Floats = self._frame_scores(frames).mean(axis=0, dtype=np.float64)
        else:
            vector = supervector(self.mixtures[0], frames, self.relevance)
            scores = discriminant.dot_scores(discriminant.project(vector))

        def along_time() -> Floats:
            by_frame = np.zeros((len(features["frames"]), len(scores)))
            by_frame[features["audible"]] = self._frame_scores(frames)
            return by_frame

        return Evidence(scores, seconds, -float(scores.max()), along_time)

    def _frame_scores(self, frames: Floats) -> Floats:
        if self.discriminant is None:
            return np.column_stack([mixture.log_likelihoods(frames) for mixture in self.mixtures])
        return frame_contributions(self.mixtures[0], frames, self.relevance, self.discriminant)

    @classmethod
    def fit(cls, examples: Examples, options: GmmOptions) -> Self:
        uncropped, classes = examples.uncropped(), range(len(examples.classes))
        if options.method == "separate":
            # A mixture fitted on more speech suits any speech better, and would win it all.
            equal = uncropped.at_most(float(np.bincount(uncropped.labels, uncropped.seconds).min()))
            mixtures = (
                _mixture(options, equal.of_class(n), equal.classes[n].label) for n in classes
            )
            return cls(options.front_end, tuple(mixtures))

        ubm = _mixture(options, uncropped, "the corpus")
        if options.method == "map":
            adapted = (
                ubm.adapted(_all_frames(uncropped.of_class(n)), options.relevance) for n in classes
            )
            return cls(options.front_end, tuple(adapted))

        vectors = (supervector(ubm, frames, options.relevance) for frames in _all_frames(uncropped))
        decomposition = Decomposition.of(
            vectors, uncropped.labels, len(classes), uncropped.balancing_weights()
        )
        discriminant = decomposition.discriminant(None, options.shrinkage)
        return cls(options.front_end, (ubm,), discriminant, options.relevance)


def _frames(features: Features) -> Floats:
    return np.asarray(features["frames"][features["audible"]])


def _all_frames(examples: Examples) -> Iterator[Floats]:
    return (_frames(example.features) for example in examples)


def _mixture(options: GmmOptions, examples: Examples, name: str) -> Mixture:
    count = sum(map(len, _all_frames(examples)))
    if count < _LEAST_FRAMES_A_COMPONENT * options.components:
        advised = max(1, count // (4 * _LEAST_FRAMES_A_COMPONENT))
        raise CorpusError(
            f"{name} has {examples.seconds.sum():.0f} s of speech once a fold is held out, "
            f"which is far too little for {options.components} components: "
            f"give more speech, or set components to {advised} or fewer"
        )
    frames = partial(_all_frames, examples)
    return fit_mixture(frames, options.components, options.steps, options.variance_floor)
