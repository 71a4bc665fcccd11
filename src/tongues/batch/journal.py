"""A results file that is also the record of what is done, so that a run can resume from it alone.

Each row ends in a stamp: the run's settings, the recording, its version, and how many rows it has.
"""

import hashlib
import os
import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Generic, TypeVar

import msgspec
from filelock import FileLock, Timeout

from tongues.batch.entries import Entry
from tongues.batch.rows import CsvRows, JsonRows, Record, Rows
from tongues.decide.results import TrackResult
from tongues.errors import OutputError, UsageError
from tongues.files import atomic_file
from tongues.locations import version_of

R = TypeVar("R", bound=TrackResult)

_STAMP = re.compile(r"t1-([0-9a-f]{12})-([0-9a-f]{20})-([0-9a-f]{20})-([1-9]\d{0,5})")
_LONGEST_ROW = 2**26


@dataclass(frozen=True)
class Identity:
    place: str
    """Of where the recording is."""
    version: str
    """Of its file's name, size and time. Unlike `place`, it survives a move of the archive."""


def identity_of(entry: Entry) -> Identity:
    part = entry.start, entry.end
    try:
        version = version_of(entry.location)
    except (OSError, ValueError):
        version = "unreadable"
    where = (
        os.path.realpath(entry.location.parent)
        if isinstance(entry.location, Path)
        else entry.location
    )
    return Identity(
        digest(where, entry.location.name, part),
        digest(entry.location.name, part, entry.label, version),
    )


def digest(*parts: object, length: int = 20) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]


class Journal(Generic[R]):
    def __init__(self, path: Path, kind: type[R], settings: str, index: sqlite3.Connection) -> None:
        self._path, self._kind, self._index = path, kind, index
        self._settings = digest(kind.__name__, settings, length=12)
        self._rows: Rows = JsonRows()
        if path.suffix.lower() == ".csv":
            self._rows = CsvRows([*kind.failed("").to_dict(), "stamp"])
        self._superseded = 0
        # On disk, so that memory does not grow with the archive.
        index.execute(
            "CREATE TABLE done (place TEXT PRIMARY KEY, version TEXT, start INT, stop INT)"
        )
        index.execute("CREATE INDEX by_version ON done (version)")
        index.execute("CREATE TABLE seen (place TEXT PRIMARY KEY)")
        self._file: BinaryIO

    def is_repeated(self, identity: Identity) -> bool:
        """Whether this run has met the recording before."""
        return not self._index.execute(
            "INSERT OR IGNORE INTO seen VALUES (?)", (identity.place,)
        ).rowcount

    def earlier(self, entry: Entry, identity: Identity) -> list[R] | None:
        """The recording's results, if it has not changed since."""
        query = "SELECT place, start, stop FROM done WHERE version = ? ORDER BY place != ? LIMIT 50"
        for place, start, stop in self._index.execute(
            query, (identity.version, identity.place)
        ).fetchall():
            self._file.seek(start)
            results = [self._result(record) for record, _ in self._records(stop)]
            if place == identity.place:
                return results
            if results[0].path == entry.name and not self._has(identity.place):
                self._index.execute(
                    "UPDATE done SET place = ? WHERE place = ?", (identity.place, place)
                )
                return results
        return None

    def add(self, identity: Identity, results: list[R]) -> None:
        stamp = f"t1-{self._settings}-{identity.place}-{identity.version}-{len(results)}"
        lines = b"".join(self._rows.line(one.to_dict() | {"stamp": stamp}) for one in results)
        start = self._file.seek(0, os.SEEK_END)
        try:
            self._append(lines)
        except OSError:
            self._file.truncate(start)
            raise
        self._note(identity.place, identity.version, start, start + len(lines))

    @contextmanager
    def opened(self) -> Iterator[None]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a+b") as self._file:
            self._read()
            try:
                yield
            finally:
                self._drop_superseded()

    def _append(self, lines: bytes) -> None:
        """Past the buffer, which would keep what a full disk refused."""
        while lines:
            lines = lines[os.write(self._file.fileno(), lines) :]

    def _read(self) -> None:
        size = self._file.seek(0, os.SEEK_END)
        self._file.seek(0)
        if self._file.read(len(self._rows.header)) != self._rows.header and size:
            raise self._foreign()
        if not size:
            self._append(self._rows.header)
            return
        start, stamps = self._file.tell(), []
        for record, stop in self._records(size):
            if not (stamp := _STAMP.fullmatch(str(record.get("stamp")))):
                raise self._foreign()
            if stamp[1] != self._settings:
                raise UsageError(
                    f"{self._path} holds results of another command, model or settings, "
                    "and they are not mixed: repeat those, or give another name"
                )
            stamps.append(stamp[0])
            if stamps[0] != stamp[0]:
                raise self._foreign()
            if len(stamps) == int(stamp[4]):
                self._note(stamp[2], stamp[3], start, stop)
                start, stamps = stop, []
        # What is left was cut off by a kill. If there is nothing else, it must begin as ours.
        self._file.seek(0)
        if not start and not stamps and not self._is_torn_first_row(self._file.read(_LONGEST_ROW)):
            raise self._foreign()
        if start < size:
            self._file.truncate(start)

    def _is_torn_first_row(self, text: bytes) -> bool:
        pattern = rb'\{"path": ".*", "track": (\d+|null), "channel": [^\n]*[^}\n]'
        return bool(re.fullmatch(pattern, text))

    def _records(self, stop: int) -> Iterator[tuple[Record, int]]:
        """The whole ones from here on, each with where it ends."""
        lines = b""
        while self._file.tell() < stop and (line := self._file.readline(_LONGEST_ROW)):
            if len(lines := lines + line) >= _LONGEST_ROW or lines.count(b"\n") > 64:
                raise self._foreign()
            if self._rows.is_whole(lines):
                try:
                    yield self._rows.record(lines), self._file.tell()
                except (ValueError, RecursionError) as error:
                    raise self._foreign() from error
                lines = b""
        # Whole rows that a stray quote has swallowed are no torn row.
        if re.search(_STAMP.pattern.encode() + rb"\r?\n", lines):
            raise self._foreign()

    def _result(self, record: Record) -> R:
        try:
            return msgspec.convert(record, self._kind, strict=False)
        except msgspec.ValidationError as error:
            raise self._foreign() from error

    def _has(self, place: str) -> bool:
        return bool(self._index.execute("SELECT 1 FROM done WHERE place = ?", (place,)).fetchone())

    def _note(self, place: str, version: str, start: int, stop: int) -> None:
        self._superseded += self._has(place)
        self._index.execute(
            "INSERT OR REPLACE INTO done VALUES (?, ?, ?, ?)", (place, version, start, stop)
        )

    def _drop_superseded(self) -> None:
        if not self._superseded:
            return
        with atomic_file(os.path.realpath(self._path)) as fresh:
            fresh.write(self._rows.header)
            for start, stop in self._index.execute("SELECT start, stop FROM done ORDER BY start"):
                self._file.seek(start)
                fresh.write(self._file.read(stop - start))
            fresh.flush()
            os.fsync(fresh.fileno())
            self._file.close()

    def _foreign(self) -> UsageError:
        return UsageError(
            f"{self._path} exists and is not as tongues writes results, so it is left alone: "
            "give another name"
        )


@contextmanager
def open_journal(path: Path, kind: type[R], settings: str) -> Iterator[Journal[R]]:
    if path.suffix.lower() not in (".jsonl", ".json", ".ndjson", ".csv"):
        raise UsageError(f"{path}: the results' file must end in .jsonl or .csv")
    if os.path.exists(path) and not path.is_file():
        raise UsageError(f"{path} is not a plain file, so results cannot be kept in it")
    lock = Path(tempfile.gettempdir()) / f"tongues-{digest(os.path.realpath(path))}.lock"
    try:
        with ExitStack() as stack:
            stack.enter_context(FileLock(lock, timeout=0, mode=0o666, thread_local=False))
            index = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
            journal = Journal(path, kind, settings, index)
            stack.enter_context(journal.opened())
            yield journal
    except Timeout:
        raise UsageError(f"{path} is being written by another run") from None
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise OutputError(
            f"{path}: cannot write it: {cause}. Its rows are kept: run again."
        ) from error
