"""CSV, TSV and JSON Lines manifests, as programs write them and as people save them."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice, product

from tongues.corpus.clip import Clip, clean_label, clean_speaker
from tongues.errors import CorpusError
from tongues.locations import Location, Url, locate
from tongues.units import Seconds

MANIFEST_EXTENSIONS = (".csv", ".tsv", ".jsonl")
# The names that each column goes by, best first.
_COLUMNS = {
    "path": "path audio_filepath audio_path filepath file_path file_name filename file audio wav",
    "language": "language lang language_code label locale dialect class",
    "speaker": "speaker speaker_id spk spk_id client_id",
    "text": "text sentence transcript transcription",
    "start": "start start_time offset",
    "end": "end end_time stop",
    "duration": "duration",
}
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_LONGEST_LINE = 2**22
UNDECODED = re.compile("[\0\udc80-\udcff]")
_FORMULA = re.compile(r"'*[-=+@\t\r]")

Row = tuple[int, Mapping[str, str]]
"""A line number, and the cells by our names for the columns, or else by + and their own."""


def read_text(path: Location) -> str:
    return "".join(_lines(path))


def _lines(path: Location) -> Iterator[str]:
    """Bytes that are not UTF-8 are kept as they are: they matter only in paths and labels."""
    try:
        with io.TextIOWrapper(path.open("rb"), "utf-8-sig", "surrogateescape") as file:
            while line := file.readline(_LONGEST_LINE):
                if len(line) == _LONGEST_LINE:
                    raise CorpusError(f"{path}: it has a line of over {_LONGEST_LINE:,} characters")
                yield line
    except OSError as error:
        raise CorpusError(f"{path}: it cannot be read: {error.strerror}") from error


def manifest_rows(path: Location, *, labelled: bool = True) -> Iterator[Row]:
    """One at a time, so that a manifest may be of any size."""
    if next(filter(str.strip, _lines(path)), "").lstrip().startswith("{"):
        return _json_rows(path)
    return _table_rows(path, ["path", "language"] if labelled else ["path"])


def read_manifest(path: Location) -> list[Clip]:
    clips, problems = [], []
    for line, cells in manifest_rows(path):
        try:
            clips.append(clip_of(path.parent, cells))
        except ValueError as error:
            problems.append(f"line {line}: {error}")
    if problems:
        raise CorpusError.listing(f"{path} has rows that cannot be used", problems)
    return clips


def audio_path(folder: Location, written: str) -> Location:
    """Where a manifest's path leads, though it was written on Windows or macOS."""
    if isinstance(named := locate(written), Url):
        return named
    if isinstance(folder, Url):
        return folder / written.lstrip("/")
    for form, separator in product((None, "NFC", "NFD"), ("\\", "/")):
        spelt = unicodedata.normalize(form, written) if form else written  # type: ignore[arg-type]
        if os.path.exists(path := folder / spelt.replace("\\", separator)):
            return path
    return folder / written


def stretch(start: str, end: str) -> tuple[Seconds, Seconds | None]:
    first, last = _seconds(start) if start else 0.0, _seconds(end) if end else None
    if last is not None and last <= first:
        raise ValueError(f"the end, {end}, is not after the start")
    return first, last


def as_cell(text: str) -> str:
    """Marked as text if a spreadsheet would run it as a formula. Reading takes the mark off."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _seconds(text: str) -> Seconds:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(
            f"the comma in {text} may mark decimals or thousands: use a point, or none"
        )
    if not re.fullmatch(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d{1,2})?", text):
        raise ValueError(f"{text!r} is not a time: write seconds as 83.5 or 1:23.5")
    parts = reversed(text.replace(",", ".").split(":"))
    return float(sum(float(part) * 60**place for place, part in enumerate(parts)))


def clip_of(folder: Location, cells: Mapping[str, str], *, labelled: bool = True) -> Clip:
    """Raises ValueError for a row that cannot be used."""
    for column in ("path", "language") if labelled else ("path",):
        if not cells.get(column):
            raise ValueError(f"it has no {column}")
        if UNDECODED.search(cells[column]):
            raise ValueError(f"its {column} is not UTF-8: save the file as UTF-8")
    start, end = stretch(cells.get("start", ""), cells.get("end", ""))
    if end is None and cells.get("start") and cells.get("duration"):
        end = start + _seconds(cells["duration"])
    label, speaker = (
        clean_label(cells["language"]) if labelled else "",
        clean_speaker(cells.get("speaker", "")),
    )
    return Clip(
        audio_path(folder, cells["path"]), label, speaker, cells.get("text", ""), start, end, cells
    )


def _columns(header: list[str]) -> dict[str, int]:
    names = [
        re.sub(r"[\W_]+", "_", re.sub(r"\(.*\)", "", cell)).strip("_").lower() for cell in header
    ]
    found = {}
    for column, spellings in _COLUMNS.items():
        if name := next((name for name in spellings.split() if name in names), None):
            if names.count(name) > 1:
                raise csv.Error(f"two columns are named {name}")
            found[column] = names.index(name)
    others = (at for at, name in enumerate(header) if name and at not in found.values())
    return found | {f"+{header[at]}": at for at in others}


def _json_rows(path: Location) -> Iterator[Row]:
    for number, line in enumerate(_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = dict(json.loads(line))
            values = ["" if value is None else str(value).strip() for value in record.values()]
            yield number, {column: values[at] for column, at in _columns(list(record)).items()}
        except (ValueError, TypeError, RecursionError, csv.Error) as error:
            raise CorpusError(
                f"{path}, line {number}: it is not one JSON object: {error}"
            ) from error


def _table_rows(path: Location, needed: list[str]) -> Iterator[Row]:
    opening = list(islice(_lines(path), _TITLE_LINES))
    try:
        for skipped, line in enumerate(opening):
            # The separator that gives most cells is tried first: any of them gives one.
            for separator in (
                sorted(_SEPARATORS, key=lambda s: -line.count(s)) if "\0" not in line else ""
            ):
                header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
                if {*needed} <= _columns(header).keys():
                    yield from _rows_under(header, path, skipped + 1, separator)
                    return
    except csv.Error as error:
        raise CorpusError(f"{path}: {error}") from error
    if "\0" in "".join(opening):
        raise CorpusError(f"{path}: it is not UTF-8 text: save the manifest as CSV in UTF-8")
    names = " and ".join(map(repr, needed))
    raise CorpusError(f"{path}: no header row names the column{'s' * (len(needed) > 1)} {names}")


def _rows_under(header: list[str], path: Location, skipped: int, separator: str) -> Iterator[Row]:
    columns = _columns(header)
    # Programs write TSV without quoting, so there a quote may be just a quote.
    is_plain = separator == "\t" and all(
        line.count("\t") == len(header) - 1 and '"' not in line.split("\t")[columns["path"]]
        for line in islice(_lines(path), skipped, None)
        if line.strip()
    )
    reader = csv.reader(
        islice(_lines(path), skipped, None),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
    )
    for raw in reader:
        cells = [from_cell(cell.strip()) for cell in raw]
        line = skipped + reader.line_num
        if not any(cells) or raw == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(header) :]):
            raise csv.Error(
                f"line {line} has more cells than the header: is a {separator!r} unquoted?"
            )
        if any(
            part.count(separator) >= len(header) - 1
            for cell in raw
            for part in cell.split("\n")[1:]
        ):
            raise csv.Error(f"a quote left open before line {line} swallows the rows after it")
        yield line, {column: cells[at] for column, at in columns.items() if at < len(cells)}
