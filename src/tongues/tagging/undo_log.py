"""The log of old tags: a line of JSON for each film, on the disk before the film is changed."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from tongues.errors import OutputError, UsageError
from tongues.tagging.film import Changes, Film
from tongues.tagging.header import LanguageFields

_LINE_START = b'{"film": '


@dataclass(frozen=True)
class TrackEdit:
    track: int
    old: LanguageFields
    new: LanguageFields


@dataclass(frozen=True)
class FilmEdit:
    film: str
    streams: str
    """Tells the film from another that has taken its name."""
    tracks: list[TrackEdit]


class UndoLog:
    """The file is made when the first edit is added. One that exists is added to."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_used = path, False
        if os.path.lexists(path):
            read_log(path)

    def add(self, film: Film, changes: Changes) -> None:
        tracks = [TrackEdit(track, film.fields[track], new) for track, new in changes.items()]
        line = json.dumps(asdict(FilmEdit(str(film.path), film.streams, tracks))) + "\n"
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("a+b") as log:
                if not self.is_used:
                    log.seek(0)
                    content = log.read()
                    last = content.rpartition(b"\n")[2]
                    if _is_torn(last):
                        log.truncate(len(content) - len(last))
                    elif last:
                        line = "\n" + line
                log.write(line.encode())
                log.flush()
                os.fsync(log.fileno())
        except OSError as error:
            raise OutputError(
                f"{self.path}: cannot write it: {error.strerror}. No film is changed without it."
            ) from error
        self.is_used = True


def read_log(path: Path) -> list[FilmEdit]:
    if not path.is_file():
        raise UsageError(f"{path}: there is no such log")
    edits = []
    with path.open("rb") as log:
        for number, line in enumerate(log, 1):
            if not line.strip() or _is_torn(line):
                continue
            try:
                edits.append(msgspec.convert(json.loads(line), FilmEdit))
            except ValueError, RecursionError, msgspec.ValidationError:
                raise UsageError(
                    f"{path}, line {number}: this is not as tongues tag writes its log"
                ) from None
    return edits


def _is_torn(line: bytes) -> bool:
    """Cut short by a full disk, in which case its film was never changed."""
    is_ours = _LINE_START.startswith(line[: len(_LINE_START)])
    return is_ours and not line.endswith((b"\n", b"\r", b"]}"))
