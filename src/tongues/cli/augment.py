"""`tongues augment`"""

from pathlib import Path
from typing import Annotated

import typer

import tongues
from tongues.cli import options


def augment(
    corpus: options.Corpora,
    noise: Annotated[
        list[str], typer.Option(metavar="NOISE", help=f"{options.NOISE_HELP} A copy for each.")
    ],
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FOLDER", help="A new or empty folder.")
    ],
    seed: options.Seed = 0,
    threads: options.Threads = None,
) -> None:
    """Write noisy copies of a corpus, and their manifest."""
    print(f"Wrote {tongues.augment(corpus, out, noise=noise, seed=seed, threads=threads)}")
