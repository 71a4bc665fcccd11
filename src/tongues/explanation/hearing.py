"""A system's scores along a clip, frame by frame and unit by unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from tongues.audio.windows import Window
from tongues.corpus.clip import Clip
from tongues.corpus.label_files import Mark
from tongues.corpus.take import Take
from tongues.frontends.cepstra import WIDE_CEPSTRA, CepstraFrontEnd
from tongues.frontends.syllables import cut_units, unit_means, unit_shapes
from tongues.frontends.transcribers.transcript import Transcript
from tongues.systems.base import System
from tongues.units import SAMPLE_RATE, Floats, Samples, Seconds, duration

# Units are cut and compared in one way, whichever system scores them.
_CEPSTRA = msgspec.convert({**WIDE_CEPSTRA, "shifted_deltas": ""}, CepstraFrontEnd)
FRAME_SECONDS: Seconds = _CEPSTRA.hop_seconds
# A system with no scores along time is asked about a stretch that slides.
_STRETCH_SECONDS: Seconds = 2.0
_SLIDE_SECONDS: Seconds = 0.5


@dataclass(frozen=True, eq=False)
class Hearing:
    """Of one window. Times are the file's own, and scores are relative to the classes' mean."""

    frame_times: Floats
    frame_scores: Floats
    unit_times: Floats
    """`(units, 2)`"""
    unit_scores: Floats
    unit_shapes: Floats
    unit_labels: list[str]
    """Empty where the units were cut automatically."""
    by_frame: bool
    """False if the system has no scores along time, and a sliding stretch stood in."""
    transcripts: dict[str, list[str]] = field(default_factory=dict)


def hear(system: System, clip: Clip, marks: Sequence[Mark] | None = None) -> Iterator[Hearing]:
    for window in Take((clip,)).windows():
        features = system.front_end.extract(window.samples)
        evidence = system.judge(features, duration(window.samples))
        if evidence.is_speech:
            steps = (
                evidence.along_time()
                if evidence.along_time
                else _by_sliding(system, window.samples)
            )
            transcripts, own = system.transcripts(features), marks
            if transcripts and marks is None:
                own = _as_marks(next(iter(transcripts.values())), window, clip.start)
            hearing = _hearing(window, steps, clip.start, own, by_frame=bool(evidence.along_time))
            yield replace(hearing, transcripts={k: v.tokens for k, v in transcripts.items()})


def _as_marks(transcript: Transcript, window: Window, offset: Seconds) -> list[Mark]:
    spans = offset + window.recording_times(transcript.times.astype(float))
    return [
        Mark(start, end, token)
        for (start, end), token in zip(spans.tolist(), transcript.tokens, strict=True)
    ]


def _by_sliding(system: System, speech: Samples) -> Floats:
    count = max(1, round(duration(speech) / _SLIDE_SECONDS))
    reach = round(_STRETCH_SECONDS * SAMPLE_RATE / 2)
    centres = ((np.arange(count) + 0.5) * len(speech) / count).astype(int)
    return np.array(
        [system.score(speech[max(0, at - reach) : at + reach]).scores for at in centres]
    )


def _hearing(
    window: Window, steps: Floats, offset: Seconds, marks: Sequence[Mark] | None, *, by_frame: bool
) -> Hearing:
    features = _CEPSTRA.extract(window.samples)
    count = len(features["frames"])
    scores = steps[np.arange(count) * len(steps) // count]
    scores = scores - scores.mean(axis=1, keepdims=True)
    times = offset + window.recording_times(np.arange(count) * FRAME_SECONDS)

    if marks is None:
        units, labels = cut_units(features["loudness"], FRAME_SECONDS), []
        # A unit that spans a dropped pause is no syllable.
        spans = np.column_stack([times[units[:, 0]], times[units[:, 1] - 1] + FRAME_SECONDS])
        kept = np.diff(spans)[:, 0] < (np.diff(units)[:, 0] + 1) * FRAME_SECONDS
    else:
        inside = [mark for mark in marks if times[0] <= (mark.start + mark.end) / 2 <= times[-1]]
        spans = np.reshape([(mark.start, mark.end) for mark in inside], (-1, 2))
        units = np.searchsorted(times, spans)
        kept = units[:, 1] > units[:, 0]
        labels = [mark.label for mark, is_heard in zip(inside, kept, strict=True) if is_heard]
    units = units[kept]
    return Hearing(
        times,
        scores,
        spans[kept],
        unit_means(scores, units),
        unit_shapes(features["frames"], units),
        labels,
        by_frame,
    )
