"""Sharing out cores: one task uses them all, many tasks get one each."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from typing import Protocol, TypeVar

from tongues.execution.allowance import allowed_cores, limited_to

T = TypeVar("T")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

# Enough queued work that one long file does not leave the other cores idle at once.
TASKS_AHEAD_PER_CORE = 16


class Pending(Protocol[R_co]):
    def done(self) -> bool: ...
    def result(self) -> R_co: ...


def in_order(
    submit: Callable[[T], Pending[R]], items: Iterable[T], ahead: Callable[[], int]
) -> Iterator[R]:
    """Each result as soon as those before it are in, with at most `ahead()` tasks in flight."""
    pending: deque[Pending[R]] = deque()
    remaining = iter(items)
    while True:
        try:
            item = next(remaining)
        except StopIteration:
            break
        except Exception:
            # What was begun before the items failed is not lost.
            yield from (task.result() for task in pending)
            raise
        pending.append(submit(item))
        while pending and (pending[0].done() or len(pending) >= ahead()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def map_on_cores(
    work: Callable[[T], R],
    items: Iterable[T],
    *,
    cores: int | None = None,
    ahead_per_core: int = TASKS_AHEAD_PER_CORE,
    on_stop: Callable[[], None] = lambda: None,
) -> Generator[R, None, None]:
    """`map`, in order and with bounded look-ahead. Threads do, since the work frees the GIL.

    `on_stop` is called at the end, before the tasks that still run are waited for.
    """
    with limited_to(cores):
        workers = allowed_cores()

    def run(item: T, share: int) -> R:
        with limited_to(share):
            return work(item)

    remaining, pool = iter(items), ThreadPoolExecutor(workers, thread_name_prefix="tongues")
    try:
        first = list(islice(remaining, 2))
        if workers == 1 or len(first) < 2:
            yield from (run(item, workers) for item in chain(first, remaining))
        else:
            yield from in_order(
                lambda item: pool.submit(run, item, 1),
                chain(first, remaining),
                lambda: workers * ahead_per_core,
            )
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        on_stop()
        pool.shutdown()
