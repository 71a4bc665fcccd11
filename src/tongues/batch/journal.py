"""A results file that is also the record of what is done, so that a run can resume from it alone.

Each row ends in a stamp: the run's settings; the recording's place, version and content; and how
many rows it has.
"""

import logging
import os
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import lock_descriptor

from tongues.batch.entries import Entry
from tongues.batch.identity import Identity, content_digest, digest
from tongues.batch.rows import CsvRows, JsonRows, Record
from tongues.decide.results import TrackResult
from tongues.errors import OutputError, UsageError
from tongues.storage.files import atomic_file

_STAMP = re.compile(r"t2-([0-9a-f]{12})" + r"-([0-9a-f]{20})" * 3 + r"-([1-9]\d{0,5})")
_UNKNOWN = "0" * 20
_LONGEST_ROW = 2**26

log = logging.getLogger("tongues")


class Journal[R: TrackResult]:
    def __init__(
        self, path: Path, file: BinaryIO, kind: type[R], settings: str, index: sqlite3.Connection
    ) -> None:
        self._path, self._file, self._kind, self._index = path, file, kind, index
        self._settings = digest(kind.__name__, settings, length=12)
        self._rows: JsonRows | CsvRows = JsonRows()
        if path.suffix.lower() == ".csv":
            self._rows = CsvRows([*kind.failed("").to_dict(), "stamp"])
        self._has_dead_rows, self._away = False, 0
        # On disk, so that memory does not grow with the archive.
        index.executescript("""
            CREATE TABLE done (place TEXT PRIMARY KEY, version TEXT, content TEXT, start, stop);
            CREATE INDEX by_version ON done (version, content);
            CREATE TABLE seen (place TEXT PRIMARY KEY);
        """)
        self._size = file.seek(0, os.SEEK_END)
        if self._size:
            self._read()
        else:
            self._append(self._rows.header)

    def is_repeated(self, identity: Identity) -> bool:
        """Whether this run has met the recording before."""
        query = "INSERT OR IGNORE INTO seen VALUES (?)"
        return not self._index.execute(query, (identity.place,)).rowcount

    def finished(self, entry: Entry, identity: Identity) -> list[R]:
        """The recording's results, or none if it has to be done."""
        version, results = self._held(identity.place)
        if identity.version is None:
            if not _answers(results) or entry.label not in (None, getattr(results[0], "label", 0)):
                return []
            self._away += 1
            return results
        if version != identity.version:
            results = self._moved(entry, identity)
        # A failure may have been the disk's or the network's, so it is tried again.
        return [] if any(one.error for one in results) else results

    def add(self, identity: Identity, content: str | None, results: list[R]) -> None:
        version, held = self._held(identity.place)
        # Only a change of the recording lets errors replace answers.
        if identity.version in (version, None) and (
            results == held or _answers(results) < _answers(held)
        ):
            return
        self._drop(identity.place)
        if results:
            parts = identity.place, identity.version or _UNKNOWN, content or _UNKNOWN
            stamp = {"stamp": "-".join(["t2", self._settings, *parts, str(len(results))])}
            start = self._append(b"".join(self._rows.line(r.to_dict() | stamp) for r in results))
            self._note(*parts, start, self._size)

    def drop_unseen_error(self, identity: Identity) -> None:
        if not self.is_repeated(identity) and not _answers(self._held(identity.place)[1]):
            self._drop(identity.place)

    def close(self) -> None:
        if self._away:
            log.warning("Recordings that cannot be found now keep their rows: %d.", self._away)
        if not self._is_in_place():
            spare = self._path.with_stem(f"{self._path.stem}.{digest(os.urandom(8), length=8)}")
            self._rewrite(spare, replace=False)
            raise self._changed(f"replaced or removed. Its rows so far are in {spare}")
        self._check()
        if self._has_dead_rows:
            self._rewrite(self._path.resolve(), replace=True)

    def _moved(self, entry: Entry, identity: Identity) -> list[R]:
        """Take over the rows of the same file, with the same written path, in another folder."""
        query = "SELECT place, start, stop FROM done WHERE version = ?"
        if not self._index.execute(query, (identity.version,)).fetchone():
            return []
        content = content_digest(entry.location) or _UNKNOWN
        same = self._index.execute(f"{query} AND content = ? LIMIT 50", (identity.version, content))
        for place, start, stop in same.fetchall():
            if (results := self._held(place)[1])[0].path == entry.name:
                self._file.seek(start)
                lines = self._file.read(stop - start)
                start = self._append(lines.replace(place.encode(), identity.place.encode()))
                self._drop(place)
                self._note(identity.place, identity.version, content, start, self._size)
                return results
        return []

    def _held(self, place: str) -> tuple[str | None, list[R]]:
        """The version that was done there, and its results."""
        query = "SELECT version, start, stop FROM done WHERE place = ?"
        if not (found := self._index.execute(query, (place,)).fetchone()):
            return None, []
        self._check()
        version, start, stop = found
        self._file.seek(start)
        try:
            records = self._records(stop)
            return version, [msgspec.convert(one, self._kind, strict=False) for one, _ in records]
        except msgspec.ValidationError as error:
            raise self._foreign() from error

    def _note(self, place: str, version: str | None, content: str, start: int, stop: int) -> None:
        self._drop(place)
        row = place, version, content, start, stop
        self._index.execute("INSERT INTO done VALUES (?, ?, ?, ?, ?)", row)

    def _drop(self, place: str) -> None:
        if self._index.execute("DELETE FROM done WHERE place = ?", (place,)).rowcount:
            self._has_dead_rows = True

    def _append(self, lines: bytes) -> int:
        """Where they start. They go past the buffer, which would keep what a full disk refused."""
        self._check()
        start, rest = self._size, lines
        try:
            while rest:
                rest = rest[os.write(self._file.fileno(), rest) :]
            self._size += len(lines)
        except BaseException:  # Ctrl-C too, which would otherwise pass for another's change.
            self._size = self._file.truncate(start)
            raise
        finally:
            # The buffer has to learn that the file's position has moved.
            self._file.seek(0, os.SEEK_END)
        return start

    def _rewrite(self, path: Path, *, replace: bool) -> None:
        with atomic_file(path, replace=replace) as fresh:
            fresh.write(self._rows.header)
            for start, stop in self._index.execute("SELECT start, stop FROM done ORDER BY start"):
                self._file.seek(start)
                fresh.write(self._file.read(stop - start))
            fresh.flush()
            os.fsync(fresh.fileno())
            self._file.close()

    def _is_in_place(self) -> bool:
        """An editor saves by putting another file in the place of the one that is open here."""
        own = os.fstat(self._file.fileno())
        return self._path.exists() and os.path.samestat(own, self._path.stat())

    def _check(self) -> None:
        if not self._is_in_place() or os.fstat(self._file.fileno()).st_size != self._size:
            raise self._changed("changed, and is left alone")

    def _read(self) -> None:
        self._file.seek(0)
        if self._file.read(len(self._rows.header)) != self._rows.header:
            raise self._foreign()
        start, stamps = self._file.tell(), []
        for record, stop in self._records(self._size):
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
            if len(stamps) == int(stamp[5]):
                self._note(stamp[2], stamp[3], stamp[4], start, stop)
                start, stamps = stop, []
        # What is left was cut off by a kill. If there is nothing else, it must begin as ours.
        self._file.seek(0)
        if not start and not stamps and not self._is_torn_first_row(self._file.read(_LONGEST_ROW)):
            raise self._foreign()
        if start < self._size:
            self._size = self._file.truncate(start)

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

    def _foreign(self) -> UsageError:
        return UsageError(
            f"{self._path} exists and is not as this version of tongues writes results, "
            "so it is left alone: give another name"
        )

    def _changed(self, how: str) -> OutputError:
        return OutputError(f"During the run, {self._path} was {how}. Run again to finish.")


def _answers(results: Sequence[TrackResult]) -> int:
    return sum(not one.error for one in results)


@contextmanager
def open_journal[R: TrackResult](path: Path, kind: type[R], settings: str) -> Iterator[Journal[R]]:
    if path.suffix.lower() not in (".jsonl", ".json", ".ndjson", ".csv"):
        raise UsageError(f"{path}: the results' file must end in .jsonl or .csv")
    if os.path.exists(path) and not path.is_file():
        raise UsageError(f"{path} is not a plain file, so results cannot be kept in it")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with (
            path.open("a+b") as file,
            closing(sqlite3.connect("", check_same_thread=False)) as index,
        ):
            if not lock_descriptor(file.fileno(), blocking=False):
                raise UsageError(f"{path} is being written by another run")
            with closing(Journal(path.absolute(), file, kind, settings, index)) as journal:
                yield journal
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise OutputError(
            f"{path}: cannot write it: {cause}. Its rows are kept: run again."
        ) from error
