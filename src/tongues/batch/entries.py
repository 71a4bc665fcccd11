"""The recordings that files, folders, manifests and shards hold, one at a time."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from tongues.audio.folders import media_files
from tongues.audio.source import Source
from tongues.corpus.clip import Clip
from tongues.corpus.columns import Row
from tongues.corpus.edits import Origin
from tongues.corpus.formats import is_listing
from tongues.corpus.kaldi import is_kaldi
from tongues.corpus.manifest import BadRow
from tongues.corpus.reading import read_listing
from tongues.corpus.text_files import NOT_A_FILE, is_special
from tongues.errors import CorpusError, UsageError
from tongues.shards.member import Member
from tongues.shards.names import shard_kind
from tongues.storage.files import PathLike
from tongues.storage.locations import Location, Url, locate
from tongues.units import Seconds

Paths = PathLike | Iterable[PathLike]

STANDARD_INPUT = "-"
_OWN_DESCRIPTORS = ("/dev/stdin", "/dev/fd/", "/proc/self/")


@dataclass(frozen=True)
class Entry:
    name: str
    """As results give it."""
    location: Location | Member
    """Absolute, since workers have folders of their own."""
    start: Seconds = 0.0
    end: Seconds | None = None
    label: str | None = None
    problem: str | None = None
    """Why the manifest's row cannot be used."""
    track: int | None = None
    """With `channel`, the only one to hear, where a manifest names one."""
    channel: int | None = None
    clip: Clip | None = field(default=None, compare=False)
    """The corpus's clip, where the label is the corpus's own."""
    row: Row | None = field(default=None, compare=False, repr=False)
    is_scanned: bool = False
    """Found in a folder, and not named."""
    origin: Origin | None = field(default=None, compare=False, repr=False)
    other_labels: tuple[str, ...] = ()
    """Those that the corpus also gives this audio."""

    @classmethod
    def of(cls, location: Location) -> Entry:
        return cls(str(location), location.absolute(), is_scanned=True)

    @classmethod
    def of_clip(cls, clip: Clip) -> Entry:
        return cls(
            # In a manifest, "-" is a file's name.
            "./-" if str(clip.path) == STANDARD_INPUT else str(clip.path),
            clip.path.absolute(),
            clip.start,
            clip.end,
            clip.label or None,
            NOT_A_FILE if is_special(clip.path) else None,
            clip.track,
            clip.channel,
            clip,
            clip.row,
            origin=clip.origin,
        )

    @property
    def id(self) -> str | None:
        return self.row.id if self.row else None

    @property
    def is_piped(self) -> bool:
        """Whether only this process can read it, and only once."""
        return self.name == STANDARD_INPUT or self.name.startswith(_OWN_DESCRIPTORS)

    @property
    def source(self) -> Source:
        return sys.stdin.buffer if self.name == STANDARD_INPUT else self.location


def as_list(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def entries_in(
    paths: Iterable[PathLike], passed_over: Counter[str] | None = None
) -> Iterator[Entry]:
    for path in paths:
        location = locate(path)
        if path == STANDARD_INPUT:
            yield Entry(STANDARD_INPUT, location)
        elif isinstance(location, Path) and is_kaldi(location):
            yield from _manifest_entries(location)
        elif location.is_dir() if isinstance(location, Url) else os.path.isdir(location):
            entries = _folder_entries(location, passed_over)
            # An empty folder stays, to be reported.
            yield next(entries, Entry.of(location))
            yield from entries
        elif shard_kind(location):
            entries = _shard_entries(location)
            yield next(entries, _failed(location, "it holds no recordings"))
            yield from entries
        elif is_listing(location):
            yield from _manifest_entries(location)
        else:
            yield Entry(os.fspath(path), location.absolute())


def check_pipes(paths: list[PathLike], *, must_be_files: bool) -> None:
    if STANDARD_INPUT in paths and (paths.count(STANDARD_INPUT) > 1 or sys.stdin.isatty()):
        raise UsageError("- stands for one recording piped to standard input")
    if must_be_files and any(Entry(os.fspath(path), Path()).is_piped for path in paths):
        raise UsageError("piped input cannot be resumed or sent to a cluster: give files")


def _folder_entries(folder: Location, passed_over: Counter[str] | None) -> Iterator[Entry]:
    shards: list[Location] = []
    yield from map(Entry.of, media_files(folder, passed_over, shards))  # type: ignore[type-var]
    for shard in shards:
        yield from _shard_entries(shard)


def _shard_entries(shard: Location) -> Iterator[Entry]:
    """Like a damaged recording, a damaged shard costs a row and not the run."""
    try:
        yield from _listed(shard)
    except CorpusError as error:
        yield _failed(shard, str(error).removeprefix(f"{shard}: "))


def _failed(shard: Location, problem: str) -> Entry:
    return replace(Entry.of(shard), problem=problem)


def _manifest_entries(manifest: Location) -> Iterator[Entry]:
    entries = _listed(manifest)
    if not (first := next(entries, None)):
        raise CorpusError(f"{manifest}: it names no recordings")
    yield from chain([first], entries)


def _listed(listing: Location) -> Iterator[Entry]:
    for row in read_listing(listing, labelled=False):
        if isinstance(row, BadRow):
            place = f"{listing}, {row.place}"
            # A member's name is no path.
            unique = Path(f"{listing}, {quote(row.place, ' ', errors='replace')}").absolute()
            yield Entry(place, unique, problem=row.problem)
        else:
            yield replace(Entry.of_clip(row), label=None, clip=None)
