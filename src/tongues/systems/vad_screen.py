"""A stricter use of the VAD, for systems that cannot tell speech from other sound themselves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tongues.audio.vad import detect_speech
from tongues.frontends.base import FrontEnd
from tongues.frontends.features import Features
from tongues.numerics import log_odds
from tongues.systems.base import Evidence, System
from tongues.systems.examples import Examples
from tongues.units import Samples, Seconds

# Half a second. The VAD is certain of that much of nearly any speech, but not of a sneeze.
_SUREST_FRAMES = 16


@dataclass(frozen=True)
class VadFrontEnd(FrontEnd):
    """Features: `log_odds` `(1,)`, the VAD's mean log-odds of speech in the surest frames."""

    name = "vad"

    def extract(self, speech: Samples) -> Features:
        surest = np.sort(detect_speech(speech).probabilities)[-_SUREST_FRAMES:]
        return {"log_odds": log_odds(np.log(surest.clip(1e-6))).mean(keepdims=True)}


@dataclass(frozen=True, eq=False)
class VadScreen(System):
    """It has no classes. Being a system, it runs on audio and on cached features alike."""

    least_log_odds: float = 4.0
    """`recipes/trained/vad_screen.py` fits it."""

    @property
    def front_end(self) -> VadFrontEnd:
        return VadFrontEnd()

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        is_speech = bool(features["log_odds"][0] > self.least_log_odds)
        return Evidence(np.zeros(0), seconds, is_speech=is_speech)

    @classmethod
    def fit(cls, examples: Examples, options: Any) -> Self:
        """A user's corpus has no noise to learn from."""
        return cls()
