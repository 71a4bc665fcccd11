"""The speech in live audio, parted into the speaker's own and what may be a faint echo."""

from collections import deque

import numpy as np

from tongues.audio.vad import (
    FRAME_SAMPLES,
    FRAME_SECONDS,
    SpeechActivity,
    StreamingVad,
    levelled,
    with_margins,
)
from tongues.units import Decibels, Flags, Floats, Samples, Seconds

# The loudest frames of a prompt lie near -10 dBFS, and a faint echo is 25 dB under its prompt.
_FAINT_DBFS: Decibels = -35.0
# Speech is no echo either if it is so far over a faint greeting, or so near the speaker's level.
_CONTRAST: Decibels = 10.0
_GREETING_SECONDS: Seconds = 2.0
# A level counts once so many recent frames reach it, so that a click has none.
_LEVEL_FRAMES = 5
# Two tones put this share of their power in so few bins, and a voice seldom does.
_TONE_SHARE, _TONE_BINS, _TAPER = 0.99, 8, np.hanning(FRAME_SAMPLES)
# The soft sounds before and after a loud frame belong to it.
_FRAMES_BEFORE, _FRAMES_AFTER = 8, 16
# The recent frames, and those of them that may yet turn out to be speech or its margin.
_RECENT_FRAMES, _UNSETTLED_FRAMES = 40, 20
_HELD_FRAMES = 320
# A reply is so much speech, and then so much silence.
_REPLY_SECONDS, _PAUSE_SECONDS = 0.3, 0.4


class SpeechBuffer:
    """The latest speech, without its pauses."""

    def __init__(self) -> None:
        self.seconds: Seconds = 0.0
        """Of all speech so far."""
        self.silent_seconds: Seconds = 0.0
        """Since the last speech."""
        self.recent = np.zeros(_RECENT_FRAMES, bool)
        """Which recent frames are speech."""
        self._frames: deque[tuple[Samples, bool]] = deque(maxlen=_HELD_FRAMES)
        self._unsettled: list[tuple[Samples, bool]] = []
        self._run_from: Seconds = 0.0

    def add(self, frames: Samples, spoken: Flags, fresh: int) -> None:
        """The recent frames, of which so many are new."""
        self.seconds += int(spoken.sum() - self.recent[fresh:].sum()) * FRAME_SECONDS
        self.recent, self._unsettled = spoken, []
        if not spoken.any():
            self.silent_seconds += fresh * FRAME_SECONDS
            return
        self.silent_seconds = int(spoken[::-1].argmax()) * FRAME_SECONDS
        settled = _RECENT_FRAMES - _UNSETTLED_FRAMES
        for number in np.flatnonzero(with_margins(spoken)).tolist():
            if number >= settled:
                self._unsettled.append((frames[number], spoken[number]))
            elif number >= settled - fresh:
                self._frames.append((frames[number].copy(), spoken[number]))

    @property
    def is_paused(self) -> bool:
        return self.silent_seconds >= _PAUSE_SECONDS

    def has_paused_since(self, seconds: Seconds) -> bool:
        """Whether a reply has come and ended since there was so much speech, or has gone on."""
        least = _REPLY_SECONDS if seconds < self._run_from + FRAME_SECONDS else 0
        return self.is_paused and self.seconds > seconds + least

    def latest(self, seconds: Seconds) -> Samples:
        """The window that holds so many last seconds of speech."""
        frames, spoken = map(np.array, zip(*self._frames, *self._unsettled, strict=True))
        earlier = np.flatnonzero(spoken)[: -round(seconds / FRAME_SECONDS)]
        first = earlier[-1] + 1 if len(earlier) else 0
        return levelled(frames[first:][with_margins(spoken[first:])].reshape(-1))

    def forget(self, seconds: Seconds) -> None:
        """So many last seconds of speech. What follows is a new run of frames."""
        self._frames += self._unsettled
        self.recent, self._unsettled = np.zeros(_RECENT_FRAMES, bool), []
        self.seconds, count = self.seconds - seconds, round(seconds / FRAME_SECONDS)
        self._run_from = self.seconds
        while count and self._frames:
            count -= self._frames.pop()[1]


class LiveSpeech:
    """From mono audio, up to three steps at a time."""

    def __init__(self) -> None:
        self.own = SpeechBuffer()
        """The speech that is too loud to be a faint echo, or came when there could be none."""
        self.any = SpeechBuffer()
        """That and the rest."""
        self._own_level = self._greeting_level = -np.inf
        self._begin()

    def _begin(self) -> None:
        self._vad = StreamingVad()
        self._frames = np.zeros((_RECENT_FRAMES, FRAME_SAMPLES), np.float32)
        self._probabilities = np.zeros(_RECENT_FRAMES, np.float32)
        self._levels, self._is_trusted = np.zeros(_RECENT_FRAMES), np.zeros(_RECENT_FRAMES, bool)

    def restart(self, kept: Seconds) -> None:
        """Forget all but the first so many seconds of the speaker's own speech."""
        self.own.forget(self.own.seconds - kept)
        self.any = SpeechBuffer()
        self._begin()

    def add(self, step: Samples, *, may_be_echo: bool) -> None:
        if rest := -len(step) % FRAME_SAMPLES:
            step = np.pad(step, (0, rest))
        fresh = len(frames := step.reshape(-1, FRAME_SAMPLES))
        self._frames = np.concatenate([self._frames[fresh:], frames])
        self._levels = np.concatenate([self._levels[fresh:], _levels_of(frames)])
        self._is_trusted = np.concatenate([self._is_trusted[fresh:], [not may_be_echo] * fresh])
        # A run that was speech stays so, though its onset is no longer among the recent frames.
        earlier = np.maximum(self._probabilities, self.any.recent)[fresh:]
        self._probabilities = np.concatenate([earlier, self._vad.probabilities(step)])
        spoken = SpeechActivity(self._frames.reshape(-1), self._probabilities).spoken()
        spoken[:-fresh] |= self.any.recent[fresh:]
        own = spoken & (self._is_trusted | self._is_loud(spoken))
        own[:-fresh] |= self.own.recent[fresh:]
        self.any.add(self._frames, spoken, fresh)
        self.own.add(self._frames, own, fresh)
        if own.any():
            self._own_level = max(self._own_level, self._level_of(own))
        elif self.any.seconds < _GREETING_SECONDS:
            self._greeting_level = max(self._greeting_level, self._level_of(spoken))

    def _is_loud(self, spoken: Flags) -> Flags:
        """Which recent frames lie around speech that is louder than a faint echo."""
        least = _FAINT_DBFS
        if self._own_level > -np.inf:
            least = min(least, self._own_level - _CONTRAST)
        elif self.any.seconds >= _GREETING_SECONDS:
            least = min(least, self._greeting_level + _CONTRAST)
        # A tone begins and ends within the frames beside it.
        is_tone = np.convolve(np.isneginf(self._levels), np.ones(3), "same") > 0
        loud = spoken & (self._levels > least) & ~is_tone
        if (loud | self.own.recent).sum() < _LEVEL_FRAMES:
            return np.zeros_like(loud)
        around = np.convolve(loud, np.ones(_FRAMES_BEFORE + 1 + _FRAMES_AFTER))
        return np.asarray(around[_FRAMES_BEFORE:-_FRAMES_AFTER] > 0)

    def _level_of(self, chosen: Flags) -> Decibels:
        return float(np.sort(np.where(chosen, self._levels, -np.inf))[-_LEVEL_FRAMES])


def _levels_of(frames: Samples) -> Floats:
    """In dBFS. A key's or a line's tone has none, or it would lend its own to an echo."""
    spectra = np.sort(np.square(np.abs(np.fft.rfft(frames * _TAPER))))
    is_tone = spectra[:, -_TONE_BINS:].sum(axis=1) > _TONE_SHARE * spectra.sum(axis=1)
    return np.where(is_tone, -np.inf, 10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-20))
