"""Answers on live audio: when they are given, and from which of the speech."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tongues.audio.arrays import ArrayTrack
from tongues.audio.live import Chunk, LiveAudio
from tongues.audio.live_speech import LiveSpeech
from tongues.audio.sampling import BLOCK_SECONDS, spread_windows
from tongues.decide.cascade import Cascade
from tongues.decide.faint import FaintSpeech
from tongues.decide.identify import main_language, sample_turns
from tongues.decide.live import LiveDecoder
from tongues.decide.posterior import Posterior
from tongues.decide.results import Event, Identification, Reason, Update
from tongues.errors import UsageError
from tongues.execution.threads import ThreadLimit
from tongues.units import SAMPLE_RATE, Samples, Seconds, duration

# Less loud speech than this may be a cough, and does not show that faint speech is an echo.
_CALLER_SECONDS: Seconds = 0.8
# A prompt's echo may go on for so long after it.
_ECHO_SECONDS: Seconds = 0.7
# After a decision nobody waits, and the VAD costs less when it takes so many steps at once.
_WATCHED_STEPS, _HURRIED_STEPS = 3, 2
# A stream no longer than this is held whole, and decoded as a recording when it ends.
_HELD_SECONDS: Seconds = 1.5 * BLOCK_SECONDS


class Stream:
    """One source of live audio. Give each source its own, and use it from one thread at a time."""

    def __init__(
        self,
        cascade: Cascade,
        audio: LiveAudio,
        confidence: float | None = None,
        deadline: Seconds | None = None,
        start: Seconds | None = None,
    ) -> None:
        if confidence is not None and not 0 < confidence < 1:
            raise UsageError(f"confidence lies between 0 and 1, as 0.95 does: not {confidence:g}")
        if deadline is not None and not deadline > 0:
            raise UsageError(f"the deadline must be over 0 seconds, not {deadline:g}")
        if start is not None and not start >= 0:
            raise UsageError(f"the start must be 0 seconds or later, not {start:g}")
        self.audio = audio
        self.seconds: Seconds = 0.0
        """How much audio it has heard."""
        self.is_hurried = False
        """Set while the machine is behind, it puts off scoring, except at a pause or deadline."""
        self._cascade, self._confidence, self._deadline = cascade, confidence, deadline or math.inf
        self._speech = LiveSpeech()
        self._decoder = LiveDecoder(cascade, self._speech.own, confidence)
        self._start, self._due = start, (start or 0) + self._deadline
        self._faint = FaintSpeech(cascade, self._speech.any)
        # How much of the caller's speech there had been at the last pause.
        self._replied: Seconds = 0.0
        self._held: list[Samples] | None = None if start else []
        self._unheard: list[Samples] = []
        self._is_closed = False
        # The windows are too short to gain from more threads, and other streams want them.
        self._one_thread = ThreadLimit(1)

    @property
    def bytes_wanted(self) -> int:
        """How many are worth gathering for the next `push`."""
        return self.audio.bytes_wanted(min(self._steps_at_once, _HURRIED_STEPS))

    def push(self, chunk: Chunk, *, sample_rate: float | None = None) -> list[Update]:
        """The updates that this audio brings. `sample_rate` changes the rate from here on."""
        self._check_is_open()
        return self._follow(self.audio.steps(chunk, sample_rate))

    def start(self) -> None:
        """Say that a prompt has ended, so that what follows is the caller, however quiet.

        What came before is forgotten, and so is a decision. Only a reply that was left uncertain
        at a pause still counts. The deadline runs anew.
        """
        self._check_is_open()
        self._start, self._due = self.seconds, self.seconds + self._deadline
        self._forget_prompt()
        if self.seconds:
            self.hold_no_audio()

    def hold_no_audio(self) -> None:
        """Save memory and time: the `end` will be the latest answer, and not a second decoding."""
        self._held = None

    def close(self) -> list[Update]:
        """The last updates, which finish with the event `end`."""
        if self._is_closed:
            return []
        self._is_closed = True
        updates, decoder = self._follow(self.audio.last_steps()), self._decoder
        if self._unheard:
            updates += self._hear()
        with self._one_thread.applied():
            if not decoder.decided and decoder.conclude() == "decision":
                updates.append(self._update("decision", "end", decoder.decided))
            own, faint = self._speech.own.seconds, self._speech.any.seconds
            # Decoded whole, a faint greeting would count as much as the caller.
            if self._held and not (own >= _CALLER_SECONDS and faint - own > _ECHO_SECONDS):
                last = self._of_whole(self._held)
            else:
                last = decoder.decided or decoder.latest or self._faint.posterior()
        self._held = None
        return [*updates, self._update("end", "end", last, is_named=self._is_sure(last))]

    def _check_is_open(self) -> None:
        if self._is_closed:
            raise UsageError("the stream is closed")

    @property
    def _steps_at_once(self) -> int:
        if self._decoder.is_watching:
            return _WATCHED_STEPS
        return _HURRIED_STEPS if self.is_hurried else 1

    def _follow(self, steps: Iterable[Samples]) -> list[Update]:
        updates = []
        for step in steps:
            self.seconds += duration(step)
            if self.seconds <= (self._start or 0):
                continue
            if self._held is None or self.seconds > _HELD_SECONDS:
                self._held = None
            else:
                self._held.append(step.copy())
            self._unheard.append(step)
            if len(self._unheard) >= self._steps_at_once:
                updates += self._hear()
        return updates

    def _hear(self) -> list[Update]:
        samples, self._unheard = np.concatenate(self._unheard), []
        may_be_echo = self.audio.may_hold_echo and not self._is_after_prompt()
        with self._one_thread.applied():
            self._speech.add(samples, may_be_echo=may_be_echo)
            return [update] if (update := self._update_due()) else []

    def _is_after_prompt(self) -> bool:
        if self._start is None:
            return False
        return self._start == 0 or self.seconds > self._start + _ECHO_SECONDS

    def _forget_prompt(self) -> None:
        if self._decoder.decided:
            self._replied = 0.0
        self._speech.restart(self._replied)
        self._unheard = []
        self._decoder = LiveDecoder(self._cascade, self._speech.own, self._confidence)
        self._faint = FaintSpeech(self._cascade, self._speech.any)

    def _update_due(self) -> Update | None:
        decoder, own = self._decoder, self._speech.own
        if decoder.decided:
            return self._of_decoder(decoder.follow(is_hurried=self.is_hurried), "speech")
        if self.seconds >= self._due:
            self._due = math.inf
            concluded = self._of_decoder(decoder.conclude(), "deadline")
            return concluded or self._of_faint("deadline", self._faint.has_stopped)
        if own.has_paused_since(self._replied):
            # What stops so soon after a prompt is the end of its echo.
            if self._start and self.seconds - own.silent_seconds < self._start + _ECHO_SECONDS:
                self._forget_prompt()
                return None
            self._replied = own.seconds
            self._faint.dismiss()
            return self._of_decoder(decoder.conclude(), "pause")
        if own.seconds >= _CALLER_SECONDS or not own.is_paused:
            return self._of_decoder(decoder.follow(is_hurried=self.is_hurried), "speech")
        reason = None if self.is_hurried else self._faint.due(self.seconds)
        guess = self._of_faint(reason, reason == "deadline") if reason else None
        return guess if guess and guess.ranking else None

    def _of_decoder(self, event: Event | None, reason: Reason) -> Update | None:
        latest = self._decoder.latest
        return self._update(event, reason, latest, is_named=event != "guess") if event else None

    def _of_faint(self, reason: Reason, may_name: bool) -> Update:
        posterior = self._faint.posterior(is_refined=may_name)
        is_named = may_name and self._is_sure(posterior)
        return self._update("guess", reason, posterior, is_named=is_named)

    def _of_whole(self, steps: list[Samples]) -> Posterior | None:
        """As `identify` has it. After a change, the later language stands if the whole shows it."""
        track, decoder = ArrayTrack(np.concatenate(steps), SAMPLE_RATE), self._decoder
        turns = sample_turns(self._cascade, spread_windows(track), thorough=decoder.has_changed)
        if decoder.has_changed and (later := decoder.decided):
            turns = [t for t in turns if t.language.posterior.best == later.best] or turns
        return main_language(turns).posterior if turns else None

    def _is_sure(self, posterior: Posterior | None) -> bool:
        return bool(posterior and posterior.confidence >= (self._confidence or 0))

    def _update(
        self, event: Event, reason: Reason, posterior: Posterior | None, *, is_named: bool = True
    ) -> Update:
        answer = posterior.answer() if posterior else Identification(status="no-speech")
        if posterior and not is_named:
            answer = replace(answer, status="uncertain", language=None, name=None)
        return Update(
            event=event,
            reason=reason,
            time=round(self.seconds, 3),
            speech_seconds=round(self._speech.own.seconds or self._speech.any.seconds, 3),
            status=answer.status,
            language=answer.language,
            name=answer.name,
            confidence=answer.confidence,
            ranking=answer.ranking,
        )
