"""Train a model, or extend one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from tongues.corpus.conditions import parse_conditions
from tongues.corpus.reading import Corpus, read_corpus
from tongues.corpus.survey import survey
from tongues.decide.calibration import Stage
from tongues.errors import CorpusError
from tongues.execution.parallel import scheduled_by
from tongues.execution.threads import limit_threads, thread_limit
from tongues.languages.classes import Class
from tongues.models.model import Model
from tongues.storage.files import PathLike
from tongues.systems.base import Evidence, System, held_out_evidence
from tongues.systems.examples import Examples
from tongues.systems.fusion import SystemSpec
from tongues.systems.vad_screen import VadScreen
from tongues.systems.whisper import WhisperSystem
from tongues.training.background import Comparison, Likeness, compare_with_built_in
from tongues.training.calibrate import calibrate
from tongues.training.extraction import extracted
from tongues.training.held_out import HeldOutClip, measure
from tongues.training.options import Settings, parse_options
from tongues.training.provenance import provenance
from tongues.training.training_set import TrainingSet, only_in, plan, with_dialects_settled
from tongues.units import Floats, Integers

_MOST_CLASSES = 2000
# The share of the prior for each class that extends a model, and for all of them together.
_EXTENSION_PRIOR = 0.04
_ALL_EXTENSIONS_PRIOR = 0.3
_SMALL_CORPUS_SECONDS = 3600


@dataclass(frozen=True)
class _FittedStage:
    stage: Stage
    evidence: list[Evidence]
    """Each window's, held out."""
    cuts: Integers
    """Each window's."""
    likenesses: dict[int, Likeness]


def train(
    corpus: Corpus,
    *,
    system: str | None = None,
    preset: str | None = None,
    languages: str | Iterable[str] | None = None,
    extend: PathLike | Model | None = None,
    noise: str | Iterable[str] | None = None,
    folds: int = 5,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Model:
    """A calibrated model of the corpus's classes. Its `held_out` says how well it did.

    Args:
        corpus: A manifest or folder, several of them, or clips.
        system: Which system to fit: `whisper` by default, or one of the classical ones.
        preset: `paper` starts from the settings of the system's paper, not from the defaults.
        languages: Train on these labels only.
        extend: Add the corpus's classes to this model's, instead of starting anew.
        noise: Also train on a copy of each clip in each of these conditions, as `"white@0..20"`.
        folds: How many held-out folds calibrate it.
        scheduler: The address of a Dask scheduler, whose workers then extract the features.
        options: The system's own.
    """
    options |= {"system": system, "preset": preset, "extend": extend, "folds": folds, "seed": seed}
    options |= {"threads": threads, "scheduler": scheduler}
    for name, given in (("languages", languages), ("noise", noise)):
        options[name] = given if given is None or isinstance(given, str) else list(given)
    return fit_model(corpus, options)[0]


def fit_model(corpus: Corpus, options: Mapping[str, Any]) -> tuple[Model, list[HeldOutClip]]:
    """The model and its held-out clips. `options` are `train`'s keywords."""
    settings, target = parse_options(options)
    base = target if isinstance(target, Model) else None
    sources = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    with (
        limit_threads(settings.threads),
        scheduled_by(settings.scheduler),
        threadpool_limits(thread_limit()),
    ):
        training_set = _training_set(sources, settings, base.classes if base else ())
        starts = target.stages if isinstance(target, Model) else (target,)
        fitted = [_fit_stage(one, training_set) for one in starts]

    clips = {
        cut: HeldOutClip(training_set.cuts[cut].clip, training_set.labels[cut], [])
        for cut in np.flatnonzero(training_set.whole_clips).tolist()
    }
    for window, cut in enumerate(fitted[-1].cuts.tolist()):
        if cut in clips:
            # A corpus is taken to be speech, so a stage's screen gets its system's evidence.
            by_system = {
                system: one.evidence[window]
                for one in fitted
                for system in (one.stage.system, one.stage.screen)
            }
            clips[cut].windows.append(by_system.__getitem__)
    stages, held_out = tuple(one.stage for one in fitted), list(clips.values())
    model = Model(training_set.classes, stages, _priors(training_set, base))
    model = replace(model, decoder=base.decoder) if base else model
    likenesses = {label: like for one in fitted for label, like in one.likenesses.items()}
    return replace(
        model,
        held_out=measure(model, training_set, held_out, likenesses),
        provenance=provenance(sources, options, base),
        threads=settings.threads,
    ), held_out


def _training_set(corpus: Corpus, settings: Settings, known: tuple[Class, ...]) -> TrainingSet:
    clips = read_corpus(corpus)
    if settings.languages is not None:
        clips = only_in(clips, settings.languages)
    clips = with_dialects_settled(clips, known)
    labels = {clip.label for clip in clips} - {one.label for one in known}
    classes = (*known, *map(Class.labelled, sorted(labels)))
    if not 2 <= len(classes) <= _MOST_CLASSES:
        raise CorpusError(
            f"a model needs 2 to {_MOST_CLASSES} classes, and the corpus has {len(classes)}"
        )
    conditions = parse_conditions(settings.noise or (), clips)
    extents = survey(clips)
    if sum(extent.seconds for extent in extents.values()) < _SMALL_CORPUS_SECONDS:
        conditions += parse_conditions(settings.small_corpus_noise or (), clips)
    return plan(extents, classes, conditions, folds=settings.folds, seed=settings.seed)


def _fit_stage(start: SystemSpec | Stage, training_set: TrainingSet) -> _FittedStage:
    front_end = start.system.front_end if isinstance(start, Stage) else start.options.front_end
    with extracted(training_set, front_end) as (examples, cuts):
        _check_enough_speech(training_set, examples)
        comparison = compare_with_built_in(
            front_end, examples.where(training_set.whole_clips[cuts])
        )
        stage, evidence = (
            _extended_stage(start, examples, comparison)
            if isinstance(start, Stage)
            else _new_stage(start, examples, comparison)
        )
    return _FittedStage(stage, evidence, cuts, comparison.likenesses if comparison else {})


def _new_stage(
    spec: SystemSpec, examples: Examples, comparison: Comparison | None
) -> tuple[Stage, list[Evidence]]:
    system: System
    if comparison and spec.options.background:
        background = comparison.with_included(comparison.background)
        system, evidence = WhisperSystem.cross_fit(examples, spec.options, background)
        calibrator = calibrate(examples, evidence, learns_speakers=False)
        return Stage(system, comparison.parameters.applied(calibrator)), evidence
    system, evidence = spec.kind.cross_fit(examples, spec.options)
    calibrator = calibrate(examples, evidence, learns_speakers=system.learns_speakers)
    screen = None if isinstance(system, WhisperSystem) else VadScreen()
    return Stage(system, calibrator, screen=screen), evidence


def _extended_stage(
    stage: Stage, examples: Examples, comparison: Comparison | None
) -> tuple[Stage, list[Evidence]]:
    """It keeps its calibrator, which has met far more speakers than a user's corpus."""
    system = stage.system
    if comparison and isinstance(system, WhisperSystem) and system.background:
        system = replace(system, background=comparison.with_included(system.background))
    evidence = held_out_evidence(examples, system.extended)
    return replace(stage, system=system.extended(examples)), evidence


def _priors(training_set: TrainingSet, base: Model | None) -> Floats:
    """Flat; but among a model's many languages, those that the user brought count as common."""
    if base is None:
        return np.ones(len(training_set.classes))
    priors = np.pad(base.priors, (0, len(training_set.classes) - len(base.priors)))
    brought = np.unique(training_set.labels)
    share = min(_EXTENSION_PRIOR, _ALL_EXTENSIONS_PRIOR / len(brought))
    priors[brought] = np.maximum(
        priors[brought], max(share * float(base.priors.sum()), float(np.median(base.priors)))
    )
    return priors


def _check_enough_speech(training_set: TrainingSet, examples: Examples) -> None:
    examples = examples.uncropped()
    if silent := [
        training_set.classes[label].label
        for label in np.unique(training_set.labels)
        if len(set(examples.folds[examples.labels == label])) < 2
    ]:
        raise CorpusError(
            f"too little speech was found for {', '.join(silent)}: "
            "each class needs speech in two clips or more, by different speakers if they are given"
        )
