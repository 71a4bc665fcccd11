"""What every front end is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

from numpy.typing import NDArray

from tongues.units import Samples, Seconds

Features = Mapping[str, NDArray[Any]]
"""Named arrays: frames, one vector or tokens, as the front end has it."""


@dataclass(frozen=True)
class Excerpt:
    """The features of one window."""

    features: Features
    seconds: Seconds


@dataclass(frozen=True)
class FrontEnd(ABC):
    """Its fields are its settings. They define its features; model files and caches record them."""

    name: ClassVar[str]

    @abstractmethod
    def extract(self, speech: Samples) -> Features:
        """The features of one window of speech, which depend on nothing else."""

    def prepare(self) -> None:  # noqa: B027
        """Fetch or build whatever `extract` needs, so that no job stops midway for it."""

    def settings(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}
