"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Corpora = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Manifests, shards, folders of languages, or data sets."),
]
Languages = Annotated[
    list[str] | None,
    Option(
        "--languages",
        "-l",
        metavar="LIST",
        help="The candidates, by code or name, with prior weights if you like: de=3,en,French.",
    ),
]
Paths = Annotated[
    list[str],
    Argument(metavar="PATH...", help="Files, folders, manifests, shards, URLs, or - for a pipe."),
]
Groups = Annotated[
    list[str] | None,
    Option(
        "--group", metavar="A+B", help="Sum close languages into one answer: hi+ur, bcs=bs+hr+sr."
    ),
]
Channels = Annotated[bool, Option("--channels", help="Answer for each channel.")]
Channel = Annotated[
    int | None, Option(min=0, metavar="N", help="Only this channel, from 0, such as the caller's.")
]
Results = Annotated[
    Path | None,
    Option("--out", "-o", metavar="FILE", help="Write results to .jsonl or .csv, or resume them."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the cluster of this Dask scheduler.")
]
Json = Annotated[bool, Option("--json", help="Print JSON, one object a line.")]
Seed = Annotated[int, Option(min=0, help="The seed of all random choices.")]
Threads = Annotated[int | None, Option(min=1, metavar="N", help="Use at most N cores.")]

MODEL_HELP = "fast, balanced, best or a model file."
NOISE_HELP = (
    "white@10, white@-24dBFS, babble@0..15, recorded=FOLDER@5, speed@0.9..1.1 or telephone; "
    "join with +."
)
Model = Annotated[str, Option("--model", "-m", metavar="M", help=MODEL_HELP)]
