"""Voice activity detection (VAD) on a block of audio, with Silero's network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from tongues.execution.sessions import Session, open_session
from tongues.units import SAMPLE_RATE, Flags, Floats, Samples, Seconds

VAD_FILE = Path(__file__).with_name("silero_vad.onnx")
FRAME_SAMPLES = 512
FRAME_SECONDS: Seconds = FRAME_SAMPLES / SAMPLE_RATE
STEP_SAMPLES = 4 * FRAME_SAMPLES
"""Live audio is heard so much at a time."""
_CONTEXT_SAMPLES = 64

# Hysteresis: a run of frames above _OFFSET is speech if it reaches _ONSET somewhere.
_ONSET = 0.6
_OFFSET = 0.3
_MIN_SPEECH_FRAMES = 6
# Kept on each side of speech, so that no word loses its edges and short pauses stay.
_MARGIN_FRAMES = 6

_TARGET_RMS = 0.1
# At -120 dBFS nothing is left to amplify.
_SILENT_RMS = 1e-6
_LOUDNESS_HALF_LIFE: Seconds = 4.0
# Live, a line's hiss comes first. At full level it would dull the network to the speech after it.
_HISS_RMS = 10 ** (-50 / 20)
_INITIAL_STATE: Sequence[Floats] = [np.zeros((1, 1, 128), np.float32)] * 2


@dataclass(frozen=True)
class SpeechActivity:
    """A block of mono audio, and the probability of speech in each of its frames."""

    samples: Samples
    probabilities: Floats

    def frames(self) -> Samples:
        padded = np.pad(self.samples, (0, -len(self.samples) % FRAME_SAMPLES))
        return padded.reshape(-1, FRAME_SAMPLES)

    def spoken(self) -> Flags:
        """Which frames are speech."""
        flags = np.zeros(len(self.probabilities), bool)
        for first, stop in runs(self.probabilities > _OFFSET):
            run = self.probabilities[first:stop]
            flags[first:stop] = len(run) >= _MIN_SPEECH_FRAMES and run.max() > _ONSET
        return flags


def detect_speech(samples: Samples) -> SpeechActivity:
    samples = levelled(samples)
    count = -(-len(samples) // FRAME_SAMPLES)
    if not samples.any():
        return SpeechActivity(samples, np.zeros(count, np.float32))
    padded = np.pad(samples, (_CONTEXT_SAMPLES, count * FRAME_SAMPLES - len(samples)))
    return SpeechActivity(samples, _run_vad(padded, _INITIAL_STATE)[0])


class StreamingVad:
    """For audio that comes a few whole frames at a time. Its gain follows what it has heard."""

    def __init__(self) -> None:
        self._state = _INITIAL_STATE
        self._context = np.zeros(_CONTEXT_SAMPLES, np.float32)
        self._loudness = 0.0

    def probabilities(self, samples: Samples) -> Floats:
        if not samples.any():
            # As where an echo was muted. The network would only forget what came before.
            self._state, self._context = _INITIAL_STATE, samples[-_CONTEXT_SAMPLES:]
            return np.zeros(len(samples) // FRAME_SAMPLES, np.float32)
        centred = samples - samples.mean(dtype=np.float64)
        fading = 0.5 ** (len(samples) / SAMPLE_RATE / _LOUDNESS_HALF_LIFE)
        self._loudness = max(float(centred.std()), fading * self._loudness, _HISS_RMS)
        scaled = (centred * (_TARGET_RMS / self._loudness)).astype(np.float32)
        found, self._state = _run_vad(np.concatenate([self._context, scaled]), self._state)
        self._context = scaled[-_CONTEXT_SAMPLES:]
        return found


def _run_vad(padded: Samples, state: Sequence[Floats]) -> tuple[Floats, Sequence[Floats]]:
    frames = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT_SAMPLES + FRAME_SAMPLES)
    inputs = {"input": np.ascontiguousarray(frames[::FRAME_SAMPLES]), "h": state[0], "c": state[1]}
    found, *after = _session().run(["speech_probs", "hn", "cn"], inputs)
    return found.reshape(-1), after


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
    # Halved first, so that no difference overflows.
    centred = np.multiply(samples, 0.5, dtype=np.float32)
    centred -= np.float32(centred.mean(dtype=np.float64))
    frames = centred[: count * FRAME_SAMPLES].reshape(count, -1)
    powers = np.sort(np.einsum("ij,ij->i", frames, frames, dtype=np.float64)) / FRAME_SAMPLES
    loud = np.sqrt(powers[-max(1, count // 5) :].mean())
    centred *= np.float32(_TARGET_RMS / loud if 2 * loud > _SILENT_RMS else 0)
    return centred


def runs(flags: Flags) -> list[list[int]]:
    """The first index and the stop of each run of true values."""
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return list(edges.reshape(-1, 2).tolist())


@cache
def _session() -> Session:
    return open_session(VAD_FILE, threads=1)
