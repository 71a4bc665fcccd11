"""The values of an audio column of Hugging Face's `datasets`."""

from collections.abc import Mapping
from typing import Any, Protocol, TypeIs

import numpy as np

from tongues.errors import AudioError, UsageError


class AudioDecoder(Protocol):
    """TorchCodec's, which `datasets` gives from version 4."""

    def get_all_samples(self) -> Any: ...


AudioValue = Mapping[str, Any] | AudioDecoder
"""The mapping has `array` and `sampling_rate` or, if it is not decoded, `bytes` and `path`."""


def is_audio_value(given: object) -> TypeIs[AudioValue]:
    if isinstance(given, Mapping):
        return "array" in given or "bytes" in given
    return hasattr(given, "get_all_samples")


def path_of(value: AudioValue) -> str | None:
    if isinstance(value, Mapping):
        path = value.get("path")
    else:
        path = getattr(getattr(value, "metadata", None), "path", None)
    return path if isinstance(path, str) else None


def unpacked(value: AudioValue, sample_rate: float | None) -> tuple[Any, float | None]:
    """As samples and their rate, or as bytes or a path."""
    if not isinstance(value, Mapping):
        try:
            decoded = value.get_all_samples()
        except RuntimeError as error:
            raise AudioError(f"it cannot be decoded: {error}") from error
        value = {"array": decoded.data, "sampling_rate": decoded.sample_rate}
    if value.get("array") is None:
        if value.get("bytes") is None and not value.get("path"):
            raise AudioError("it has no samples, no bytes and no path")
        return value["path"] if value.get("bytes") is None else value["bytes"], sample_rate
    rate = value.get("sampling_rate", sample_rate)
    # Its clips would pass for the channels of one.
    if np.ndim(rate):
        raise UsageError("this is a batch of audio values: give them one at a time")
    if sample_rate not in (None, rate):
        raise UsageError(f"this audio states a sample rate of {rate} Hz, not {sample_rate}")
    return np.asarray(value["array"]), None if rate is None else float(rate)
