"""Measuring a model on the clips that its folds held out."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tongues.corpus.clip import Clip
from tongues.decide.identify import identification, sample_turns
from tongues.decide.results import Identification
from tongues.decide.windows import Speech
from tongues.evaluation.metrics import accuracy_interval
from tongues.models.held_out import ClassResult, HeldOut
from tongues.models.model import Model
from tongues.systems.whisper import WhisperSystem
from tongues.training.background import Likeness
from tongues.training.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class HeldOutClip:
    clip: Clip
    label: int
    windows: list[Speech]
    """Each gives a stage's evidence from the fold that held the clip out."""


def measure(
    model: Model,
    training_set: TrainingSet,
    clips: Sequence[HeldOutClip],
    likenesses: Mapping[int, Likeness],
) -> HeldOut:
    """Each whole clip is decided from its held-out evidence, as `identify` would decide it."""
    cascade, labels, correct = model.cascade(), model.languages, 0
    answers: dict[int, list[tuple[Clip, Identification]]] = defaultdict(list)
    for one in clips:
        answer = identification(sample_turns(cascade, one.windows))
        answers[one.label].append((one.clip, answer))
        correct += bool(answer.ranking and answer.ranking[0].language == labels[one.label])
    system = model.stages[-1].system
    has_background = isinstance(system, WhisperSystem) and system.background
    results = []
    for label in sorted(answers):
        result = _class_result(labels[label], answers[label])
        if like := likenesses.get(label):
            includes = like.includes if has_background else ()
            result = replace(result, taken_for=like.taken_for, takes=like.takes, includes=includes)
        results.append(result)
    by_clip = sorted({labels[n] for n in training_set.labels[~training_set.unseen_speakers]})
    return HeldOut(
        len(clips), correct, len(set(training_set.folds)), tuple(by_clip), tuple(results)
    )


def _class_result(label: str, answers: Sequence[tuple[Clip, Identification]]) -> ClassResult:
    missed = Counter(a.language or a.status for _, a in answers if a.language != label)
    is_named = np.array([answer.language == label for _, answer in answers])
    low, high = accuracy_interval(is_named, [clip.speaker or clip.path for clip, _ in answers])
    return ClassResult(
        label,
        speakers=len({clip.speaker for clip, _ in answers} - {None}),
        speech_seconds=round(sum(answer.speech_seconds or 0 for _, answer in answers), 1),
        clips=len(answers),
        missed_as=dict(missed.most_common()),
        interval=(round(low, 4), round(high, 4)),
    )
