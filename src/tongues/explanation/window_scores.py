"""A system's scores along a clip, frame by frame and unit by unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, zip_longest

import msgspec
import numpy as np

from tongues.audio import vad
from tongues.audio.windows import Window
from tongues.corpus.clip import Clip
from tongues.corpus.cut import Cut
from tongues.corpus.label_files import Mark
from tongues.frontends.cepstra import WIDE_CEPSTRA, CepstraFrontEnd
from tongues.frontends.syllables import cut_units, unit_means, unit_shapes
from tongues.frontends.transcribers.transcript import PAUSE, Transcript
from tongues.systems.base import System
from tongues.units import SAMPLE_RATE, Flags, Floats, Integers, Samples, Seconds, duration

# Units are cut and compared in one way, whichever system scores them.
_CEPSTRA = msgspec.convert({**WIDE_CEPSTRA, "shifted_deltas": ""}, CepstraFrontEnd)
FRAME_SECONDS: Seconds = _CEPSTRA.hop_seconds
# A system with no scores along time scores a sliding window instead.
_SLIDING_SECONDS: Seconds = 2.0
_HOP_SECONDS: Seconds = 0.5


@dataclass(frozen=True)
class Unit:
    start: Seconds
    end: Seconds
    sound: str | None
    """Its name in the label file, or its token."""
    language: str
    """The class that it votes for."""
    lead: float
    """Over the runner-up, in the system's raw score."""


@dataclass(frozen=True, eq=False)
class WindowScores:
    """Times are the file's own, and scores are relative to the classes' mean.

    Frames and units in pauses are left out.
    """

    frame_times: Floats
    frame_scores: Floats
    unit_times: Floats
    """`(units, 2)`"""
    unit_scores: Floats
    unit_shapes: Floats
    unit_labels: list[str]
    """Empty where the units were cut automatically."""
    by_frame: bool
    """False if the system has no scores along time, and a sliding window stood in."""
    transcripts: dict[str, Transcript]

    def units(self, languages: Sequence[str]) -> Iterator[Unit]:
        spans = self.unit_times.round(3).tolist()
        for (start, end), scores, sound in zip_longest(spans, self.unit_scores, self.unit_labels):
            second, best = np.argsort(scores)[-2:]
            lead = round(float(scores[best] - scores[second]), 4)
            yield Unit(start, end, sound, languages[best], lead)


def score_windows(
    system: System, clip: Clip, marks: Sequence[Mark] | None
) -> Iterator[WindowScores]:
    """The units are `marks`, or else the first transcriber's tokens, or else syllables."""
    for window in Cut((clip,)).windows():
        features = system.front_end.extract(window.samples)
        evidence = system.judge(features, duration(window.samples))
        if not evidence.is_speech:
            continue
        along_time = evidence.along_time
        steps = along_time() if along_time else _by_sliding(system, window.samples)
        cepstra = _CEPSTRA.extract(window.samples)
        count = len(cepstra["frames"])
        scores = steps[np.arange(count) * len(steps) // count]
        scores = scores - scores.mean(axis=1, keepdims=True)
        offsets = np.arange(count) * FRAME_SECONDS
        times = clip.start + window.recording_times(offsets)
        # A window keeps short pauses, and the edges of long ones.
        activity = vad.SpeechActivity(window.samples, window.probabilities).spoken()
        spoken = activity.take((offsets // vad.FRAME_SECONDS).astype(int), mode="clip")

        transcripts, own = system.transcripts(features), marks
        if transcripts and marks is None:
            own = _as_marks(next(iter(transcripts.values())), window, clip.start)
        units, spans, labels = _units(own, times, cepstra["loudness"])
        telling = cepstra["audible"] & (np.ptp(scores, axis=1) > 0)
        voting = _are_speech(units, spans, spoken, telling)
        units, weights = units[voting], spoken[:, None].astype(float)
        yield WindowScores(
            times[spoken],
            scores[spoken],
            spans[voting],
            unit_means(scores * weights, units) / unit_means(weights, units),
            unit_shapes(cepstra["frames"], units),
            list(compress(labels, voting)),
            bool(along_time),
            transcripts,
        )


def unit_kind(system: System, is_labelled: bool) -> str:
    """What `score_windows` takes as units, in words."""
    if is_labelled:
        return "labelled sounds"
    return f"tokens ({system.transcribers[0]})" if system.transcribers else "syllables"


def _are_speech(units: Integers, spans: Floats, spoken: Flags, telling: Flags) -> Flags:
    """Half of a unit must be spoken, and some frame of that must favour a language."""
    spoken_share, telling_share = unit_means(np.column_stack([spoken, spoken & telling]), units).T
    seconds = spoken_share * np.diff(units)[:, 0] * FRAME_SECONDS
    return np.asarray((seconds >= np.diff(spans)[:, 0] / 2) & (telling_share > 0))


def _as_marks(transcript: Transcript, window: Window, offset: Seconds) -> list[Mark]:
    spans = offset + window.recording_times(transcript.times.astype(float))
    marks = map(Mark, *spans.T.tolist(), transcript.tokens, strict=True)
    return [mark for mark in marks if mark.label != PAUSE]


def _by_sliding(system: System, speech: Samples) -> Floats:
    count = max(1, round(duration(speech) / _HOP_SECONDS))
    reach = round(_SLIDING_SECONDS * SAMPLE_RATE / 2)
    centres = ((np.arange(count) + 0.5) * len(speech) / count).astype(int)
    return np.array(
        [system.score(speech[max(0, at - reach) : at + reach]).scores for at in centres]
    )


def _units(
    marks: Sequence[Mark] | None, times: Floats, loudness: Floats
) -> tuple[Integers, Floats, list[str]]:
    """Each unit's first and stop frames, its times, and its name if it has one."""
    if marks is None:
        units = cut_units(loudness, FRAME_SECONDS)
        spans = np.column_stack([times[units[:, 0]], times[units[:, 1] - 1] + FRAME_SECONDS])
        # A unit that spans a dropped pause is no syllable.
        kept = np.diff(spans)[:, 0] < (np.diff(units)[:, 0] + 1) * FRAME_SECONDS
        return units[kept], spans[kept], []
    marks = [mark for mark in marks if times[0] <= (mark.start + mark.end) / 2 <= times[-1]]
    spans = np.reshape([(mark.start, mark.end) for mark in marks], (-1, 2))
    units = np.searchsorted(times, spans)
    kept = units[:, 1] > units[:, 0]
    return units[kept], spans[kept], [mark.label for mark in compress(marks, kept)]
