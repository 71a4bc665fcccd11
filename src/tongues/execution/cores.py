"""Sharing out cores: one task uses them all, many tasks get one each."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import TypeVar

from tongues.errors import UsageError
from tongues.progress import tracked

T = TypeVar("T")
R = TypeVar("R")

# Enough queued work that one long file does not leave the other cores idle at once.
TASKS_AHEAD_PER_CORE = 16

_allowance: ContextVar[int | None] = ContextVar("cores", default=None)


def allowed_cores() -> int:
    """How many cores the calling task may keep busy."""
    if allowance := _allowance.get():
        return allowance
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_limit(cores: int | None) -> None:
    if cores is not None and cores < 1:
        raise UsageError(f"threads must be at least 1, not {cores}")


@contextmanager
def limited_to(cores: int | None) -> Iterator[None]:
    """Within the block, the calling task uses at most `cores`. None sets no new limit."""
    check_limit(cores)
    token = _allowance.set(min(cores or allowed_cores(), allowed_cores()))
    try:
        yield
    finally:
        _allowance.reset(token)


def map_on_cores(
    work: Callable[[T], R], items: Iterable[T], *, cores: int | None = None
) -> Generator[R, None, None]:
    """`map`, in order and with bounded look-ahead. Threads do, since the work frees the GIL."""
    with limited_to(cores):
        workers = allowed_cores()

    def run(item: T, share: int) -> R:
        with limited_to(share):
            return work(item)

    remaining = iter(items)
    first = list(islice(remaining, 2))
    if workers == 1 or len(first) < 2:
        yield from (run(item, workers) for item in chain(first, remaining))
        return

    pool = ThreadPoolExecutor(workers, thread_name_prefix="tongues")
    pending: deque[Future[R]] = deque()
    try:
        for item in chain(first, remaining):
            pending.append(pool.submit(run, item, 1))
            if len(pending) >= workers * TASKS_AHEAD_PER_CORE:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def working_through(
    work: Callable[[T], R], items: Sequence[T], description: str
) -> Iterator[Iterator[R]]:
    """`map_on_cores` with a progress bar. Meanwhile BLAS starts no threads of its own."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), closing(map_on_cores(work, items)) as results:
        yield tracked(results, description, len(items))


def gathered(work: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    with working_through(work, items, description) as results:
        return list(results)
