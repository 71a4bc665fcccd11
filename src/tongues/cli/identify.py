"""`tongues identify`"""

from typing import TYPE_CHECKING

import typer

import tongues
from tongues.cli import options
from tongues.cli.archive import print_totals, start_worker, work_through
from tongues.cli.output import RunningTable, confidence, guesses, place_cells, print_result

if TYPE_CHECKING:
    from tongues import Identification

_STYLES = {"ok": "", "error": "red", "no-speech": "dim"}


def identify(
    paths: options.Paths,
    model: options.Model = "balanced",
    languages: options.Languages = None,
    group: options.Groups = None,
    channels: options.Channels = False,
    channel: options.Channel = None,
    as_json: options.Json = False,
    out: options.Results = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Name the language of each audio track."""
    start_worker(scheduler)
    run = tongues.identify_archive(
        paths,
        out=out,
        model=model,
        languages=languages,
        groups=group,
        channels=channels,
        channel=channel,
        threads=threads,
        scheduler=scheduler,
    )
    with RunningTable(numbers=("Confidence", "Speech")) as table:

        def add_row(answer: Identification) -> None:
            table.add(_row(answer), _STYLES.get(answer.status, "yellow"))

        totals = work_through(
            run, "Identifying", print_result if as_json else None if out else add_row
        )
    print_totals(run, totals, "Language")
    raise typer.Exit(bool(totals.failed))


def _row(answer: Identification) -> dict[str, str]:
    is_ok = answer.status == "ok"
    return place_cells(answer) | {
        "Language": f"{answer.name} ({answer.language})"
        if is_ok
        else answer.status.replace("-", " "),
        "Confidence": confidence(answer.confidence) if is_ok else "",
        "Speech": f"{answer.speech_seconds:.1f} s" if answer.speech_seconds else "",
        "Tag": answer.tag or "",
        "Note": _note(answer),
    }


def _note(answer: Identification) -> str:
    if answer.shares and (answer.unnamed_share or answer.shares.keys() - {answer.language}):
        shares = [*answer.shares.items(), ("unnamed", answer.unnamed_share)]
        return "about " + ", ".join(f"{share:.0%} {label}" for label, share in shares if share)
    if answer.status == "uncertain" and answer.ranking:
        return guesses(answer)
    return answer.error or ""
