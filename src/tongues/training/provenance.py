"""Recording what a model was trained on, without the folders and credentials that lead to it."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tongues import __version__
from tongues.corpus.clip import Clip
from tongues.models.model import Model
from tongues.models.provenance import Provenance
from tongues.storage.files import PathLike
from tongues.storage.locations import Url, locate

# They change nothing in the model, and an address is private.
_UNRECORDED = ("threads", "scheduler")
_NOISE_SOURCE = re.compile(r"(babble=|recorded=)(.+?)(?=@[-\d.]+ ?(dB|dBFS)? *(\+|$))", re.I)


def provenance(
    sources: Sequence[PathLike | Clip], options: Mapping[str, Any], base: Model | None
) -> Provenance:
    earlier = (
        () if not base else base.provenance.corpora if base.provenance else ("an older model",)
    )
    names = ("clips given in Python" if isinstance(s, Clip) else _short(s) for s in sources)
    given = {name: value for name, value in options.items() if name not in _UNRECORDED}
    return Provenance(__version__, (*earlier, *dict.fromkeys(names)), tuple(_assignments(given)))


def _short(source: PathLike) -> str:
    """Its name. A file's folder is kept, for `train.csv` says little, unless it is the home."""
    path = locate(source)
    if isinstance(path, Url):
        return Url(path.rstrip("/")).name.rpartition("@")[2]
    is_telling = os.path.isfile(path) and os.path.abspath(path.parent) != os.path.expanduser("~")
    name = Path(path.parent.name if is_telling else "", path.name).as_posix()
    # A name that is not Unicode cannot be stored in JSON.
    return name.encode(errors="replace").decode()


def _assignments(options: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in options.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{name}.")
        elif name == "extend" and isinstance(value, str | os.PathLike):
            yield f"extend={_short(value)}"
        elif value is not None and not isinstance(value, Model):
            items = map(str, value if isinstance(value, list | tuple) else [value])
            yield f"{prefix}{name}={','.join(map(_without_paths, items))}"


def _without_paths(text: str) -> str:
    """Noise may name its recordings."""
    return _NOISE_SOURCE.sub(lambda found: found[1] + _short(found[2]), text)
