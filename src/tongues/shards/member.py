"""Where a recording is in its shard."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, BinaryIO, Self, cast

from tongues.storage.locations import Location

_OPEN_SHARDS = 4


@dataclass(frozen=True)
class Member(ABC):
    """It is no `os.PathLike`, so its name cannot be taken for a path."""

    shard: Location
    version: str
    """The shard's, when it was listed."""
    number: int
    """Its place in the shard. Names may repeat."""
    name: str

    def __str__(self) -> str:
        return f"{self.shard}/{self.name.removeprefix('./')}"

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def absolute(self) -> Self:
        return replace(self, shard=self.shard.absolute())

    @abstractmethod
    def open(self, mode: str) -> BinaryIO:
        """A seekable file. All its errors are OSErrors."""

    def _reader[R](self, kind: Callable[[Location], R]) -> R:
        """The process's own, which stays open so that the next member is near at hand."""
        slot = _slot(os.getpid(), kind, self.shard.absolute(), self.version)
        with slot.lock:
            slot.reader = slot.reader or kind(self.shard)
            return cast(R, slot.reader)


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.reader: Any = None


@lru_cache(maxsize=_OPEN_SHARDS)
def _slot(*_: object) -> _Slot:
    return _Slot()


@dataclass(frozen=True)
class Packed:
    """An entry of a tar or a zip, as a listing meets it."""

    member: Member
    header: Any
    """The `TarInfo` or `ZipInfo`."""
    size: int
    open: Callable[[], BinaryIO]
    """Through the listing's own reader, which is at that place already."""
