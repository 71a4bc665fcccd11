"""Stacking: any systems under a second classifier, fitted on their out-of-fold outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np

from tongues.backends.classifiers import TextKind
from tongues.backends.recurrent import require_torch
from tongues.backends.second_level import Inputs, SecondLevel
from tongues.errors import UsageError
from tongues.frontends.features import Features
from tongues.frontends.joint import JointFrontEnd
from tongues.frontends.transcribers.transcript import Transcript
from tongues.systems.base import SPEED_PERTURBATION, CrossFittedSystem, Evidence, System
from tongues.systems.examples import Examples, out_of_fold
from tongues.units import Flags, Floats, Seconds


class SystemSpec:
    """A kind of system with its options, yet to be fitted."""

    def __init__(self, kind: type[System], options: Any) -> None:
        self.kind, self.options = kind, options


class Member:
    """A system of any kind. Being no dataclass, it is saved with its system's name."""

    def __init__(self, system: System) -> None:
        self.system = system


@dataclass(frozen=True)
class FusionOptions:
    members: tuple[SystemSpec, ...] = ()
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
class FusionSystem(CrossFittedSystem):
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
            "members": ["gmm", {"system": "prlm", "transcribers": "phones"}, "prlm", "transcript"],
            "noise": [*SPEED_PERTURBATION, "white@10..25"],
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
        by_member = [system.judge(own, seconds) for system, own in self._member_features(features)]
        (scores,) = self.second_level.scores(np.array([[one.scores for one in by_member]]))
        return _evidence(scores, by_member, self.background_weights)

    @property
    def transcribers(self) -> list[str]:
        return list(dict.fromkeys(n for member in self.members for n in member.system.transcribers))

    def transcripts(self, features: Features) -> dict[str, Transcript]:
        transcripts = (system.transcripts(own) for system, own in self._member_features(features))
        return {name: one for of_member in transcripts for name, one in of_member.items()}

    def _member_features(self, features: Features) -> list[tuple[System, Features]]:
        systems = (member.system for member in self.members)
        return [(system, self.front_end.select(features, system.front_end)) for system in systems]

    @classmethod
    def cross_fit(cls, examples: Examples, options: FusionOptions) -> tuple[Self, list[Evidence]]:
        joint = options.front_end
        systems, by_member = zip(
            *(
                one.kind.cross_fit(examples.select(joint, one.options.front_end), one.options)
                for one in options.members
            ),
            strict=True,
        )
        rows = list(zip(*by_member, strict=True))
        outputs = np.array([[one.scores for one in row] for row in rows])
        deviations = np.std([[one.background for one in row] for row in rows], axis=0)
        weights = (deviations > 0) / deviations.clip(1e-30)

        def fitted(train: Flags) -> SecondLevel:
            labels, balance = examples.labels[train], examples.where(train).balancing_weights()
            return SecondLevel.fit(
                options.classifier, options.inputs, outputs[train], labels, balance
            )

        scores = out_of_fold(
            examples.folds, lambda train, test: fitted(train).scores(outputs[test])
        )
        system = cls(tuple(map(Member, systems)), fitted(np.ones(len(examples), bool)), weights)
        return system, [_evidence(*pair, weights) for pair in zip(scores, rows, strict=True)]


def _evidence(scores: Floats, by_member: Sequence[Evidence], weights: Floats) -> Evidence:
    return Evidence(
        scores * (not all(one.is_blank for one in by_member)),
        by_member[0].seconds,
        background=float(weights @ [one.background for one in by_member]),
        is_speech=all(one.is_speech for one in by_member),
    )
