"""Whether a task is inside a decoder, and since when, so that a hang can be told from long work."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class Cancelled(BaseException):
    pass


@dataclass
class Watch:
    entered: float = math.inf
    """On the monotonic clock."""
    is_cancelled: bool = False
    """Set when nobody awaits the result any more. The task then stops at its next decoding."""

    def check(self) -> None:
        if self.is_cancelled:
            raise Cancelled


current: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watched() -> Iterator[None]:
    watch = current.get() or Watch()
    watch.check()
    is_outermost, watch.entered = watch.entered == math.inf, time.monotonic()
    try:
        yield
    finally:
        if is_outermost:
            watch.entered = math.inf


def note_progress() -> None:
    """A decoder that gets further into a large or distant file is slow, but has not hung."""
    if (watch := current.get()) and watch.entered < math.inf:
        watch.entered = time.monotonic()


def each_watched[T](items: Iterable[T]) -> Iterator[T]:
    remaining = iter(items)
    while True:
        with watched():
            try:
                item = next(remaining)
            except StopIteration:
                return
        yield item
