"""`tongues train`"""

from pathlib import Path
from typing import Annotated

import typer

from tongues.cli import options
from tongues.cli.model_card import class_count, print_results
from tongues.cli.output import check_output, printable


def train(
    corpus: options.Corpora,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE.tongues", help="Where to save it.")
    ],
    system: Annotated[
        str | None,
        typer.Option(
            metavar="S", help="whisper (the default), gmm, vq, pca-lda, prlm, transcript or fusion."
        ),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(metavar="P", help="paper: start from the settings of its paper.")
    ] = None,
    languages: Annotated[
        list[str] | None,
        typer.Option("--languages", "-l", metavar="LIST", help="Train on these only."),
    ] = None,
    extend: Annotated[
        str | None, typer.Option(metavar="M", help="Add the corpus's languages to this model's.")
    ] = None,
    noise: Annotated[
        list[str] | None,
        typer.Option(metavar="NOISE", help=f"Also train in it: {options.NOISE_HELP}"),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="Held-out folds. [default: 5]")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="For folds and noise. [default: 0]")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Set an option of the system."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="Read options from a file. Flags win.")
    ] = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a model on labelled audio, and print how it did on held-out clips."""
    from tongues.models.file import is_model_file
    from tongues.training.options import read_toml, with_assignments
    from tongues.training.train import fit_model

    check_output(out, "a tongues model", is_model_file)
    flags: dict[str, object] = {"system": system, "preset": preset, "extend": extend}
    flags |= {"languages": languages, "noise": noise, "folds": folds, "seed": seed}
    flags |= {"threads": threads, "scheduler": scheduler}
    chosen = read_toml(config) if config else {}
    chosen |= {name: value for name, value in flags.items() if value is not None}
    model, _ = fit_model(corpus, with_assignments(chosen, assignments or ()))
    model.save(out)
    print(printable(f"Saved {out}: {class_count(model)}."))
    print_results(model)
