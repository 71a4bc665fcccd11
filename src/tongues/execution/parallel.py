"""The one map: on this process's threads, in worker processes, or on a cluster."""

import logging
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any

from tongues.errors import NotPortable, WorkerError
from tongues.execution.progress import tracked
from tongues.execution.threads import ThreadLimit, ThreadPool
from tongues.execution.workers import Workers

# Enough queued work that one long item does not leave the other threads idle at once.
AHEAD_PER_THREAD = 16
# So that the others go on while one file hangs. A waiting item is only a file's name.
_ISOLATED_AHEAD_PER_THREAD = 256

log = logging.getLogger("tongues")

_scheduler: ContextVar[str | None] = ContextVar("scheduler", default=None)


def parallel_map[T, R](
    work: Callable[[T], R],
    items: Iterable[T],
    *,
    threads: int | None = None,
    ahead_per_thread: int = AHEAD_PER_THREAD,
    isolate: Callable[[T], bool] | None = None,
    scheduler: str | None = None,
    on_failure: Callable[[T, WorkerError], R] | None = None,
) -> Generator[R]:
    """`map`, in order and with bounded look-ahead. Closing it cancels what still runs.

    A single item gets the whole thread limit, and many get a thread each.

    Args:
        ahead_per_thread: How many items are taken before their results are asked for.
        isolate: Says which items go to worker processes.
        scheduler: The address of a Dask scheduler, whose workers then take every item.
        on_failure: Gives the result of an item that crashed, hung or broke its worker.
    """
    limit, remaining = ThreadLimit.at_most(threads), iter(items)
    workers = Workers(work)

    def failed(item: T, error: WorkerError) -> R:
        if on_failure is None:
            raise type(error)(f"{item}: {error}") from error
        return on_failure(item, error)

    def run(item: T) -> R:
        if isolate and isolate(item):
            try:
                return workers.run(item)
            except NotPortable as error:
                log.info("Working on %s in this process: %s", item, error)
            except WorkerError as error:
                return failed(item, error)
        return work(item)

    if scheduler:
        from tongues.execution.cluster import Cluster

        with closing(Cluster(scheduler, workers)) as cluster:
            for batch in _in_order(cluster.submit, cluster.batches(items), cluster.ahead):
                yield from (failed(i, r) if isinstance(r, WorkerError) else r for i, r in batch)
        return
    first = list(islice(remaining, 2))
    if limit.threads == 1 or len(first) < 2:
        with closing(workers):
            for item in chain(first, remaining):
                with limit.applied():
                    result = run(item)
                yield result
        return
    ahead = limit.threads * (_ISOLATED_AHEAD_PER_THREAD if isolate else ahead_per_thread)
    with closing(ThreadPool(run, limit, on_stop=workers.close)) as pool:
        yield from _in_order(pool.submit, chain(first, remaining), lambda: ahead)


def map_with_progress[T, R](
    work: Callable[[T], R], items: Sequence[T], description: str
) -> Generator[R]:
    """A pass over a corpus, on the cluster if there is one. BLAS starts no threads meanwhile."""
    from threadpoolctl import threadpool_limits

    results = parallel_map(work, items, scheduler=_scheduler.get())
    with threadpool_limits(1), closing(results):
        yield from tracked(results, description, len(items))


@contextmanager
def scheduled_by(scheduler: str | None) -> Iterator[None]:
    """Within the block, passes over a corpus use the cluster of that Dask scheduler, if given."""
    token = _scheduler.set(scheduler)
    try:
        yield
    finally:
        _scheduler.reset(token)


def on_cluster() -> bool:
    return _scheduler.get() is not None


def _in_order[T](
    submit: Callable[[T], Any], items: Iterable[T], ahead: Callable[[], int]
) -> Iterator[Any]:
    """Each future's result as soon as those before it are in, with at most `ahead()` in flight."""
    pending: deque[Any] = deque()
    remaining = iter(items)
    while True:
        try:
            item = next(remaining)
        except StopIteration:
            break
        except Exception:
            # What was begun before the items failed is not lost.
            yield from (future.result() for future in pending)
            raise
        pending.append(submit(item))
        while pending and (pending[0].done() or len(pending) >= ahead()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
