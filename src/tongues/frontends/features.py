"""The features of windows, and their form on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from tongues.units import Seconds

Features = Mapping[str, NDArray[Any]]
"""Named arrays: frames, one vector or tokens, as the front end has it."""


@dataclass(frozen=True)
class WindowFeatures:
    """The features of one window."""

    features: Features
    seconds: Seconds


def pack(window_features: Sequence[WindowFeatures]) -> bytes:
    arrays = {"seconds": np.array([example.seconds for example in window_features], np.float64)}
    for number, example in enumerate(window_features):
        for name, array in example.features.items():
            arrays[f"{number}/{name}"] = np.ascontiguousarray(array)
    return safetensors.numpy.save(arrays)


def unpack(packed: bytes) -> list[WindowFeatures]:
    arrays = safetensors.numpy.load(packed)
    seconds = arrays.pop("seconds").tolist()
    features: list[dict[str, np.ndarray]] = [{} for _ in seconds]
    for key, array in arrays.items():
        number, _, name = key.partition("/")
        features[int(number)][name] = array
    return list(map(WindowFeatures, features, seconds, strict=True))
