"""Importing what only an extra installs."""

from importlib import import_module
from typing import Any

from tongues.errors import ModelError


def extra(module: str, name: str, need: str) -> Any:
    """The module, or an error that says `need` and how to install the extra `name`."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ModelError(
            f'{need}. To install it, run in the folder of tongues: pip install ".[{name}]"'
        ) from error
