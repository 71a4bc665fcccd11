"""`tongues verify`"""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.archive import print_totals, start_worker, work_through
from tongues.cli.output import (
    RunningTable,
    check_output,
    confidence,
    place_cells,
    print_result,
    printable,
)

if TYPE_CHECKING:
    from tongues import Verification
    from tongues.batch.entries import Entry

_STYLES = {"match": "", "mismatch": "red", "error": "red", "no-speech": "dim"}


def verify(
    corpus: Annotated[
        list[str], typer.Argument(metavar="CORPUS...", help="Corpora, or any files and folders.")
    ],
    expect: Annotated[
        str | None, typer.Option(metavar="LANG", help="The label of every recording.")
    ] = None,
    tags: Annotated[
        bool, typer.Option("--tags", help="Check each track's own language tag.")
    ] = False,
    model: options.Model = "balanced",
    languages: options.Languages = None,
    group: options.Groups = None,
    as_json: options.Json = False,
    out: options.Results = None,
    clean: Annotated[
        Path | None,
        typer.Option(
            metavar="NEW",
            help="Write the clips that pass in the format that was read, to a file or a folder.",
        ),
    ] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="With --clean, correct sure mismatches.")
    ] = False,
    decisions: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.json", help="Apply the decisions that a report saved."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page to review the suspects.")
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Check that recordings are in the languages of their labels."""
    start_worker(scheduler)
    from tongues.batch.cleaning import Cleaner
    from tongues.batch.decisions import Decisions
    from tongues.batch.suspects import SuspectsPage
    from tongues.evaluation.report import is_report

    if report:
        check_output(report, "a tongues report", is_report)
    if len(written := [path.resolve() for path in (out, clean, report) if path]) > len(
        set(written)
    ):
        raise tongues.UsageError("--out, --clean and --report each need a file of their own")
    if not clean and (relabel or (decisions and not report)):
        raise tongues.UsageError("--relabel and --decisions change the copy that --clean writes")
    decided = Decisions(decisions or ())
    run = tongues.verify(
        corpus,
        expect=expect,
        tags=tags,
        out=out,
        model=model,
        languages=languages,
        groups=group,
        threads=threads,
        scheduler=scheduler,
    )
    page = SuspectsPage(run.model.classes, decided)
    cleaner = Cleaner(run, relabel=relabel, decisions=decided)
    with ExitStack() as stack:
        keep = stack.enter_context(cleaner.writing(clean)) if clean else None
        table = RunningTable(numbers=("Evidence",))

        def add_row(found: Verification) -> None:
            table.add(_row(found), _STYLES.get(found.verdict, "yellow"))

        def on_done(entry: Entry, verdicts: list[Verification], _: bool) -> None:
            page.add(entry, verdicts)
            if keep:
                keep(entry, verdicts)

        show = print_result if as_json else None if out else add_row
        with table:
            totals = work_through(run, "Verifying", show, on_done)
        print_totals(run, totals, "Verdict")
        # Neither is lost if the other cannot be written.
        try:
            stack.close()
        finally:
            if report:
                page.write(report)
    if clean:
        counts = (f"{cleaner.counts[fate]:,} {fate}" for fate in ("kept", "relabelled", "dropped"))
        print(printable(f"Wrote {clean}: {', '.join(counts)}."), file=sys.stderr)
    raise typer.Exit(bool(totals.failed))


def _row(found: Verification) -> dict[str, str]:
    return place_cells(found) | {
        "Label": found.label or "none",
        "Verdict": found.verdict.replace("-", " "),
        "Evidence": "" if found.evidence is None else f"{found.evidence:.1f}",
        "Heard": f"{found.name} ({found.language}) {confidence(found.confidence)}"
        if found.name
        else "",
        "Set tag": found.set_tag or "",
        "Note": found.error or found.note or "",
    }
