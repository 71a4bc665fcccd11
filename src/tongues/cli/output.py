"""Printing tables and JSON."""

import json
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO

from tongues.errors import TonguesError, UsageError
from tongues.storage.files import claim

if TYPE_CHECKING:
    from tongues.decide.results import Identification, TrackResult, Update

_UNPRINTABLE = {"Cc", "Cs"}
_PAGE_ROWS = 30


def printable(text: str) -> str:
    """With control characters spelt out, so that a file's name cannot command the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def report(error: TonguesError) -> int:
    """Print it, and give the exit status that it calls for."""
    print("tongues:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
    return 2 if isinstance(error, UsageError) else 1


def check_output(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """Before long work: refuse a path that cannot be written, or whose file is something else.

    A file that appears or changes there during the work is not replaced either.
    """
    claim(path)
    if os.path.exists(path):
        readable = path.is_file() and os.access(path, os.R_OK)
        if not (readable and (not path.stat().st_size or is_of_kind(path))):
            raise UsageError(
                f"{path} exists and is not {kind}, so it is left alone: give another name"
            )
    folder = next(filter(os.path.exists, path.absolute().parents))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise UsageError(f"{path} cannot be written: {folder} is not a writable folder")


def print_json(record: object) -> None:
    print(json.dumps(record), flush=True)


def print_result(result: TrackResult) -> None:
    print_json(result.to_dict())


def place_cells(result: TrackResult) -> dict[str, str]:
    return {
        "File": result.path or "",
        "Id": result.id or "",
        "From": "" if result.start is None else f"{result.start:g} s",
        "Track": str(result.track or ""),
        "Channel": "" if result.channel is None else str(result.channel),
    }


def print_table(
    rows: Sequence[Mapping[str, str]],
    *,
    numbers: Iterable[str] = (),
    styles: Sequence[str] = (),
    file: TextIO | None = None,
) -> None:
    """Columns are the rows' keys; empty ones are left out. `numbers` are set to the right."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    columns = [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]
    table = Table(box=None, pad_edge=False, row_styles=styles)
    for name in columns:
        table.add_column(
            Text(printable(name)), justify="right" if name in numbers else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(row[name])) for name in columns))
    # In a pipe, rows stay whole for grep.
    Console(file=file, width=None if (file or sys.stdout).isatty() else 100_000).print(table)


class RunningTable:
    """A table of any length. It is printed a page at a time, so no long run keeps all its rows."""

    def __init__(self, numbers: Iterable[str]) -> None:
        self._numbers = numbers
        self._rows: list[dict[str, str]] = []
        self._styles: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._print()

    def add(self, row: dict[str, str], style: str) -> None:
        # A file's tracks stay on one page.
        if len(self._rows) >= _PAGE_ROWS and not row["Track"]:
            self._print()
            print()
        self._rows.append(row)
        self._styles.append(style)

    def _print(self) -> None:
        if any(row["Track"] for row in self._rows):
            self._rows = [row | {"Track": row["Track"] or "0"} for row in self._rows]
        if self._rows:
            print_table(self._rows, numbers=self._numbers, styles=self._styles)
        self._rows, self._styles = [], []


def guesses(answer: Identification | Update) -> str:
    """The best three of an uncertain answer, each with the probability that it is right."""
    in_set = (answer.confidence or 0) / answer.ranking[0].probability
    said = (f"{one.language} ({one.probability * in_set:.0%})" for one in answer.ranking[:3])
    return f"perhaps {', '.join(said)}"


def confidence(probability: float | None) -> str:
    """Never 100%, which no model can mean."""
    return percent(probability and min(probability, 0.99), 0)


def percent(fraction: float | None, digits: int = 1) -> str:
    return "" if fraction is None else f"{fraction:.{digits}%}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
