"""Finding speech in a block of audio, with Silero's detector."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tongues.runtime import Session, open_session
from tongues.units import SAMPLE_RATE, Flags, Floats, Samples, Seconds

FRAME_SAMPLES = 512
FRAME_SECONDS: Seconds = FRAME_SAMPLES / SAMPLE_RATE
_CONTEXT_SAMPLES = 64

# A run of frames above _FAINT is speech if it reaches _CLEAR somewhere.
_CLEAR = 0.6
_FAINT = 0.3
_LEAST_FRAMES = 6
# Kept on each side of speech, so that no word loses its edges and short pauses stay.
_MARGIN_FRAMES = 6

_TARGET_RMS = 0.1
# At -120 dBFS nothing is left to amplify.
_SILENT_RMS = 1e-6


@dataclass(frozen=True)
class Voice:
    """A block of mono audio, and the probability of speech in each of its frames."""

    samples: Samples
    probabilities: Floats

    def spoken(self) -> Flags:
        """Which frames are speech."""
        flags = np.zeros(len(self.probabilities), bool)
        for first, stop in runs(self.probabilities > _FAINT):
            run = self.probabilities[first:stop]
            flags[first:stop] = len(run) >= _LEAST_FRAMES and run.max() > _CLEAR
        return flags


def listen(samples: Samples) -> Voice:
    samples = levelled(samples)
    count = -(-len(samples) // FRAME_SAMPLES)
    if not samples.any():
        return Voice(samples, np.zeros(count, np.float32))
    padded = np.pad(samples, (_CONTEXT_SAMPLES, count * FRAME_SAMPLES - len(samples)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT_SAMPLES + FRAME_SAMPLES)
    state = np.zeros((1, 1, 128), np.float32)
    inputs = {"input": np.ascontiguousarray(frames[::FRAME_SAMPLES]), "h": state, "c": state}
    return Voice(samples, _detector().run(["speech_probs"], inputs)[0].reshape(-1))


def with_margins(spoken: Flags) -> Flags:
    kept = spoken.copy()
    for first, stop in runs(spoken):
        kept[max(0, first - _MARGIN_FRAMES) : stop + _MARGIN_FRAMES] = True
    return kept


def levelled(samples: Samples) -> Samples:
    """Without offset, and with its loud parts at one fixed level: gain must change no answer."""
    count = len(samples) // FRAME_SAMPLES
    if not count:
        return np.zeros_like(samples)
    precise = samples.astype(np.float64)
    precise -= precise.mean()
    frames = precise[: count * FRAME_SAMPLES].reshape(count, -1)
    powers = np.sort(np.einsum("ij,ij->i", frames, frames)) / FRAME_SAMPLES
    loud = np.sqrt(powers[-max(1, count // 5) :].mean())
    return (precise * (_TARGET_RMS / loud if loud > _SILENT_RMS else 0)).astype(np.float32)


def runs(flags: Flags) -> list[list[int]]:
    """The first index and the stop of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())


@cache
def _detector() -> Session:
    return open_session(Path(__file__).with_name("silero_vad_16k_sequence.onnx"), threads=1)
