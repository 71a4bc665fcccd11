"""What is said of a track, a channel or a stream."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from tongues.units import Seconds

Status = Literal["ok", "uncertain", "other-language", "no-speech", "error"]
Event = Literal["guess", "decision", "change", "end"]


@dataclass(frozen=True)
class Guess:
    language: str
    probability: float


@dataclass(frozen=True, kw_only=True)
class TrackResult:
    path: str | None = None
    track: int | None = None
    """Counts audio tracks from 0."""
    channel: int | None = None
    start: Seconds | None = None
    """With `end`, the part of the recording, where a manifest gave one."""
    end: Seconds | None = None
    seconds: Seconds = 0.0
    """How long it is."""
    tag: str | None = None
    """The language that the container states for the track."""
    error: str | None = None

    @classmethod
    def failed(cls, error: str) -> Self:
        return cls(status="error", error=error)  # type: ignore[call-arg]

    def of(self, path: str, start: Seconds, end: Seconds | None, label: str | None) -> Self:
        """As the result of that entry of an archive."""
        return replace(self, path=path, start=start if start or end else None, end=end)

    def portions(self) -> dict[str, Seconds]:
        """How its length counts in an archive's totals."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        record = _plain(self)
        last = {name: record.pop(name) for name in ("start", "end", "seconds", "tag", "error")}
        return record | last


@dataclass(frozen=True, kw_only=True)
class Identification(TrackResult):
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

    def portions(self) -> dict[str, Seconds]:
        if not (total := sum(self.shares.values())):
            return {self.status: self.seconds}
        rest = {"uncertain": self.seconds * (1 - total)} if total < 0.99 else {}
        return {label: self.seconds * share for label, share in self.shares.items()} | rest


@dataclass(frozen=True)
class Segment:
    start: Seconds
    end: Seconds
    language: str | None
    """None for speech in none of the candidates."""
    name: str | None
    confidence: float


@dataclass(frozen=True, kw_only=True)
class Timeline(TrackResult):
    status: Literal["ok", "no-speech", "error"]
    segments: tuple[Segment, ...] = ()
    peaks: tuple[float, ...] = field(default=(), repr=False, compare=False)
    """The waveform, at up to 2,048 even steps."""

    @property
    def shares(self) -> dict[str, float]:
        """Each language's part of the speech, the largest first."""
        lengths = self._lengths()
        total = sum(lengths.values()) or 1
        largest = sorted(lengths.items(), key=lambda item: -item[1])
        return {label: round(seconds / total, 3) for label, seconds in largest if label}

    def portions(self) -> dict[str, Seconds]:
        lengths = {label or "other-language": length for label, length in self._lengths().items()}
        return lengths | {
            "error" if self.error else "no-speech": self.seconds - sum(lengths.values())
        }

    def of(self, path: str, start: Seconds, end: Seconds | None, label: str | None) -> Self:
        moved = (
            replace(s, start=round(s.start + start, 3), end=round(s.end + start, 3))
            for s in self.segments
        )
        return replace(super().of(path, start, end, label), segments=tuple(moved))

    def _lengths(self) -> dict[str | None, Seconds]:
        lengths: dict[str | None, Seconds] = defaultdict(float)
        for segment in self.segments:
            lengths[segment.language] += segment.end - segment.start
        return lengths

    def to_dict(self) -> dict[str, Any]:
        record = super().to_dict()
        del record["peaks"]
        return record | {"shares": self.shares}


@dataclass(frozen=True, kw_only=True)
class Verification(TrackResult):
    label: str | None = None
    verdict: Literal["match", "mismatch", "uncertain", "no-speech", "error"]
    evidence: float | None = None
    """The natural log of the label's likelihood over that of any other language."""
    language: str | None = None
    """What was heard, where that is clear."""
    name: str | None = None
    confidence: float | None = None
    set_tag: str | None = None
    """The ISO 639-2 code that a wrong or missing track tag should be."""
    speech_seconds: Seconds = 0.0
    note: str | None = None

    @classmethod
    def failed(cls, error: str) -> Self:
        return cls(verdict="error", error=error)

    def of(self, path: str, start: Seconds, end: Seconds | None, label: str | None) -> Self:
        return replace(super().of(path, start, end, label), label=label or self.label)

    def portions(self) -> dict[str, Seconds]:
        return {self.verdict: self.seconds}


@dataclass(frozen=True, kw_only=True)
class Update:
    event: Event
    time: Seconds
    """How much audio had been heard."""
    speech_seconds: Seconds
    status: Status
    language: str | None
    name: str | None
    confidence: float | None
    ranking: tuple[Guess, ...]

    def to_dict(self) -> dict[str, Any]:
        return _plain(self)


def _plain(result: TrackResult | Update) -> dict[str, Any]:
    record = asdict(result)
    return {k: list(v) if isinstance(v, tuple) else v for k, v in record.items()}
