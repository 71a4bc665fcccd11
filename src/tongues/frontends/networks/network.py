"""What every published network is."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tongues.frontends.networks.writer import GraphWriter


@dataclass(frozen=True)
class Network(ABC):
    """Pinned, since models are fitted to these exact weights."""

    repository: str
    revision: str
    sha256: str
    """Of the parts of its file that are needed, which are all that is downloaded."""
    download_bytes: int

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def needed_rows(self, tensor: str) -> slice:
        return slice(None)

    @abstractmethod
    def write(self, graph: GraphWriter, weights: Path) -> None: ...
