"""Any systems under a second classifier, which learns from their out-of-fold outputs alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np

from tongues.backends.classifiers import TextKind
from tongues.backends.recurrent import require_torch
from tongues.backends.second_level import Inputs, SecondLevel
from tongues.errors import UsageError
from tongues.frontends.excerpts import Features
from tongues.frontends.joint import JointFrontEnd
from tongues.frontends.transcribers.transcript import Transcript
from tongues.systems.base import Evidence, System
from tongues.systems.examples import Examples
from tongues.units import Floats, Seconds


class Recipe:
    """A system and its options, as a user names a member."""

    def __init__(self, kind: type[System], options: Any) -> None:
        self.kind, self.options = kind, options


class Member:
    """A system of any kind. Being no dataclass, it is saved with its system's name."""

    def __init__(self, system: System) -> None:
        self.system = system


@dataclass(frozen=True)
class FusionOptions:
    members: tuple[Recipe, ...] = ()
    inputs: Inputs = "scores"
    classifier: TextKind | Literal["weighted", "rnn"] = "weighted"

    def __post_init__(self) -> None:
        if len(self.members) < 2:
            raise UsageError("fusion needs two members or more, as in members=gmm,prlm")
        if self.classifier == "rnn":
            require_torch()

    @property
    def front_end(self) -> JointFrontEnd:
        return JointFrontEnd.of(member.options.front_end for member in self.members)


@dataclass(frozen=True, eq=False)
class FusionSystem(System):
    name = "fusion"
    Options = FusionOptions
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {
            "members": [
                {
                    "system": "transcript",
                    "preset": "paper",
                    "transcribers": name,
                    "classifier": kind,
                }
                for name in ("phones", "words", "wav2vec2-words")
                for kind in ("forest", "tree", "svm", "multinomial", "bayes")
            ],
            "inputs": "decisions",
            "classifier": "svm",
        },
        "default": {
            "members": [
                "gmm",
                "prlm",
                {"system": "prlm", "transcribers": "wav2vec2-letters"},
                {"system": "transcript", "transcribers": "wav2vec2-letters"},
            ],
            "noise": ["speed@0.85..0.95", "speed@1.05..1.15", "white@10..25"],
        },
    }

    members: tuple[Member, ...]
    second_level: SecondLevel
    background_weights: Floats
    """The members' background scores are added in units of their deviations."""

    @cached_property
    def front_end(self) -> JointFrontEnd:
        return JointFrontEnd.of(member.system.front_end for member in self.members)

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        opinions = [system.judge(own, seconds) for system, own in self._shares(features)]
        (scores,) = self.second_level.scores(np.array([[one.scores for one in opinions]]))
        return _evidence(scores, opinions, self.background_weights)

    @property
    def transcribers(self) -> list[str]:
        return list(dict.fromkeys(n for member in self.members for n in member.system.transcribers))

    def transcripts(self, features: Features) -> dict[str, Transcript]:
        written = (system.transcripts(own) for system, own in self._shares(features))
        return {name: one for of_member in written for name, one in of_member.items()}

    def _shares(self, features: Features) -> list[tuple[System, Features]]:
        systems = (member.system for member in self.members)
        return [(system, self.front_end.share(features, system.front_end)) for system in systems]

    @classmethod
    def fit(cls, examples: Examples, options: FusionOptions) -> Self:
        return cls.cross_fit(examples, options)[0]

    @classmethod
    def cross_fit(cls, examples: Examples, options: FusionOptions) -> tuple[Self, list[Evidence]]:
        fitted = [
            one.kind.cross_fit(
                examples.through(options.front_end, one.options.front_end), one.options
            )
            for one in options.members
        ]
        opinions = list(zip(*(evidence for _, evidence in fitted), strict=True))
        outputs = np.array([[one.scores for one in row] for row in opinions])
        deviations = np.std([[one.background for one in row] for row in opinions], axis=0)
        weights = (deviations > 0) / deviations.clip(1e-30)

        def second_level(own: Examples, rows: Any) -> SecondLevel:
            return SecondLevel.fit(
                options.classifier,
                options.inputs,
                outputs[rows],
                own.labels,
                own.balancing_weights(),
            )

        scores = np.zeros((len(examples), len(examples.classes)))
        for held_out in examples.fold_masks():
            fold = second_level(examples.where(~held_out), ~held_out)
            scores[held_out] = fold.scores(outputs[held_out])
        members = tuple(Member(system) for system, _ in fitted)
        evidence = [_evidence(one, row, weights) for one, row in zip(scores, opinions, strict=True)]
        return cls(members, second_level(examples, slice(None)), weights), evidence


def _evidence(scores: Floats, opinions: Sequence[Evidence], weights: Floats) -> Evidence:
    return Evidence(
        scores * (not all(one.is_blank for one in opinions)),
        opinions[0].seconds,
        background=float(weights @ [one.background for one in opinions]),
        is_speech=all(one.is_speech for one in opinions),
    )
