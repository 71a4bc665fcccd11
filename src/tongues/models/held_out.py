"""What training measured on clips that it had set aside."""

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from tongues.units import Seconds


@dataclass(frozen=True)
class ClassResult:
    label: str
    speakers: int
    """How many are known."""
    speech_seconds: Seconds
    clips: Annotated[int, Meta(ge=1)]
    missed_as: dict[str, int]
    """How many clips got each other class, and each status but `ok`."""
    interval: tuple[float, float]
    """Of the recall: 95%, over speakers."""
    taken_for: dict[str, float] = field(default_factory=dict)
    """The shares of its speech that a built-in model takes for each of its languages."""
    takes: tuple[str, ...] = ()
    """The nearest built-in languages, some of whose speech will get this class."""
    includes: tuple[str, ...] = ()
    """Built-in languages whose speech counts as this class's."""

    @property
    def recall(self) -> float:
        """The share of its clips that were named rightly, with the status `ok`."""
        return 1 - sum(self.missed_as.values()) / self.clips


@dataclass(frozen=True)
class HeldOut:
    clips: Annotated[int, Meta(ge=1)]
    correct: int
    """How many had their class at the top of the ranking, whatever the status."""
    folds: int
    split_by_clip: tuple[str, ...] = ()
    """Classes with one speaker or unknown ones. For them the figure may measure voices."""
    classes: tuple[ClassResult, ...] = ()
    """Those that the corpus had clips of."""

    @property
    def accuracy(self) -> float:
        return self.correct / self.clips
