"""Log-domain sums. SciPy has them, but importing it would double the time to a first answer."""

import numpy as np

from tongues.units import Floats


def log_sum(logs: Floats) -> Floats:
    """`log(sum(exp(logs)))` over the last axis, which is kept."""
    top = logs.max(axis=-1, keepdims=True)
    return np.asarray(top + np.log(np.exp(logs - top).sum(axis=-1, keepdims=True)))


def log_normalised(logs: Floats) -> Floats:
    return logs - log_sum(logs)
