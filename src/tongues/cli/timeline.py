"""`tongues timeline`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.archive import print_totals, start_worker, work_through
from tongues.cli.output import check_output, print_result, printable, report
from tongues.cli.strip import print_timeline

if TYPE_CHECKING:
    from tongues import Timeline
    from tongues.batch.entries import Entry


def timeline(
    paths: options.Paths,
    model: options.Model = "balanced",
    languages: options.Languages = None,
    group: options.Groups = None,
    channels: options.Channels = False,
    track: Annotated[int | None, typer.Option(min=0, metavar="N", help="Only this track.")] = None,
    channel: options.Channel = None,
    as_json: options.Json = False,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="F", help="Print as json, csv, srt, vtt, rttm or audacity."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="FILE",
            help="Save as .json, .csv, .srt, .vtt, .rttm, .txt, .png or .svg. A .jsonl resumes.",
        ),
    ] = None,
    split: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write each language's audio there.")
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Say which language is spoken when."""
    start_worker(scheduler)
    from tongues.batch.entries import check_pipes
    from tongues.batch.splitter import Splitter
    from tongues.exports.texts import timeline_text

    kind = "json" if as_json else kind and kind.lower()
    journal = out if out and out.suffix.lower() == ".jsonl" else None
    if kind:
        timeline_text(tongues.Timeline(status="no-speech"), kind)
    if out and not journal:
        _check_export(out)
    check_pipes(list(paths), must_be_files=bool(split))
    run = tongues.timeline_archive(
        paths,
        out=journal,
        model=model,
        languages=languages,
        groups=group,
        channels=channels,
        track=track,
        channel=channel,
        threads=threads,
        scheduler=scheduler,
    )
    held: list[Timeline] = []
    splitter, status = split and Splitter(split, run.entries()), 0
    is_held = out != journal or kind not in (None, "json")

    def show(found: Timeline) -> None:
        if kind == "json":
            print_result(found)
        elif found.error:
            print(printable(f"tongues: {found.path}: {found.error}"), file=sys.stderr)
        elif not (kind or journal):
            print_timeline(found)

    def on_done(entry: Entry, timelines: list[Timeline], is_resumed: bool) -> None:
        nonlocal status
        held.extend(found for found in timelines if is_held and not found.error)
        if not splitter:
            return
        for found in timelines:
            try:
                for path in splitter.split(entry, found, is_resumed=is_resumed):
                    print(printable(f"Wrote {path}"), file=sys.stderr)
            except (tongues.AudioError, tongues.UsageError) as error:
                status = max(status, report(error))

    totals = work_through(run, "Listening", show, on_done)
    if held and kind and kind != "json":
        sys.stdout.write(timeline_text(held, kind))
    if held and out and not journal:
        tongues.save_timeline(held, out)
    print_totals(run, totals, "Language")
    raise typer.Exit(max(status, bool(totals.failed)))


def _check_export(out: Path) -> None:
    from tongues.exports.saving import PICTURES, kind_of

    if kind_of(out) in PICTURES:
        from tongues.evaluation.figures import is_picture

        check_output(out, "a picture by tongues", is_picture)
    else:
        # Nothing tells our subtitles from a film's own, so none is ever replaced.
        check_output(out, "empty", lambda _: False)
