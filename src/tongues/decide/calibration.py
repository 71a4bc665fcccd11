"""Raw scores to log-likelihoods that mean what they say."""

from dataclasses import dataclass

import numpy as np

from tongues.audio.windows import Window
from tongues.decide.confidence import ConfidenceModel
from tongues.decide.windows import Speech
from tongues.errors import ModelError, TonguesError
from tongues.numerics import log_normalised, log_sum
from tongues.systems.base import Evidence, System
from tongues.systems.vad_screen import VadScreen
from tongues.units import Floats

REFERENCE_SECONDS = 4.0
# No one window can be surer than this that it fits, or does not fit, the classes.
_MOST_BACKGROUND_ODDS = 12.0
# What may be noise is nearly as likely in no class as in one: it is ranked, but never named.
_SCREENED_ODDS = -1e-6


@dataclass(frozen=True)
class Calibrator:
    scale: float = 1.0
    """Nats for each unit of raw score, at `REFERENCE_SECONDS` of speech."""
    growth: float = 0.0
    """The scale goes with this power of the seconds of speech."""
    knee: float = 1e6
    """Past this many nats a lead grows by its logarithm: raw scores overstate large leads."""
    carry: float = 0.0
    """The weight of the previous stage's log-likelihoods."""
    background_threshold: float = 0.0
    """The background score at which some other language is as likely as all the classes."""
    background_drift: float = 0.0
    """How that threshold moves with the log of the seconds of speech."""
    background_scale: float = 0.0
    """Nats for each unit of background score. 0 never says "other language" of its own accord."""
    confidence: ConfidenceModel | None = None
    """If there is one, it takes the place of the background score."""
    heeded: tuple[int, ...] | None = None
    """If given, the stage only divides anew what the previous one gave these classes together."""

    def __call__(self, evidence: Evidence, earlier: Floats | None = None) -> Floats:
        """Normalised log-likelihoods of the classes, then the log-odds of some other language."""
        seconds = np.array(evidence.seconds)
        before = None if earlier is None else earlier[:-1]
        classes = self.of_classes(evidence.scores, seconds, before)
        if self.heeded is not None and earlier is not None:
            heeded, divided = list(self.heeded), earlier.copy()
            divided[heeded] = log_sum(earlier[heeded]) + log_normalised(classes[heeded])
            return divided
        odds = -_MOST_BACKGROUND_ODDS
        if self.confidence:
            classes, odds = self.confidence(classes, evidence, before)
        elif self.background_scale and not evidence.is_blank:
            drift = self.background_drift * np.log(seconds / REFERENCE_SECONDS)
            odds = self.background_scale * (evidence.background - self.background_threshold - drift)
        return np.append(classes, np.clip(odds, -_MOST_BACKGROUND_ODDS, _MOST_BACKGROUND_ODDS))

    def can_settle(self, earlier: Floats) -> bool:
        """Whether most of the previous stage's doubt lies among the classes that are heeded."""
        if self.heeded is None:
            return True
        chances = np.exp(log_normalised(earlier[:-1]))
        among = chances[list(self.heeded)]
        return bool(among.sum() - among.max() > (1 - chances.max()) / 2)

    def of_classes(self, scores: Floats, seconds: Floats, earlier: Floats | None = None) -> Floats:
        """For `(..., classes)` scores and `(...)` seconds."""
        scale = self.scale * (seconds[..., None] / REFERENCE_SECONDS) ** self.growth
        deficits = scale * (scores.max(axis=-1, keepdims=True) - scores)
        softened = -self.knee * np.log1p(deficits / self.knee)
        return log_normalised(softened if earlier is None else softened + self.carry * earlier)


@dataclass(frozen=True, eq=False)
class Stage:
    system: System
    calibrator: Calibrator
    sure_above: float = 0.0
    """Speech of which this stage is less sure passes to the next."""
    file: str | None = None
    """The model file that it came from."""
    screen: VadScreen | None = None
    """For a system that cannot tell speech from other sound."""

    def score(
        self, speech: Speech, classes: int, earlier: Floats | None = None, steps: int = 0
    ) -> tuple[Evidence, Floats]:
        """The evidence, and its calibrated log-likelihoods."""
        try:
            evidence = _evidence(self.system, speech, steps)
            if evidence.scores.shape != (classes,):
                raise ValueError(f"it scores {evidence.scores.size} classes, not {classes}")
            if not np.isfinite(calibrated := self.calibrator(evidence, earlier)).all():
                raise ValueError("its calibration is not finite")
            if self.screen and not _evidence(self.screen, speech).is_speech:
                calibrated[-1] = max(calibrated[-1], _SCREENED_ODDS)
        except TonguesError:
            raise
        except (ValueError, LookupError, TypeError, ArithmeticError, AssertionError) as error:
            # Only use shows whether a file's arrays fit together.
            if self.file is None:
                raise
            raise ModelError(f"{self.file}: it cannot be used: {error}") from error
        return evidence, calibrated


def _evidence(system: System, speech: Speech, steps: int = 0) -> Evidence:
    return system.score(speech.samples, steps) if isinstance(speech, Window) else speech(system)
