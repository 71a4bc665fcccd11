"""Telling whether a recording is one that an earlier run has done."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tongues.batch.entries import Entry
from tongues.shards.member import Member
from tongues.storage.locations import Location, version_of

_PIECES, _PIECE_BYTES = 16, 2**15


@dataclass(frozen=True)
class Identity:
    place: str
    """Of where the recording is."""
    version: str | None
    """Of its file's name, size and time, which survive a move. None while the file is away."""

    @classmethod
    def of(cls, entry: Entry) -> Identity:
        location = entry.location
        try:
            stamp = location.version if isinstance(location, Member) else version_of(location)
            version = digest(_file(location).name, _part(entry), entry.label, stamp)
        except OSError, ValueError:
            version = None
        # Each of a clip's labels has rows of its own.
        return cls(labelled_place(entry) if entry.other_labels else _place(entry), version)


def labelled_place(entry: Entry) -> str:
    return digest(_place(entry), entry.label)


def _place(entry: Entry) -> str:
    """The same however its path is written."""
    file = _file(entry.location)
    where = os.path.realpath(file.parent) if isinstance(file, Path) else file
    return digest(where, file.name, _part(entry))


def _file(location: Location | Member) -> Location:
    return location.shard if isinstance(location, Member) else location


def _part(entry: Entry) -> tuple[object, ...]:
    number = entry.location.number if isinstance(entry.location, Member) else None
    return number, entry.start, entry.end, entry.track, entry.channel, entry.id


def content_digest(location: Location | Member) -> str | None:
    if isinstance(location, Member):
        return _shard_digest(location.shard, location.version)
    return _file_digest(location)


@lru_cache(maxsize=16)
def _shard_digest(shard: Location, version: str) -> str | None:
    return _file_digest(shard)


def _file_digest(location: Location) -> str | None:
    """Of a small local file, or of evenly spread pieces of a large one."""
    with suppress(OSError, ValueError):
        if isinstance(location, Path) and location.is_file():
            size, content = location.stat().st_size, hashlib.sha256()
            with location.open("rb") as file:
                for start in range(0, size, max(_PIECE_BYTES, size // _PIECES)):
                    file.seek(start)
                    content.update(file.read(_PIECE_BYTES))
            return content.hexdigest()[:20]
    return None


def digest(*parts: object, length: int = 20) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:length]
