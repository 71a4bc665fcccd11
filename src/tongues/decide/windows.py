"""The record that the decoder works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tongues.audio.windows import Window
from tongues.systems.base import Evidence, System
from tongues.units import Floats, Seconds

STEP_FRAMES = 8
"""Of the VAD's frames: the resolution at which a change of language is sought."""

Speech = Window | Callable[[System], Evidence]
"""Audio or, where only its features were kept, what any system makes of it."""


@dataclass(frozen=True, eq=False)
class ScoredWindow:
    speech: Speech | None
    """None once the audio has been let go."""
    frame_times: Floats | None
    """Where in the recording it lies, if that is known."""
    seconds: Seconds
    stage: int
    log_likelihoods: Floats
    """Calibrated: those of the classes, then the log-odds of a language that the model lacks."""
    evidence: Evidence | None = None
    """The raw scores behind them, while the audio is held."""

    def without_audio(self) -> ScoredWindow:
        return replace(self, speech=None, evidence=None)
