"""The features of a corpus's takes, through the cache."""

from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from tongues.audio.windows import WINDOWS_VERSION
from tongues.corpus.take import Take
from tongues.execution.cache import FeatureCache, cache_key
from tongues.frontends.base import Excerpt, FrontEnd
from tongues.units import duration


def cached_excerpts(take: Take, front_end: FrontEnd, cache: FeatureCache) -> list[Excerpt]:
    """The features of each window of speech in `take`."""

    def extract() -> bytes:
        speeches = (window.samples for window in take.windows())
        return pack([Excerpt(front_end.extract(speech), duration(speech)) for speech in speeches])

    key = cache_key(take.fingerprint, cache_key(WINDOWS_VERSION, front_end.settings()))
    return unpack(cache.get(key, extract))


def pack(excerpts: Sequence[Excerpt]) -> bytes:
    arrays = {"seconds": np.array([excerpt.seconds for excerpt in excerpts], np.float64)}
    for number, excerpt in enumerate(excerpts):
        for name, array in excerpt.features.items():
            arrays[f"{number}/{name}"] = np.ascontiguousarray(array)
    return safetensors.numpy.save(arrays)


def unpack(packed: bytes) -> list[Excerpt]:
    arrays = safetensors.numpy.load(packed)
    seconds = arrays.pop("seconds").tolist()
    features: list[dict[str, np.ndarray]] = [{} for _ in seconds]
    for key, array in arrays.items():
        number, _, name = key.partition("/")
        features[int(number)][name] = array
    return list(map(Excerpt, features, seconds))
