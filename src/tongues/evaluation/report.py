"""One self-contained HTML page for evaluations."""

import base64
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from tongues.evaluation.results import Evaluation
from tongues.evaluation.tables import notes, tables
from tongues.storage.files import PathLike, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARK = b'<meta name="generator" content="tongues">'


def is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return _MARK in file.read(1000)


def write_report(results: Sequence[Evaluation], path: PathLike, *, corpus: str = "") -> None:
    import jinja2

    from tongues.evaluation.figures import drawing, rendered

    with drawing():
        figures = [
            (title, base64.b64encode(rendered(figure, "svg")).decode(), figure.get_figwidth())
            for title, figure in _figures(results)
        ]
    template = jinja2.Template(
        files(__package__).joinpath("report.html").read_text("utf-8"), autoescape=True
    )
    page = template.render(
        corpus=corpus, tables=tables(results), notes=notes(results), figures=figures
    )
    write_atomically(path, page.encode(errors="replace"))


def _figures(results: Sequence[Evaluation]) -> Iterator[tuple[str, Figure]]:
    from tongues.evaluation import plots

    yield "Confidence against accuracy", plots.reliability(results)
    yield "Accuracy against coverage", plots.coverage(results)
    if results[0].by_duration:
        yield "Accuracy by duration", plots.by_duration(results)
    if results[0].by_noise:
        yield "Accuracy by noise", plots.by_noise(results)
    for result in results:
        yield f"Confusions: {result.model}", plots.confusion(result, results)
    for result in results:
        if result.pairs:
            yield f"Pairs of languages: {result.model}", plots.pair_errors(result, results)
