"""What a model was trained on, and how."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Provenance:
    version: str
    """Of tongues."""
    corpora: tuple[str, ...]
    """With those of the model that it extends. Paths are cut short, since models are shared."""
    options: tuple[str, ...] = ()
    """Those that were given, as `NAME=VALUE`."""
