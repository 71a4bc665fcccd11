"""Cepstra of an all-pole model, for all frames at once."""

import numpy as np

from tongues.units import Floats


def prediction_cepstra(frames: Floats, order: int, count: int) -> Floats:
    """`(frames, count)` from c0, the log of the model's gain, by Levinson's recursion."""
    precise, length = frames.astype(np.float64), frames.shape[1]
    lags = np.array(
        [
            np.einsum("ij,ij->i", precise[:, lag:], precise[:, : length - lag])
            for lag in range(order + 1)
        ]
    )
    # A trace of white noise keeps silence and pure tones stable.
    error = lags[0] * (1 + 1e-9) + 1e-12
    predictors = np.zeros((max(order + 1, count), len(frames)))
    for step in range(1, order + 1):
        reflection = (
            lags[step] - (predictors[1:step] * lags[step - 1 : 0 : -1]).sum(axis=0)
        ) / error
        predictors[1:step] -= reflection * predictors[step - 1 : 0 : -1]
        predictors[step] = reflection
        error *= 1 - reflection**2

    cepstra = np.zeros((count, len(frames)))
    cepstra[0] = np.log(error) / 2
    for n in range(1, count):
        earlier = np.arange(1, n)[:, None] * cepstra[1:n] * predictors[n - 1 : 0 : -1]
        cepstra[n] = predictors[n] + earlier.sum(axis=0) / n
    return cepstra.T
