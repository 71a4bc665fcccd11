"""Fitting one stage of the cascade, with speakers, corpora and languages held out."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import compress

import numpy as np
from confidence import fit_confidence
from scipy.optimize import minimize
from steps import fit_step_weights
from training_set import UNKNOWN, WHISPERS, Item, as_training_set, in_widest_corpus
from trials import Trial, column, held_out, trial_weights

from tongues.backends.combination import Combiner, CombinerInputs
from tongues.decide.calibration import Calibrator, Stage
from tongues.decide.confidence import answer_cues
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.languages.classes import Class
from tongues.numerics import log_normalised
from tongues.systems.base import Evidence
from tongues.systems.examples import Examples
from tongues.systems.whisper import WhisperOptions, WhisperSystem, fitting_weights, pooled_states
from tongues.training.calibrate import fit_scale
from tongues.training.extraction import extracted

SHRINKAGE = 0.05
SPARE_DIMENSIONS = 120
# Within a corpus the discriminant looks better than it is, so those trials weigh even less.
COMBINER_KINDS = {"other corpus": 0.85, "other speakers": 0.12, "same speakers": 0.03}
# Even so the folds favour it. Corpora that are in no fold do better with this shift to Whisper.
WHISPER_TRUST = 1.3
# The languages that Whisper lacks have no second corpus, so the folds see too little of them.
NEW_LANGUAGE_TRUST = 1.4
WHISPER_BIAS_L2 = 2e-4
# A language known from one corpus's few voices loses to a neighbour that has many. The folds ask
# for 1.1, but overstate it, since they thin the true language more often than its rivals.
FEW_SPEAKERS_BIAS = 0.7
# A stage keeps as much speech as it can while the cascade loses no more accuracy than this.
AFFORDABLE_LOSS = 0.0025
# A specialist takes ten times as long, so more may be lost to spare it.
AFFORDABLE_BEFORE_SPECIALIST = 0.004
# None is under the bar that users and streams ask for, which a later stage may yet reach.
THRESHOLDS = (0.9, 0.93, 0.95, 0.97, 0.98, 0.99)
# A specialist is heeded for a language if its own mean posterior for it is over this.
LEAST_POSTERIOR = 0.4


@dataclass(frozen=True)
class Fitted:
    stages: list[Stage]
    trials: list[Trial]
    calibrated: np.ndarray
    """For each trial, the cascade's log-likelihoods and then its log-odds of another language."""

    @property
    def labels(self) -> np.ndarray:
        return column(self.trials, "label")

    @property
    def log_likelihoods(self) -> np.ndarray:
        return self.calibrated[:, :-1]


def add_stage(
    earlier: Fitted | None,
    checkpoint: str,
    items: list[Item],
    classes: tuple[Class, ...],
    log_priors: np.ndarray,
    *,
    is_specialist: bool = False,
) -> Fitted:
    """A specialist is heeded only for the languages that it is good at."""
    options = WhisperOptions(WhisperFrontEnd(checkpoint), None, SHRINKAGE, SPARE_DIMENSIONS)
    is_new = [one.label not in WHISPERS for one in classes]
    with extracted(as_training_set(items, classes), options.front_end) as (examples, cuts):
        fit = partial(fit_system, options=options, is_matched=in_widest_corpus(items)[cuts])
        system = fit(examples.where(examples.labels != UNKNOWN))
        trials, inputs = held_out(examples, [items[cut] for cut in cuts], np.array(is_new), fit)
    combiner = _fit_combiner(trials, inputs)
    evidence = [
        Evidence(combiner(one), trial.seconds, cues=one.cues())
        for trial, one in zip(trials, inputs, strict=True)
    ]
    heeded = _strong_classes(trials, inputs) if is_specialist else None
    system = _for_shipping(replace(system, combiner=combiner))

    if earlier is None:
        system = replace(system, step_weights=fit_step_weights(system, items, classes))
        everything = np.ones(len(trials), bool)
        calibrator = _fit_calibrator(trials, evidence, None, everything, None, log_priors)
        return Fitted([Stage(system, calibrator)], trials, np.array([*map(calibrator, evidence)]))

    row_of = {trial: row for row, trial in enumerate(earlier.trials)}
    before = earlier.calibrated[[row_of[trial] for trial in trials]]
    reaches = np.array([*map(Calibrator(heeded=heeded).can_settle, before)])

    def cascade(reaches: np.ndarray) -> tuple[Calibrator, np.ndarray]:
        calibrator = _fit_calibrator(trials, evidence, before, reaches, heeded, log_priors)
        after = np.array([*map(calibrator, evidence, before, strict=True)])
        return calibrator, np.where(reaches[:, None], after, before)

    affordable = AFFORDABLE_BEFORE_SPECIALIST if is_specialist else AFFORDABLE_LOSS
    threshold = _threshold(trials, before, cascade(reaches)[1], log_priors, affordable)
    # A later stage is calibrated on what reaches it, which is harder than the rest.
    calibrator, calibrated = cascade(reaches & (confidences(before, log_priors) <= threshold))
    stages = [*earlier.stages[:-1], replace(earlier.stages[-1], sure_above=threshold)]
    return Fitted([*stages, Stage(system, calibrator)], trials, calibrated)


def confidences(calibrated: np.ndarray, log_priors: np.ndarray) -> np.ndarray:
    top = log_normalised(calibrated[:, :-1] + log_priors).max(axis=1)
    return np.exp(top - np.logaddexp(0, calibrated[:, -1]))


def fit_system(
    examples: Examples, options: WhisperOptions, is_matched: np.ndarray
) -> WhisperSystem:
    """`is_matched` marks, by their numbers, the examples of the corpus that gives matched means."""
    means = _matched_means(examples, is_matched[examples.numbers])
    system = WhisperSystem.fit(examples, options, means.values())
    offsets = np.zeros_like(system.discriminant.means)
    for label, mean in means.items():
        offsets[label] = system.discriminant.project(mean) - system.discriminant.means[label]
    inputs = CombinerInputs.stacked(
        [system.combiner_inputs(example.features) for example in examples]
    )
    lacks_speakers = (
        np.bincount(examples.labels, examples.unseen_speakers, len(examples.classes)) == 0
    )
    whisper_biases = _whisper_biases(inputs, examples.labels)
    return replace(
        system,
        matched_offsets=offsets.astype(np.float16),
        whisper_biases=whisper_biases,
        lda_biases=FEW_SPEAKERS_BIAS * lacks_speakers,
    )


def _matched_means(examples: Examples, is_matched: np.ndarray) -> dict[int, np.ndarray]:
    """Of those of Whisper's languages that other corpora have too."""
    means = {}
    for label in np.intersect1d(examples.labels[is_matched], examples.labels[~is_matched]):
        if examples.classes[label].label in WHISPERS:
            own = examples.where(is_matched & (examples.labels == label))
            states = [pooled_states(example.features) for example in own]
            means[label] = np.average(states, axis=0, weights=fitting_weights(own))
    return means


def _whisper_biases(inputs: CombinerInputs, labels: np.ndarray) -> np.ndarray:
    """What to add to each of Whisper's scores so that it favours no language."""
    columns = np.flatnonzero(inputs.in_whisper[0] & inputs.has_clips[0])
    rows = np.isin(labels, columns)
    scores, truth = inputs.whisper[rows][:, columns].clip(-30), labels[rows, None] == columns
    weights = truth @ truth.sum(axis=0) ** -0.7
    weights = weights[:, None] / weights.sum()

    def loss_and_gradient(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        moved = log_normalised(scores + offsets)
        gradient = (weights * (np.exp(moved) - truth)).sum(axis=0) + 2 * WHISPER_BIAS_L2 * offsets
        return WHISPER_BIAS_L2 * offsets @ offsets - (weights * truth * moved).sum(), gradient

    whisper_biases = np.zeros(inputs.in_whisper.shape[1])
    whisper_biases[columns] = minimize(
        loss_and_gradient, np.zeros(len(columns)), jac=True, method="L-BFGS-B"
    ).x
    return whisper_biases


def _fit_combiner(trials: list[Trial], inputs: list[CombinerInputs]) -> Combiner:
    known = column(trials, "label") != UNKNOWN
    trials, stacked = [*compress(trials, known)], CombinerInputs.stacked([*compress(inputs, known)])
    weights, label_priors = trial_weights(trials, stacked.lda.shape[1], COMBINER_KINDS)
    labels = column(trials, "label")
    fitted = Combiner.fit(stacked, labels, weights, l2=1e-3, log_priors=label_priors)
    return Combiner(
        scale=fitted.scale * NEW_LANGUAGE_TRUST,
        discriminant_weight=fitted.discriminant_weight / NEW_LANGUAGE_TRUST / WHISPER_TRUST,
        whisper_weight=fitted.whisper_weight * WHISPER_TRUST,
        new_language_offset=fitted.new_language_offset * NEW_LANGUAGE_TRUST,
    )


def _strong_classes(trials: list[Trial], inputs: list[CombinerInputs]) -> tuple[int, ...]:
    """By Whisper's own posteriors, which need no fit, so that a few clips are enough."""
    chances = np.exp([one.whisper for one in inputs])
    truth = column(trials, "label")[:, None] == np.arange(chances.shape[1])
    weights = column(trials, "seconds").clip(max=6)[:, None]
    hits, totals = ((weights * x).sum(axis=0) for x in (chances * truth, truth))
    return tuple(np.flatnonzero(hits > LEAST_POSTERIOR * totals).tolist())


def _fit_calibrator(
    trials: list[Trial],
    evidence: list[Evidence],
    before: np.ndarray | None,
    reaches: np.ndarray,
    heeded: tuple[int, ...] | None,
    log_priors: np.ndarray,
) -> Calibrator:
    labels, seconds = column(trials, "label"), column(trials, "seconds")
    scores = np.array([one.scores for one in evidence])
    earlier = None if before is None else before[:, :-1]
    known, weights = labels != UNKNOWN, np.zeros(len(trials))
    weights[known], label_priors = trial_weights([*compress(trials, known)], scores.shape[1])
    if heeded:
        known &= np.isin(labels, heeded)
        label_priors = np.where(np.isin(range(len(label_priors)), heeded), label_priors, -1e3)
    rows = known & reaches
    calibrator = fit_scale(
        scores[rows],
        seconds[rows],
        labels[rows],
        weights[rows] / weights[rows].sum(),
        earlier=None if earlier is None else earlier[rows],
        log_priors=label_priors,
    )
    if heeded:
        return replace(calibrator, heeded=heeded)
    scaled = calibrator.of_classes(scores, seconds, earlier)
    previous = [None] * len(trials) if earlier is None else earlier
    cues_of = partial(answer_cues, log_priors=log_priors)
    cues = np.array([*map(cues_of, scaled, evidence, previous, strict=True)])
    model = fit_confidence(trials, cues, (scaled + log_priors).argmax(axis=1), reaches, log_priors)
    return replace(calibrator, confidence=model)


def _threshold(
    trials: list[Trial],
    before: np.ndarray,
    after: np.ndarray,
    log_priors: np.ndarray,
    affordable: float,
) -> float:
    known = column(trials, "label") != UNKNOWN
    trials, before, after = [*compress(trials, known)], before[known], after[known]
    was_right, is_right = (
        (one[:, :-1] + log_priors).argmax(axis=1) == column(trials, "label")
        for one in (before, after)
    )
    gains = trial_weights(trials, len(log_priors))[0] * (1.0 * is_right - was_right)
    kept = confidences(before, log_priors)
    return next((t for t in THRESHOLDS if gains[kept > t].sum() <= affordable), THRESHOLDS[-1])


def _for_shipping(system: WhisperSystem) -> WhisperSystem:
    halved = system.discriminant.projection.astype(np.float16)
    return replace(system, discriminant=replace(system.discriminant, projection=halved))
