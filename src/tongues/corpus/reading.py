"""Any corpus, or several, as one list of clips."""

import os
from collections.abc import Iterable
from dataclasses import replace

from tongues.corpus.clip import Clip
from tongues.corpus.layouts import is_common_voice, read_common_voice, read_folder
from tongues.corpus.manifest import read_manifest
from tongues.errors import CorpusError
from tongues.files import PathLike
from tongues.locations import Location, Url, locate

Corpus = PathLike | Iterable[PathLike | Clip]


def read_corpus(corpus: Corpus) -> list[Clip]:
    """The clips of manifests and folders, each once. Labels that differ only in case are one."""
    sources = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)
    spellings: dict[str, str] = {}
    unique: dict[tuple[object, ...], Clip] = {}
    conflicts = []
    for source in sources:
        for clip in [source] if isinstance(source, Clip) else _read(locate(source)):
            label = spellings.setdefault(clip.label.casefold(), clip.label)
            place = os.path.abspath(clip.path), clip.start, clip.end
            first = unique.setdefault(
                place, clip if label == clip.label else replace(clip, label=label)
            )
            if first.label != label:
                conflicts.append(f"{clip.path}: {first.label} and {label}")
    if conflicts:
        raise CorpusError.listing("some clips have two labels", conflicts)
    if not unique:
        raise CorpusError("no corpus was given")
    return list(unique.values())


def _read(path: Location) -> list[Clip]:
    try:
        if isinstance(path, Url):
            if path.is_dir():
                raise CorpusError(f"{path}: a corpus at a URL must be a manifest")
            clips = read_manifest(path)
        elif path.is_dir():
            clips = read_folder(path)
        else:
            clips = list(read_common_voice(path)) if is_common_voice(path) else read_manifest(path)
    except OSError as error:
        raise CorpusError(f"{error.filename}: it cannot be read: {error.strerror}") from error
    if not clips:
        raise CorpusError(f"{path}: it holds no clips")
    return clips
