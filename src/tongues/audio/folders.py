"""Finding the recordings in a folder."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tongues.audio.containers import has_media_extension
from tongues.shards.names import shard_kind
from tongues.storage.locations import Url

# What lies beside recordings. Anything else is tried, since extensions are often wrong or missing.
_NOT_MEDIA = {
    extension: kind
    for kind, extensions in {
        "pictures": ".avif .bmp .gif .heic .ico .jpeg .jpg .png .svg .tbn .tif .tiff .webp",
        "subtitles": ".ass .idx .lrc .smi .srt .ssa .sub .sup .ttml .vtt",
        "other files": """
            .7z .bdmv .bif .bup .clpi .csv .cue .db .doc .docx .edl .gz .htm .html .ifo .ini .json
            .jsonl .lab .log .m3u .m3u8 .md .md5 .mpls .nfo .nzb .par2 .pdf .pls .py .rar .rttm .scp
            .sfv .strm .textgrid .toml .tongues .torrent .tsv .txt .url .vsmeta .xls .xlsx .xml .xmp
            .yaml .yml
        """,
    }.items()
    for extension in extensions.split()
}
# Read-me files, and the thumbnails, previews and bins of systems and media servers.
_NOT_MEDIA_NAMES = re.compile(
    r"\..*|readme|licen[cs]e|copying|__macosx|.*\.trickplay|@eadir|@recycle|[#$]recycle(\.bin)?"
    r"|#snapshot|@recently-snapshot|lost\+found|system volume information",
    re.IGNORECASE | re.DOTALL,
)


def is_hidden(name: str) -> bool:
    """Whether a file or folder of that name belongs to a system, and not to the collection."""
    return bool(_NOT_MEDIA_NAMES.fullmatch(name))


def media_files[L: (Path, Url)](
    folder: L, passed_over: Counter[str] | None = None, shards: list[L] | None = None
) -> Iterator[L]:
    """The files under `folder` that may hold audio, by name. Links are followed, but not in loops.

    A folder that cannot be listed is yielded itself, so that opening it reports why. Other files
    that are not hidden are counted in `passed_over`, by kind.

    In the end, `shards` gets the folder's shards, unless it has loose recordings: then they are
    likely to be what those were unpacked from.
    """
    passed_over = Counter() if passed_over is None else passed_over
    found, has_recordings = [], False
    for path in _files(folder, passed_over, frozenset()):
        if shard_kind(path):
            found.append(path)
        else:
            has_recordings = has_recordings or has_media_extension(path.name)
            yield path
    if shards is not None and not has_recordings:
        shards += found
    elif found:
        passed_over["tar, zip and Parquet files"] += len(found)


def _files[L: (Path, Url)](
    folder: L, passed_over: Counter[str], ancestors: frozenset[str]
) -> Iterator[L]:
    if (real := os.path.realpath(folder)) in ancestors:
        return
    try:
        listing = _listing(folder)
    except OSError:
        yield folder
        return
    for name, is_folder in listing:
        if is_hidden(name):
            continue
        path = folder / name
        if is_folder:
            yield from _files(path, passed_over, ancestors | {real})
        elif (kind := _NOT_MEDIA.get(path.suffix.lower())) and not shard_kind(path):
            passed_over[kind] += 1
        # A pipe or a device would wait for ever; a broken link should be reported.
        elif os.path.isfile(path) or not os.path.exists(path):
            yield path
        else:
            passed_over["other files"] += 1


def _listing(folder: Path | Url) -> Iterator[tuple[str, bool]]:
    if isinstance(folder, Url):
        return iter(folder.listing())
    names = os.listdir(folder)
    names.sort()
    return ((name, os.path.isdir(os.path.join(folder, name))) for name in names)
