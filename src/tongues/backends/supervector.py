"""A window as one vector: how far it draws each mean of a background model."""

import numpy as np

from tongues.backends.discriminant import Discriminant
from tongues.backends.mixture import Mixture
from tongues.units import Floats


def supervector(universal: Mixture, frames: Floats, relevance: float) -> Floats:
    """Of unit length, so that long and short windows compare."""
    shifts = _shifts(universal, frames, relevance)
    return np.asarray(shifts / (np.linalg.norm(shifts) + 1e-30), np.float32).reshape(-1)


def frame_contributions(
    universal: Mixture, frames: Floats, relevance: float, discriminant: Discriminant
) -> Floats:
    """`(frames, classes)`, whose mean over frames is the supervector's alignments."""
    origin = discriminant.alignments(discriminant.project(np.zeros(universal.means.size)))
    shares = universal.shares(frames)
    length = np.linalg.norm(_shifts(universal, frames, relevance))
    gains = (
        _gains(universal)
        / (shares.sum(axis=0)[:, None] + relevance)
        * len(frames)
        / (length + 1e-30)
    )
    pulls = discriminant.alignment_weights().reshape(len(origin), *gains.shape) * gains
    columns = [
        (shares * (frames @ pull.T - (pull * universal.means).sum(axis=1))).sum(axis=1)
        for pull in pulls
    ]
    return np.asarray(np.column_stack(columns) + origin)


def _shifts(universal: Mixture, frames: Floats, relevance: float) -> Floats:
    adapted = universal.adapted(universal.statistics([frames]), relevance)
    return np.asarray((adapted.means - universal.means) * _gains(universal))


def _gains(universal: Mixture) -> Floats:
    return np.asarray(np.sqrt(universal.weights[:, None] / universal.variances))
