"""`tongues tag`"""

import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.output import RunningTable, confidence, print_json, printable
from tongues.execution.progress import tracked

if TYPE_CHECKING:
    from tongues.tagging.library import Library
    from tongues.tagging.results import Tagging

_STYLES = {"left-alone": "yellow", "error": "red"}


def tag(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Matroska and MP4 files, and folders of them."),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Make the changes. Without it they are only shown.")
    ] = False,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where the old tags go. By default, a new file here."),
    ] = None,
    undo: Annotated[
        Path | None, typer.Option(metavar="LOG", help="Put back the tags that this log holds.")
    ] = None,
    least_confidence: Annotated[
        float,
        typer.Option("--confidence", min=0.5, max=1, metavar="P", help="What a change needs."),
    ] = 0.99,
    model: options.Model = "balanced",
    as_json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Mend the language tags of films' audio tracks."""
    if undo:
        if paths or log:
            raise tongues.UsageError("--undo takes no paths and no --log: its log names the films")
        from tongues.tagging.undo import undo as undone

        counts = _show(undone(undo), as_json)
        _say(_tally(counts))
    elif paths:
        from tongues.execution.workers import start_worker_early

        start_worker_early("tongues.tagging.library")
        from tongues.models.builtin import open_model
        from tongues.tagging.library import Library

        log = log or Path(f"tongues-tags-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
        library = Library(open_model(model), paths, least_confidence, threads)
        counts = _mend(library, log if write else None, as_json)
    else:
        raise tongues.UsageError("give films or folders, or --undo and a log")
    raise typer.Exit(bool(counts["error"]))


def _mend(library: Library, log_path: Path | None, as_json: bool) -> Counter[str]:
    from tongues.tagging.undo_log import UndoLog

    log = UndoLog(log_path) if log_path else None
    try:
        with closing(library.mend(log)) as films:
            results = chain.from_iterable(tracked(films, "Listening", len(library.files)))
            counts = _show(results, as_json)
        known = f", {library.heard_before:,} of them heard before" * bool(library.heard_before)
        _say(f"{library.films:,} film{'s' * (library.films != 1)}{known}. {_tally(counts)}")
        if passed := ", ".join(f"{kind} {n:,}" for kind, n in library.passed_over.most_common()):
            _say(f"Passed over: {passed}.")
        if counts["to-change"]:
            _say("Nothing was changed. To make the changes, add --write.")
        return counts
    finally:
        if log and log.is_used:
            _say(f"The old tags are in {log.path}. To put them back, give it to --undo.")


def _show(results: Iterable[Tagging], as_json: bool) -> Counter[str]:
    """A table leaves out the tags that are right."""
    counts: Counter[str] = Counter()
    with RunningTable(numbers=()) as table:
        for result in results:
            counts[result.status] += 1
            if as_json:
                print_json(asdict(result))
            elif result.status != "right":
                table.add(_row(result), _STYLES.get(result.status, ""))
    return counts


def _row(result: Tagging) -> dict[str, str]:
    shares = [*result.shares.items(), ("unnamed", result.unnamed_share)]
    parts = [f"{share:.0%} {label}" for label, share in shares if round(share, 2)]
    heard = f"{result.name} {confidence(result.confidence)}" if result.name else ""
    return {
        "File": result.path,
        "Track": str(result.track or ""),
        "Tag": "" if result.track is None else result.tag or "none",
        "New tag": result.new_tag or "none" * (result.status == "restored"),
        "Heard": ", ".join(parts) if len(parts) > 1 else heard,
        "Status": result.status.replace("-", " "),
        "Note": result.note or "",
    }


def _tally(counts: Counter[str]) -> str:
    names = {"error": "failed"}
    said = [f"{n:,} {names.get(status, status.replace('-', ' '))}" for status, n in counts.items()]
    return f"Tags: {', '.join(said) or 'none'}."


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
