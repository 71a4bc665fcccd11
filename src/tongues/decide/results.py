"""The answer for one track or channel."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from tongues.units import Seconds

Status = Literal["ok", "uncertain", "other-language", "no-speech", "error"]


@dataclass(frozen=True)
class Guess:
    language: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class Identification:
    path: str | None = None
    track: int | None = None
    """Counts audio tracks from 0."""
    channel: int | None = None
    status: Status
    language: str | None = None
    """The answer. None unless `status` is `ok`."""
    name: str | None = None
    confidence: float | None = None
    """The probability of the top guess, when `status` is `ok` or `uncertain`."""
    speech_seconds: Seconds = 0.0
    """How much speech was judged. Of a long recording, that is a sample."""
    shares: dict[str, float] = field(default_factory=dict)
    """Each recognised language's part of that speech."""
    ranking: tuple[Guess, ...] = ()
    tag: str | None = None
    """The language that the container states for the track."""
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """As `tongues identify --json` prints it."""
        return {**asdict(self), "ranking": [asdict(guess) for guess in self.ranking]}
