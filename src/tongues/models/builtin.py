"""The built-in models, and loading any model by its name or path."""

import os
from dataclasses import replace
from functools import cache
from pathlib import Path

from tongues import __version__
from tongues.errors import UsageError
from tongues.execution.threads import check_threads
from tongues.models.file import read_model_file
from tongues.models.model import Model
from tongues.models.provenance import Provenance
from tongues.storage.files import PathLike

BUILT_IN = {"fast": 1, "balanced": 2, "best": 3}
"""How many stages of the shipped cascade each takes."""
SHIPPED_FILE = Path(__file__).with_name("builtin.tongues")
_CORPORA = ("Common Voice", "FLEURS", "LibriVox", "speechocean762")


def load(model: PathLike | Model = "balanced", *, threads: int | None = None) -> Model:
    """`fast`, `balanced`, `best` or a model file, with all that it needs fetched.

    `threads` is the most cores that it will use.
    """
    check_threads(threads)
    opened = open_model(model)
    opened.prepare()
    return replace(opened, threads=threads) if threads else opened


def open_model(name: PathLike | Model) -> Model:
    """As `load`, but nothing is fetched."""
    if isinstance(name, Model):
        return name
    if isinstance(name, str) and name.lower() in BUILT_IN:
        cascade = _shipped()
        return replace(cascade, stages=cascade.stages[: BUILT_IN[name.lower()]])
    if not os.path.exists(name):
        raise UsageError(f"{name} is neither a model file nor one of {', '.join(BUILT_IN)}")
    return Model(*read_model_file(Path(name)))


def model_name(model: PathLike | Model) -> str:
    """For a report: as the user gave it."""
    return repr(model) if isinstance(model, Model) else os.fspath(model)


@cache
def _shipped() -> Model:
    model = Model(*read_model_file(SHIPPED_FILE))
    # A failure in it is our bug, and not a damaged file of the user's.
    stages = tuple(replace(stage, file=None) for stage in model.stages)
    return replace(model, stages=stages, provenance=Provenance(__version__, _CORPORA))
