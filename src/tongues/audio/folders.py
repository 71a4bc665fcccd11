"""Finding the recordings in a folder."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from tongues.locations import Url

L = TypeVar("L", Path, Url)

# What lies beside recordings. Anything else is tried, since extensions are often wrong or missing.
_NOT_MEDIA = {
    extension: kind
    for kind, extensions in {
        "pictures": ".avif .bmp .gif .heic .ico .jpeg .jpg .png .svg .tbn .tif .tiff .webp",
        "subtitles": ".ass .idx .lrc .smi .srt .ssa .sub .sup .ttml .vtt",
        "other files": """
            .csv .cue .db .doc .docx .gz .htm .html .ini .json .jsonl .lab .log .m3u .m3u8 .md .nfo
            .pdf .pls .py .rttm .scp .tar .textgrid .toml .tongues .tsv .txt .xls .xlsx .xml .yaml
            .yml .zip
        """,
    }.items()
    for extension in extensions.split()
}
_NOT_MEDIA_NAMES = frozenset({"readme", "license", "licence", "copying", "__macosx"})


def media_files(
    folder: L, passed_over: Counter[str] | None = None, _ancestors: frozenset[str] = frozenset()
) -> Iterator[L]:
    """The files under `folder` that may hold audio, by name. Links are followed, but not in loops.

    A folder that cannot be listed is yielded itself, so that opening it reports why. Other files
    that are not hidden are counted in `passed_over`, by kind.
    """
    passed_over = Counter() if passed_over is None else passed_over
    if (real := os.path.realpath(folder)) in _ancestors:
        return
    try:
        listing = _listing(folder)
    except OSError:
        yield folder
        return
    for name, is_folder in listing:
        if name.startswith(".") or name.lower() in _NOT_MEDIA_NAMES:
            continue
        path = folder / name
        if is_folder:
            yield from media_files(path, passed_over, _ancestors | {real})
        elif kind := _NOT_MEDIA.get(path.suffix.lower()):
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
