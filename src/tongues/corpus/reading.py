"""Any corpus, or several, as one list of clips."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from tongues.audio.folders import media_files
from tongues.corpus.clip import Clip, clean_label, clean_speaker
from tongues.corpus.common_voice import read_common_voice, training_tables
from tongues.corpus.fleurs import fleurs_tables
from tongues.corpus.folder_labels import telling_folder
from tongues.corpus.formats import format_of
from tongues.corpus.kaldi import is_kaldi
from tongues.corpus.manifest import BadRow
from tongues.errors import CorpusError
from tongues.storage.files import PathLike
from tongues.storage.locations import Location, Url, locate

Corpus = PathLike | Iterable[PathLike | Clip]


def read_corpus(corpus: Corpus) -> list[Clip]:
    """The clips of manifests, shards and folders, each once."""
    unique: dict[tuple[object, ...], Clip] = {}
    conflicts = []
    for clip in listed_clips(corpus):
        if (first := unique.setdefault(clip.place, clip)).label != clip.label:
            conflicts.append(f"{clip.path}: {first.label} and {clip.label}")
    if conflicts:
        raise CorpusError.listing("some clips have two labels", conflicts)
    return list(unique.values())


def listed_clips(corpus: Corpus) -> Iterator[Clip]:
    """One at a time, as often as they are listed. Labels that differ only in case are one."""
    spellings: dict[str, str] = {}
    for source in [corpus] if isinstance(corpus, str | os.PathLike) else corpus:
        for clip in [source] if isinstance(source, Clip) else _read(locate(source)):
            label = spellings.setdefault(clip.label.casefold(), clip.label)
            yield clip if label == clip.label else replace(clip, label=label)
    if not spellings:
        raise CorpusError("no corpus was given")


def read_listing(path: Location, *, labelled: bool = True) -> Iterator[Clip | BadRow]:
    """The rows of a manifest, a table, a shard or a Kaldi folder."""
    return format_of(path).read(path, labelled=labelled)


def _read(path: Location) -> Iterator[Clip]:
    try:
        if not path.is_dir() or (isinstance(path, Path) and is_kaldi(path)):
            clips = _usable([path], read_listing)
        else:
            clips = _folder(path)
        if not (first := next(clips, None)):
            raise CorpusError(f"{path}: it holds no clips")
        yield from chain([first], clips)
    except OSError as error:
        raise CorpusError(f"{error.filename}: it cannot be read: {error.strerror}") from error


def _folder(folder: Location) -> Iterator[Clip]:
    if isinstance(folder, Path) and (tables := training_tables(folder)):
        return _usable(tables, partial(read_common_voice, without=("dev", "test")))
    if isinstance(folder, Path) and (tables := fleurs_tables(folder)):
        return _usable(tables, read_listing)
    shards: list[Location] = []
    files = list(media_files(folder, shards=shards))  # type: ignore[type-var]
    if shards:
        return _usable(shards, read_listing)
    if isinstance(folder, Url):
        raise CorpusError(f"{folder}: a corpus at a URL must be a manifest, or shards")
    return (_in_language_folder(folder, Path(path)) for path in files)


def _usable[L: Location](
    listings: Iterable[L], read: Callable[[L], Iterable[Clip | BadRow]]
) -> Iterator[Clip]:
    for listing in listings:
        problems = []
        for row in read(listing):
            if isinstance(row, Clip):
                yield row
            else:
                problems.append(f"{row.place}: {row.problem}")
        if problems:
            raise CorpusError.listing(f"{listing} has rows that cannot be used", problems)


def _in_language_folder(folder: Path, path: Path) -> Clip:
    parts = path.relative_to(folder).parts
    if len(parts) < 2:
        raise CorpusError(
            f"{path} is in no language's folder. A corpus is a manifest, shards, or a folder that "
            "holds a folder for each language."
        )
    return Clip(path, clean_label(parts[0]), clean_speaker(telling_folder(parts[1:-1])))
