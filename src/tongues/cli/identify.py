"""`tongues identify`"""

import os
import sys
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.output import percent, print_json, print_table
from tongues.progress import tracked

if TYPE_CHECKING:
    from tongues import Identification

_STYLES = {"ok": "", "error": "red", "no-speech": "dim"}


def identify(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input."),
    ],
    model: options.Model = "balanced",
    languages: options.Languages = None,
    group: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A+B", help="Sum close languages into one answer: hi+ur, bcs=bs+hr+sr."
        ),
    ] = None,
    channels: Annotated[bool, typer.Option("--channels", help="Answer for each channel.")] = False,
    as_json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Name the language of each audio track."""
    # The cores go to recordings and networks. This counts only before NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from tongues.decide.recordings import identify_tracks, recordings_in
    from tongues.execution.cores import map_on_cores
    from tongues.models.builtin import open_model

    if "-" in paths and (paths.count("-") > 1 or sys.stdin.isatty()):
        raise tongues.UsageError("- stands for one recording piped to standard input")
    opened = open_model(model)
    # A misspelt language should not wait for a download.
    judge = opened.judge(languages, group)
    opened.prepare()
    sources = list(recordings_in(sys.stdin.buffer if path == "-" else path for path in paths))
    results = map_on_cores(
        partial(identify_tracks, judge, channels=channels), sources, cores=threads
    )

    shown, failed = [], False
    for answers in tracked(results, "Identifying", len(sources)):
        for answer in answers:
            failed |= answer.status == "error"
            if as_json:
                print_json(answer.to_dict())
            else:
                shown.append(answer)
    if shown:
        many_tracks = any(answer.track for answer in shown)
        print_table(
            [_row(answer, many_tracks) for answer in shown],
            numbers=("Confidence", "Speech"),
            styles=[_STYLES.get(answer.status, "yellow") for answer in shown],
        )
    raise typer.Exit(int(failed))


def _row(answer: "Identification", with_track: bool) -> dict[str, str]:
    is_ok = answer.status == "ok"
    return {
        "File": answer.path or "",
        "Track": str(answer.track) if with_track and answer.track is not None else "",
        "Channel": "" if answer.channel is None else str(answer.channel),
        "Language": f"{answer.name} ({answer.language})"
        if is_ok
        else answer.status.replace("-", " "),
        "Confidence": percent(min(answer.confidence or 0, 0.99), 0) if is_ok else "",
        "Speech": f"{answer.speech_seconds:.1f} s" if answer.speech_seconds else "",
        "Tag": answer.tag or "",
        "Note": _note(answer),
    }


def _note(answer: "Identification") -> str:
    if answer.shares.keys() - {answer.language}:
        return "about " + ", ".join(
            f"{share:.0%} {label}" for label, share in answer.shares.items()
        )
    if answer.status == "uncertain" and answer.ranking:
        return "perhaps " + ", ".join(
            f"{g.language} ({g.probability:.0%})" for g in answer.ranking[:3]
        )
    return answer.error or ""
