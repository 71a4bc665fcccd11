"""Joining the evidence of a recording's windows, which may be in several languages."""

import numpy as np

from tongues.units import Floats, Integers

# Windows share a voice and a microphone, so their errors go together and evidence saturates.
CORRELATION = 0.8
# A further language must fit its windows better by the margin each, and pay the cost once.
_MARGIN = 2.5
_COST = 1.0
_MOST_LANGUAGES = 6


def pool(logs: Floats, seconds: Floats) -> Floats:
    """One vector of log-likelihoods for `(windows, classes)` in one language."""
    count = seconds.sum() / seconds.max()
    weights = seconds / seconds.max() / (1 + CORRELATION * (count - 1))
    return np.asarray((logs * weights[:, None]).sum(axis=0))


def split_by_language(logs: Floats, seconds: Floats, log_priors: Floats) -> list[Integers]:
    """The indices of each language's windows, for as few languages as explain them all."""
    chosen = [int((pool(logs, seconds) + log_priors).argmax())]
    while len(chosen) < _MOST_LANGUAGES:
        best = logs[:, chosen].max(axis=1, keepdims=True)
        gains = np.maximum(logs - best - _MARGIN, 0).sum(axis=0) + log_priors
        if gains.max() < _COST:
            break
        chosen.append(int(gains.argmax()))
    nearest = logs[:, chosen].argmax(axis=1)
    return [np.flatnonzero(nearest == number) for number in sorted(set(nearest))]
