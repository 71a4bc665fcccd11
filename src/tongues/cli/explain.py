"""`tongues explain`"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import tongues
from tongues.cli import options
from tongues.cli.output import check_output, confidence, percent, print_json, print_table, printable

if TYPE_CHECKING:
    from tongues.explanation.recording import Explanation
    from tongues.explanation.sounds import SoundReport
    from tongues.explanation.tokens import TokenReport


def explain(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="One recording, or corpora.")
    ],
    model: options.Model = "balanced",
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE.png", help="Draw it, as PNG or SVG.")
    ] = None,
    examples: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="For a corpus: write audio of the sounds named."),
    ] = None,
    labels: Annotated[
        bool,
        typer.Option(
            "--labels", help="Take units from the TextGrid or Audacity file beside each recording."
        ),
    ] = False,
    tier: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which tier of the TextGrids.")
    ] = None,
    sound: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a corpus: whose confusions to show.")
    ] = None,
    transcriber: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a corpus: whose tokens to compare.")
    ] = None,
    start: Annotated[
        float, typer.Option(metavar="SECONDS", help="For a recording: where to begin.")
    ] = 0,
    end: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For a recording: where to stop.")
    ] = None,
    as_json: options.Json = False,
    threads: options.Threads = None,
) -> None:
    """Show the evidence along a recording, or the sounds that mark each language in a corpus."""
    from tongues.corpus.formats import is_listing
    from tongues.execution.threads import limit_threads
    from tongues.explanation.examples import check_folder
    from tongues.explanation.sounds import SoundReport
    from tongues.explanation.tokens import TokenReport

    if examples:
        check_folder(examples)
    if out:
        from tongues.evaluation.figures import is_picture, picture_kind

        picture_kind(out)
        check_output(out, "a picture by tongues", is_picture)
    is_corpus = all(path.is_dir() or is_listing(path) for path in paths)
    for_corpora = sound or transcriber or examples or len(paths) > 1
    if (start or end is not None) if is_corpus else for_corpora:
        raise tongues.UsageError(
            "give one recording, perhaps with --start and --end, "
            "or corpora, perhaps with --sound, --transcriber or --examples"
        )

    result: Explanation | SoundReport | TokenReport
    if is_corpus:
        with limit_threads(threads):
            result = tongues.explain_corpus(
                model, paths, sound=sound, labels=labels, tier=tier, transcriber=transcriber
            )
        if examples:
            result.save_examples(examples)
    else:
        with limit_threads(threads):
            result = tongues.explain(
                model, paths[0], start=start, end=end, labels=labels, tier=tier
            )
    # Files come first, since a pipe into `head` ends the run at the table.
    if out:
        result.draw(out)
    if as_json:
        print_json(result.to_dict())
    elif isinstance(result, TokenReport):
        _print_tokens(result)
    elif isinstance(result, SoundReport):
        _print_sounds(result)
    else:
        _print_units(result)
    if is_corpus and not (as_json or examples):
        print("\nTo hear these sounds, add --examples FOLDER.")


def _print_units(explained: Explanation) -> None:
    rows = [
        {
            "Start": f"{u.start:.2f}",
            "End": f"{u.end:.2f}",
            "Sound": u.sound or "",
            "Vote": u.language,
            "Lead": f"{u.lead:.2f}",
        }
        for u in explained.units
    ]
    if rows:
        print_table(rows, numbers=("Start", "End", "Lead"))
        votes = ", ".join(f"{label} {count}" for label, count in explained.votes.items())
        print(printable(f"Votes of the {explained.unit_kind}: {votes}"))
        print(printable(f"Model: {explained.model}. Leads are raw {explained.system} scores."))
    for name, text in explained.transcripts.items():
        print(printable(f"Transcript ({name}): {text}"))
    answer = explained.answer
    named = f"{answer.name}, {confidence(answer.confidence)}" if answer.name else answer.status
    print(printable(f"Answer: {named}"))


def _print_sounds(report: SoundReport) -> None:
    title = "Sounds that contribute most"
    print(printable(f"Model: {report.model}. The units are {report.unit_kind}."), end="\n\n")
    print_table(
        [
            {
                "Language": label,
                title: " ".join(one.name for one in own),
                "Where to hear the first": own[0].example if own else "",
            }
            for label, own in report.sounds.items()
        ]
    )
    _print_matrix(f"Sound {report.sound} in", report.confusion, str, heading="votes ")
    print(
        f"\n{percent(report.unit_accuracy)} of {report.units} units vote rightly.\n"
        f"Of {report.clips} clips, all units' votes get {percent(report.vote_accuracy)} right, "
        f"and key sounds alone {percent(report.key_sound_accuracy)}."
    )


def _print_tokens(report: TokenReport) -> None:
    counts = f"{report.tokens} tokens from {report.transcriber}, in {report.clips} clips"
    print(printable(f"Model: {report.model}. {counts}."), end="\n\n")
    print_table(
        [
            {
                "Language": language,
                "Most distinctive": " ".join(tokens),
                "and pairs": ", ".join(report.distinctive_pairs[language]),
            }
            for language, tokens in report.distinctive.items()
        ]
    )
    lowest = list(report.entropies.items())[:12]
    print(printable("Lowest entropy, in bits: " + ", ".join(f"{t} {e:.2f}" for t, e in lowest)))
    _print_matrix("Tokens by entropy", report.pair_entropies, percent)
    for aspect in next(iter(report.articulation.values()), ()):
        table = {label: _shares(own[aspect]) for label, own in report.articulation.items()}
        _print_matrix(f"By {aspect}", table, percent)


def _shares(counts: Mapping[str, int]) -> dict[str, float]:
    return {kind: count / (sum(counts.values()) or 1) for kind, count in counts.items()}


def _print_matrix(
    title: str,
    table: Mapping[str, Mapping[str, float]],
    cell: Callable[[float], str],
    heading: str = "",
) -> None:
    rows = [
        {title: name} | {heading + column: cell(value) for column, value in row.items()}
        for name, row in table.items()
    ]
    print()
    print_table(rows, numbers=list(rows[0])[1:])
