"""Where `tongues` keeps its files, and how it writes them."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import platformdirs

from tongues.errors import OutputError

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    return Path(os.environ.get("TONGUES_CACHE") or platformdirs.user_cache_dir("tongues"))


def plain_name(text: str) -> str:
    """A user's word as part of a file's name."""
    return re.sub(r"[^\w+-]+|^[-+]", "_", text)[:50]


@contextmanager
def atomic_file(path: PathLike) -> Iterator[BinaryIO]:
    """A file that appears at `path` whole when the block ends, or not at all."""
    target = Path(path)
    draft = target.parent / f".{secrets.token_hex(8)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                yield file
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"{target}: cannot write it: {error.strerror}") from error


def write_atomically(path: PathLike, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)
