"""Names for the units and array types that signatures use."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
TELEPHONE_RATE = 8000

Seconds = float
Decibels = float
Floats = NDArray[np.floating]
Integers = NDArray[np.integer]
Flags = NDArray[np.bool_]
Samples = NDArray[np.float32]
"""Audio at `SAMPLE_RATE` with full scale at 1: `(time,)`, or `(channels, time)` where said."""


def duration(samples: Samples) -> Seconds:
    return int(samples.shape[-1]) / SAMPLE_RATE
