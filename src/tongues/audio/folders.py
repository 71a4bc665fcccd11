"""Finding the recordings in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

# What lies beside recordings. Anything else is tried, since extensions are often wrong or missing.
_NOT_MEDIA = frozenset(
    """
    .ass .bmp .csv .cue .db .doc .docx .gif .gz .heic .htm .html .ico .idx .ini .jpeg .jpg .json
    .jsonl .lab .log .lrc .m3u .m3u8 .md .nfo .pdf .pls .png .py .rttm .scp .srt .ssa .sub .sup
    .svg .tar .textgrid .tif .tiff .toml .tongues .tsv .txt .vtt .webp .xls .xlsx .xml .yaml .yml
    .zip
    """.split()
)
_NOT_MEDIA_NAMES = frozenset({"readme", "license", "licence", "copying", "__macosx"})


def media_files(folder: Path, _ancestors: frozenset[str] = frozenset()) -> Iterator[Path]:
    """The files under `folder` that may hold audio, by name. Links are followed, but not in loops.

    A folder that cannot be listed is yielded itself, so that opening it reports why.
    """
    if (real := os.path.realpath(folder)) in _ancestors:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    for name in names:
        path = folder / name
        if name.startswith(".") or name.lower() in _NOT_MEDIA_NAMES:
            continue
        if os.path.isdir(path):
            yield from media_files(path, _ancestors | {real})
        # A pipe or a device would wait for ever; a broken link should be reported.
        elif path.suffix.lower() not in _NOT_MEDIA and (
            os.path.isfile(path) or not os.path.exists(path)
        ):
            yield path
