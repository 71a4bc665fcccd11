"""What the systems that decide from transcripts share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from tongues.frontends.excerpts import Features
from tongues.frontends.joint import JointFrontEnd
from tongues.frontends.transcribers.transcript import Transcript
from tongues.systems.base import System
from tongues.systems.examples import Examples
from tongues.systems.scribe import Scribe


@dataclass(frozen=True, eq=False)
class TokenSystem(System):
    scribes: tuple[Scribe, ...]

    @cached_property
    def front_end(self) -> JointFrontEnd:
        return JointFrontEnd.of(scribe.front_end for scribe in self.scribes)

    @property
    def transcribers(self) -> list[str]:
        return [scribe.transcriber for scribe in self.scribes]

    def transcripts(self, features: Features) -> dict[str, Transcript]:
        return {
            scribe.transcriber: scribe.transcript(self.front_end.share(features, scribe.front_end))
            for scribe in self.scribes
        }

    @classmethod
    def fit(cls, examples: Examples, options: Any) -> Self:
        return cls.cross_fit(examples, options)[0]
