"""Fitting a stage's model of being right."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from training_set import UNKNOWN
from trials import Trial, column, trial_weights

from tongues.decide.confidence import ConfidenceModel

# How much of users' speech is taken to be in a language that the model lacks.
UNKNOWN_PRIOR = 0.03
LENGTH_BINS = (1.5, 3, 5, 8, 12)


def fit_confidence(
    trials: list[Trial],
    cues: np.ndarray,
    best: np.ndarray,
    reaches: np.ndarray,
    log_priors: np.ndarray,
) -> ConfidenceModel:
    """On the trials that `reaches` marks, whose `best` classes have these `cues`."""
    labels, weights = column(trials, "label"), column(trials, "seconds")
    known = labels != UNKNOWN
    bins = np.digitize(weights, LENGTH_BINS)
    in_set = [trial for trial in trials if trial.label != UNKNOWN]
    weights[known] = (1 - UNKNOWN_PRIOR) * trial_weights(in_set, len(log_priors))[0]
    # At every length alike: the corpus with most such languages also has the longest clips.
    in_set_sums, sums = (np.bincount(bins, weights * side) for side in (known, ~known))
    odds = UNKNOWN_PRIOR / (1 - UNKNOWN_PRIOR)
    weights[~known] *= (odds * in_set_sums / sums.clip(1e-9))[bins[~known]]
    # The last cue is the LDA's own sureness, which on other corpora is partly the microphone's.
    return ConfidenceModel(
        other_class=(*_regression(cues[:, :-1], best != labels, weights * reaches * known), 0.0),
        unknown_language=_regression(cues, ~known, weights * reaches),
        log_priors=tuple((log_priors + np.log(len(log_priors))).round(3).tolist()),
    )


def _regression(cues: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> tuple[float, ...]:
    """The first cue is the constant."""
    cues, outcomes, weights = (array[weights > 0] for array in (cues, outcomes, weights))
    scaler = StandardScaler().fit(cues)
    fitted = LogisticRegression().fit(scaler.transform(cues), outcomes, weights / weights.mean())
    slopes = fitted.coef_[0] / scaler.scale_
    slopes[0] += fitted.intercept_[0] - slopes @ scaler.mean_
    return tuple(slopes.round(5).tolist())
