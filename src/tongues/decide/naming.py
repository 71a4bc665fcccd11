"""Naming all turns of a recording together, with as few languages as explain them."""

import numpy as np

from tongues.decide.candidates import Candidates, Outcome
from tongues.decide.pooling import pool
from tongues.numerics import best_path, log_normalised, log_sum
from tongues.units import Floats, Integers

# A further language must fit each of its turns better by a margin, and pay a cost once. Both are
# multiples of the negative log of its prior.
_MARGIN = 0.7
_COST = 1.35
# The margin allows for confusion, so it fades for a language that the other turns are further from.
_CONFUSABLE_NATS = 8.0
# A long recording has more chances of a stray turn, so past this much speech the cost grows.
_SHORT_SECONDS = 90.0
_LENGTH_COST = 3.5
_MOST_LENGTH_COST = 8.0
_TURN_COST = 0.4
_MOST_LANGUAGES = 24
_ROUNDS = 3
_UNKNOWN_LOG_PRIOR = -3.0
# For confidence: the prior chance that a stretch is in a language that was not chosen.
_STRAY_SHARE = 0.05


def name_stretches(
    candidates: Candidates, logs: Floats, seconds: Floats
) -> tuple[list[Outcome | None], Floats]:
    """Each one's outcome, or None for no candidate, and the chance that this is right.

    `logs` are `(stretches, classes + 1)`, as calibrators give them.
    """
    # The last column is a language that the model lacks.
    log_priors = np.append(candidates.log_priors, _UNKNOWN_LOG_PRIOR)
    unknown = log_sum(logs[:, :-1] + candidates.log_priors) + logs[:, -1:] - _UNKNOWN_LOG_PRIOR
    fits = np.hstack([logs[:, :-1], unknown])
    chosen = _languages(fits, seconds, log_priors)
    path = best_path(fits[:, chosen], _TURN_COST)
    strays = log_sum(np.where(np.isin(np.arange(len(log_priors)), chosen), -1e9, fits + log_priors))
    rivals = (
        _with_neighbours(fits[:, chosen], path) - np.log(len(chosen)),
        strays + np.log(_STRAY_SHARE),
    )
    among_chosen = np.exp(log_normalised(np.hstack(rivals)))

    outcomes: list[Outcome | None] = [None] * len(logs)
    confidences = np.zeros(len(logs))
    for number in np.unique(path):
        own = np.flatnonzero(path == number)
        pooled = pool(logs[own], seconds[own])
        probabilities, inside = candidates.weigh(pooled)
        is_named = inside >= 0.5 and np.ptp(pooled[:-1]) > 0
        chance = inside * probabilities.max() if is_named else 1 - inside
        confidences[own] = chance * among_chosen[own, number]
        for index in own.tolist() if is_named else ():
            outcomes[index] = candidates.outcomes[probabilities.argmax()]
    return outcomes, confidences


def _languages(fits: Floats, seconds: Floats, log_priors: Floats) -> list[int]:
    length_cost = np.clip(
        _LENGTH_COST * np.log(seconds.sum() / _SHORT_SECONDS), 0, _MOST_LENGTH_COST
    )

    def gains(chosen: list[int]) -> Floats:
        """What each class would add to those, less its cost."""
        leads = fits - fits[:, chosen].max(axis=1, keepdims=True)
        against = (leads < 0) * seconds[:, None]
        distances = -(leads * against).sum(axis=0) / against.sum(axis=0).clip(1e-9)
        margins = -_MARGIN * log_priors / (distances / _CONFUSABLE_NATS).clip(1) ** 2
        return np.asarray((leads - margins).clip(0).sum(axis=0) + _COST * log_priors - length_cost)

    votes = np.bincount((fits + log_priors).argmax(axis=1), seconds, len(log_priors))
    chosen = [int(votes.argmax())]
    while len(chosen) < _MOST_LANGUAGES and (further := gains(chosen)).max() > 0:
        chosen.append(int(further.argmax()))
    for _ in range(_ROUNDS):
        # A language may have been chosen as a compromise between two, or since made needless.
        nearest = fits[:, chosen].argmax(axis=1)
        groups = (nearest == number for number in np.unique(nearest))
        chosen = sorted({int((fits[own].sum(axis=0) + log_priors).argmax()) for own in groups})
        worth = {one: gains([n for n in chosen if n != one])[one] for one in chosen if chosen[1:]}
        if worth and min(worth.values()) <= 0:
            chosen.remove(min(worth, key=worth.__getitem__))
    return chosen


def _with_neighbours(fits: Floats, path: Integers) -> Floats:
    """The fits, given what the stretches before and after were taken for."""
    agreed = _TURN_COST * (path[:, None] == np.arange(fits.shape[1]))
    return np.asarray(
        fits + np.pad(agreed[:-1], ((1, 0), (0, 0))) + np.pad(agreed[1:], ((0, 1), (0, 0)))
    )
