"""`tongues evaluate`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.output import check_output, print_json, print_table, printable

if TYPE_CHECKING:
    from tongues import Evaluation


def evaluate(
    corpus: options.Corpora,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model", "-m", metavar="M", help=f"{options.MODEL_HELP} Repeat it to compare."
        ),
    ] = None,
    languages: options.Languages = None,
    durations: Annotated[
        str | None,
        typer.Option(
            metavar="LIST", help="Also measure at these seconds: 1,3,10. all is 1,2,3,5,10,30,60."
        ),
    ] = None,
    noise: Annotated[
        list[str] | None,
        typer.Option(metavar="NOISE", help=f"Also measure in it: {options.NOISE_HELP}"),
    ] = None,
    as_json: options.Json = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with plots.")
    ] = None,
    seed: options.Seed = 0,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Measure models on labelled audio."""
    from tongues.evaluation.report import is_report, write_report
    from tongues.models.builtin import open_model

    if report:
        check_output(report, "a tongues report", is_report)
    names = list(dict.fromkeys(models or ["balanced"]))
    for name in names:
        open_model(name).cascade(languages)
    seconds, clips = _seconds(durations), tongues.read_corpus(corpus)
    results = [
        tongues.evaluate(
            name,
            clips,
            languages=languages,
            durations=seconds,
            noise=noise or (),
            seed=seed,
            threads=threads,
            scheduler=scheduler,
        )
        for name in names
    ]
    if as_json:
        for result in results:
            print_json(result.to_dict())
    else:
        _print(results)
    if report:
        write_report(results, report, corpus=", ".join(map(str, corpus)))


def _seconds(durations: str | None) -> Sequence[float]:
    from tongues.decide.candidates import split_list
    from tongues.evaluation.evaluate import DURATIONS

    if durations and durations.lower() == "all":
        return DURATIONS
    try:
        return [float(item.removesuffix("s")) for item in split_list(durations or "")]
    except ValueError:
        raise tongues.UsageError(
            f"--durations takes seconds, as 1,3,10, or all; not {durations!r}"
        ) from None


def _print(results: Sequence[Evaluation]) -> None:
    from tongues.evaluation.tables import notes, tables

    for table in tables(results).values():
        print_table(table, numbers=list(table[0])[1:])
        print()
    for note in notes(results):
        print(printable(note))
