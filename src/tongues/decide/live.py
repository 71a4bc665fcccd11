"""The language of speech that goes on: when it is scored, when that is firm, when it changes."""

from collections.abc import Sequence

import numpy as np

from tongues.audio.live_speech import SpeechBuffer
from tongues.decide.cascade import Cascade
from tongues.decide.posterior import Posterior
from tongues.decide.results import Event
from tongues.decide.windows import ScoredWindow
from tongues.units import Samples, Seconds

# Undecided speech is scored in a window that grows from its start, at these lengths.
_LENGTHS: tuple[Seconds, ...] = (0.8, 1.2, 1.6, 2.0, 2.5, 3.0, 3.6, 4.5, 6.0)
# If that leaves doubt, the window is kept, and the next ones are scored less often.
_LATER_LENGTHS: tuple[Seconds, ...] = (3.0, 6.0)
_KEPT_WINDOWS = 4
# Less new speech than this changes too little to be worth scoring.
_LEAST_NEW_SECONDS: Seconds = 0.15
# On a busy machine, scoring may be put off until there is so much.
_HURRIED_SECONDS: Seconds = 4.5
# Some models are never sure, and an answer must come: the bar falls to this over these seconds.
_LAST_CONFIDENCE, _FALLING_SECONDS = 0.7, (4.5, 18.0)


class LiveDecoder:
    def __init__(self, cascade: Cascade, speech: SpeechBuffer, confidence: float | None) -> None:
        """`confidence` takes the place of every fitted bar."""
        self._cascade, self._speech, self._confidence = cascade, speech, confidence
        self.decided: Posterior | None = None
        self.latest: Posterior | None = None
        self.has_changed = False
        self._undecided_from: Seconds | None = 0.0
        self._scored_to: Seconds = 0.0
        self._kept: list[ScoredWindow] = []

    @property
    def is_watching(self) -> bool:
        return self._undecided_from is None

    def follow(self, *, is_hurried: bool) -> Event | None:
        """Score the speech if enough is new. What an event tells of is in `latest`."""
        now, tuned = self._speech.seconds, self._cascade.parameters
        if is_hurried and now - self._scored_to < _HURRIED_SECONDS:
            return None
        if (start := self._undecided_from) is None:
            return self._watch() if now - self._scored_to >= tuned.stream_watch_seconds else None
        lengths = _LATER_LENGTHS if self._kept else _LENGTHS
        if self.decided and not self._kept:
            lengths = (tuned.stream_change_seconds, *_LENGTHS[-3:])
        if any(self._scored_to < start + length <= now for length in lengths):
            return self._rescore(start)
        return None

    def conclude(self) -> Event | None:
        """No more speech is coming, so a lower bar will do. None if it held no speech."""
        assert self._undecided_from is not None
        is_new = self._speech.seconds - self._scored_to >= _LEAST_NEW_SECONDS
        if is_new and (event := self._rescore(self._undecided_from)) != "guess":
            return event
        if not self.latest:
            return None
        # One word may be a name or a greeting that many languages share.
        is_enough = self.latest.best and self._speech.seconds >= _LENGTHS[0]
        bar = self._cascade.parameters.stream_pause_confidence
        return self._decide() if is_enough and self._reaches(bar) else "guess"

    def _watch(self) -> Event | None:
        """Reopen the decision if, to the first stage, the latest speech does not sound like it."""
        tuned = self._cascade.parameters
        windows = self._score_latest(seconds := tuned.stream_watch_seconds)
        if not windows or (support := self._support(windows)) >= tuned.stream_rescore_below:
            return None
        # With so little support, the window lies mostly after the change, and may settle it.
        if support < tuned.stream_change_below:
            refined = self._cascade.refine(windows)
            if refined and not self._stands(refined):
                self.latest = self._cascade.languages(refined)[0].posterior
                if self._reaches(tuned.stream_change_confidence):
                    return self._decide()
        # The change lies somewhere in the window, whose end is the likeliest to follow it.
        self._undecided_from = self._scored_to - seconds * 3 / 4
        return None

    def _rescore(self, start: Seconds) -> Event | None:
        seconds, earlier = self._speech.seconds - start, len(self._kept)
        windows: Sequence[ScoredWindow] = [*self._kept, *self._score_latest(seconds)]
        if not self._stands(windows):
            windows = self._cascade.refine(windows)
        if not windows or self._stands(windows):
            # Music and noise must not count towards the speech after them.
            self._undecided_from, self._kept = None if self.decided else self._scored_to, []
            self.latest = self.decided
            return None
        self._kept = list(windows[:earlier])
        if seconds >= _LENGTHS[-1]:
            self._undecided_from, self._kept = self._scored_to, list(windows[-_KEPT_WINDOWS:])
        self.latest = self._cascade.languages(windows)[0].posterior
        if self._is_firm(seconds + _LENGTHS[-1] * earlier):
            return self._decide()
        return None if self.decided else "guess"

    def _decide(self) -> Event:
        self.has_changed = self.decided is not None
        self.decided, self._undecided_from, self._kept = self.latest, None, []
        return "change" if self.has_changed else "decision"

    def _score_latest(self, seconds: Seconds) -> list[ScoredWindow]:
        self._scored_to = self._speech.seconds
        return scored(self._cascade, self._speech.latest(seconds))

    def _stands(self, windows: Sequence[ScoredWindow]) -> bool:
        return bool(self.decided and windows) and self._support(windows) > 0.5

    def _support(self, windows: Sequence[ScoredWindow]) -> float:
        """Their probability of what was last decided."""
        assert self.decided
        posterior = self._cascade.languages(windows)[0].posterior
        if self.decided.best is None:
            return posterior.out_of_set
        return float(posterior.probabilities[self.decided.probabilities.argmax()])

    def _is_firm(self, seconds: Seconds) -> bool:
        assert self.latest
        tuned = self._cascade.parameters
        if (self.decided or not self.latest.best) and seconds < tuned.stream_change_seconds:
            return False
        bar = tuned.stream_change_confidence if self.decided else tuned.stream_confidence
        return self._reaches(float(np.interp(seconds, _FALLING_SECONDS, (bar, _LAST_CONFIDENCE))))

    def _reaches(self, bar: float) -> bool:
        assert self.latest
        is_answer = self.latest.status != "uncertain"
        return is_answer and self.latest.confidence >= (self._confidence or bar)


def scored(cascade: Cascade, samples: Samples) -> list[ScoredWindow]:
    """By the first stage, as one window, or as none if it is not speech."""
    return list(cascade.score([lambda system: system.score(samples)]))
