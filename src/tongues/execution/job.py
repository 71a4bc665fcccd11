"""A function on its way to other processes of ours."""

import hashlib
import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Job(Generic[T, R]):
    """It holds the model, so it is packed once, and sent once to each process."""

    def __init__(self, packed: bytes) -> None:
        self.packed = packed

    @classmethod
    def of(cls, work: Callable[[T], R]) -> "Job[T, R]":
        return cls(pickle.dumps(work))

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()
