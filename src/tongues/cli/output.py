"""Printing tables and JSON."""

import json
import os
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from tongues.errors import UsageError

_UNPRINTABLE = {"Cc", "Cs"}


def printable(text: str) -> str:
    """With control characters spelt out, so that a file's name cannot command the terminal."""
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in _UNPRINTABLE else c for c in text)


def check_output(path: Path, kind: str, is_of_kind: Callable[[Path], bool]) -> None:
    """Before long work: refuse a path that cannot be written, or whose file is something else."""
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


def print_table(
    rows: Sequence[Mapping[str, str]], *, numbers: Iterable[str] = (), styles: Sequence[str] = ()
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
    Console(width=None if sys.stdout.isatty() else 100_000).print(table)


def percent(fraction: float | None, digits: int = 1) -> str:
    return "" if fraction is None else f"{fraction:.{digits}%}"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
