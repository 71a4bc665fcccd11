"""A corpus without the clips that failed verification, as a new manifest."""

import csv
import io
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tongues.batch.entries import Entry
from tongues.batch.run import Run
from tongues.corpus.manifest import as_cell
from tongues.decide.results import Verification
from tongues.errors import UsageError
from tongues.files import atomic_file
from tongues.locations import Url

KEPT = ("match", "uncertain")


@contextmanager
def cleaned_manifest(
    path: Path, run: Run[Verification]
) -> Iterator[Callable[[Entry, Sequence[Verification]], None]]:
    """Give it each recording's verdicts. The file appears when the block ends."""
    if path.suffix.lower() != ".csv" or os.path.lexists(path):
        raise UsageError(f"{path}: the cleaned manifest must be a new file that ends in .csv")
    rows = (entry.clip.cells for entry in run.entries(Counter()) if entry.clip)
    other_columns = list({name[1:]: None for cells in rows for name in cells if name[0] == "+"})
    with atomic_file(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "surrogateescape", "", write_through=True)
        table = csv.writer(text, lineterminator="\n")
        own = ["path", "language", "speaker", "text", "start", "end"]
        table.writerow([*own, *map(as_cell, other_columns)])

        def add(entry: Entry, verdicts: Sequence[Verification]) -> None:
            if verdicts[0].verdict not in KEPT or not verdicts[0].label:
                return
            cells = dict(entry.clip.cells) if entry.clip else {}
            speaker = cells.get("speaker") or (entry.clip and entry.clip.speaker) or ""
            row = [
                _written(entry, path.parent),
                cells.get("language") or verdicts[0].label,
                speaker,
                entry.clip.text if entry.clip else "",
                *(
                    (str(entry.start), str(entry.end or ""))
                    if entry.start or entry.end
                    else ("", "")
                ),
                *(cells.get(f"+{name}", "") for name in other_columns),
            ]
            table.writerow(map(as_cell, row))

        yield add
        text.detach()


def _written(entry: Entry, folder: Path) -> str:
    if isinstance(entry.location, Url):
        return entry.location
    real = Path(os.path.realpath(entry.location.parent)) / entry.location.name
    return os.path.relpath(real, os.path.realpath(folder))
