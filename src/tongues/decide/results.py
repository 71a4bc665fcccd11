"""What is said of a track, a channel or a stream."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, Self

from tongues.units import Seconds

Status = Literal["ok", "uncertain", "other-language", "no-speech", "error"]
Event = Literal["guess", "decision", "change", "end"]
Reason = Literal["speech", "pause", "deadline", "end"]


@dataclass(frozen=True)
class Guess:
    language: str
    probability: float
    """Given that the speech is in one of the candidates."""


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
    id: str | None = None
    """That of its row in a manifest or a shard."""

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
        last = {n: record.pop(n) for n in ("start", "end", "seconds", "tag", "error", "id")}
        return record | last


@dataclass(frozen=True, kw_only=True)
class Identification(TrackResult):
    status: Status
    language: str | None = None
    """The answer. None unless `status` is `ok`."""
    name: str | None = None
    confidence: float | None = None
    """The probability that the top guess is right, when `status` is `ok` or `uncertain`."""
    speech_seconds: Seconds = 0.0
    """How much speech was scored. Of a long recording, that is a sample."""
    shares: dict[str, float] = field(default_factory=dict)
    """Each named language's part of that speech."""
    unnamed_share: float = 0.0
    """The rest: speech that is uncertain, or in none of the candidates."""
    ranking: tuple[Guess, ...] = ()

    def portions(self) -> dict[str, Seconds]:
        if not self.shares:
            return {self.status: self.seconds}
        kind = "uncertain" if self.status == "ok" else self.status
        rest = {kind: self.seconds * self.unnamed_share} if self.unnamed_share else {}
        return {label: self.seconds * share for label, share in self.shares.items()} | rest


@dataclass(frozen=True)
class Segment:
    start: Seconds
    end: Seconds
    language: str | None
    """The best guess. None for speech in none of the candidates."""
    name: str | None
    confidence: float
    status: Status = "ok"
    """As `identify` would have it: `ok`, `uncertain` or `other-language`."""

    @property
    def named(self) -> str | None:
        """Its language, where that is an answer and not just a guess."""
        return self.language if self.status == "ok" else None


@dataclass(frozen=True, kw_only=True)
class Timeline(TrackResult):
    status: Literal["ok", "no-speech", "error"]
    segments: tuple[Segment, ...] = ()
    peaks: tuple[float, ...] = field(default=(), repr=False, compare=False)
    """The waveform, at up to 2,048 even steps."""

    @property
    def shares(self) -> dict[str, float]:
        """Each named language's part of the speech, the largest first."""
        return speech_shares((one.named, one.end - one.start) for one in self.segments)[0]

    @property
    def unnamed_share(self) -> float:
        """The rest: speech that is uncertain, or in none of the candidates."""
        return speech_shares((one.named, one.end - one.start) for one in self.segments)[1]

    def portions(self) -> dict[str, Seconds]:
        lengths: dict[str, Seconds] = defaultdict(float)
        for one in self.segments:
            lengths[one.named or one.status] += one.end - one.start
        return lengths | {
            "error" if self.error else "no-speech": self.seconds - sum(lengths.values())
        }

    def of(self, path: str, start: Seconds, end: Seconds | None, label: str | None) -> Self:
        moved = (
            replace(s, start=round(s.start + start, 3), end=round(s.end + start, 3))
            for s in self.segments
        )
        return replace(super().of(path, start, end, label), segments=tuple(moved))

    def to_dict(self) -> dict[str, Any]:
        record = super().to_dict()
        del record["peaks"]
        return record | {"shares": self.shares, "unnamed_share": self.unnamed_share}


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
    reason: Reason = "speech"
    """Why it comes now: more speech, a pause after a reply, the deadline, or the end."""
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


def speech_shares(pieces: Iterable[tuple[str | None, Seconds]]) -> tuple[dict[str, float], float]:
    """Each language's part of these seconds, the largest first; and the part that has none."""
    lengths: dict[str | None, Seconds] = defaultdict(float)
    for language, seconds in pieces:
        lengths[language] += seconds
    total = sum(lengths.values()) or 1
    largest = sorted(lengths.items(), key=lambda item: -item[1])
    shares = {language: round(seconds / total, 3) for language, seconds in largest if language}
    return shares, round(lengths[None] / total, 3)


def _plain(result: TrackResult | Update) -> dict[str, Any]:
    record = asdict(result)
    return {k: list(v) if isinstance(v, tuple) else v for k, v in record.items()}
