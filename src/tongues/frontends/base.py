"""What every front end is."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from tongues.audio.windows import WINDOWS_VERSION
from tongues.execution.cache import FeatureCache, cache_key
from tongues.frontends.features import Features, WindowFeatures, pack, unpack
from tongues.units import Samples, duration

if TYPE_CHECKING:
    from tongues.corpus.cut import Cut
    from tongues.frontends.networks.store import StoredGraph


@dataclass(frozen=True)
class FrontEnd(ABC):
    """Its fields are its settings. They define its features; model files and caches record them."""

    name: ClassVar[str]

    @abstractmethod
    def extract(self, speech: Samples) -> Features:
        """The features of one window of speech, which depend on nothing else."""

    def graphs(self) -> list[StoredGraph]:
        """The networks that it runs."""
        return []

    def prepare(self) -> None:
        """Fetch or build whatever `extract` needs, so that no job stops midway for it."""
        for graph in self.graphs():
            graph.ensure()

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}

    def window_features(self, cut: Cut, cache: FeatureCache) -> list[WindowFeatures]:
        """The features of each window of speech in `cut`, through the cache."""

        def extract() -> bytes:
            speeches = (window.samples for window in cut.windows())
            return pack(
                [WindowFeatures(self.extract(speech), duration(speech)) for speech in speeches]
            )

        key = cache_key(cut.fingerprint, cache_key(WINDOWS_VERSION, self.settings()))
        return unpack(cache.get(key, extract))
