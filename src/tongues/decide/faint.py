"""Speech as faint as an echo. Only what follows it tells whether it was a quiet caller."""

from tongues.audio.live_speech import SpeechBuffer
from tongues.decide.cascade import Cascade
from tongues.decide.live import scored
from tongues.decide.posterior import Posterior
from tongues.decide.results import Reason
from tongues.units import Seconds

# It is named once a caller has had time to answer it, and a greeting of which only the beginning
# was audible would be over; or once it has outlasted most greetings.
_NO_INPUT_SECONDS, _USUAL_GREETING_SECONDS, _LONG_GREETING_SECONDS = 5.0, 10.0, 15.0
_GREETINGS_PAUSE_SECONDS: Seconds = 1.2
_LEAST_SECONDS, _WINDOW_SECONDS = 0.7, (2.0, 6.0)


class FaintSpeech:
    def __init__(self, cascade: Cascade, speech: SpeechBuffer) -> None:
        self._cascade, self._speech = cascade, speech
        self.dismiss()

    def dismiss(self) -> None:
        """Leave out all speech so far."""
        # The seconds of speech then, at the last two pauses, and when it was last named.
        self._first = self._reply_from = self._replied = self._named = self._speech.seconds

    @property
    def has_stopped(self) -> bool:
        return self._speech.silent_seconds > _GREETINGS_PAUSE_SECONDS

    def due(self, time: Seconds) -> Reason | None:
        """Why a guess should be given now, if one should."""
        speech = self._speech
        is_unanswered = speech.silent_seconds >= _NO_INPUT_SECONDS
        is_over = is_unanswered and time >= _USUAL_GREETING_SECONDS
        if speech.seconds > self._named + (_LEAST_SECONDS if is_over else _LONG_GREETING_SECONDS):
            self._named = speech.seconds
            return "deadline"
        if speech.has_paused_since(self._replied):
            self._reply_from, self._replied = self._replied, speech.seconds
            return "pause"
        return None

    def posterior(self, *, is_refined: bool = True) -> Posterior | None:
        """Of its last stretch, which is the least likely to be the greeting."""
        (least, most), now = _WINDOW_SECONDS, self._speech.seconds
        if not (seconds := min(max(least, now - self._reply_from), most, now - self._first)):
            return None
        windows = scored(self._cascade, self._speech.latest(seconds))
        found = self._cascade.languages(self._cascade.refine(windows) if is_refined else windows)
        return found[0].posterior if found else None
