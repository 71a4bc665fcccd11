"""Where work runs: on this process's threads, in worker processes, or on a cluster."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

from tongues.errors import WorkerError
from tongues.execution.cores import map_on_cores
from tongues.execution.job import Job
from tongues.execution.workers import Workers
from tongues.progress import tracked

if TYPE_CHECKING:
    from tongues.execution.cluster import Cluster

T = TypeVar("T")
R = TypeVar("R")

# So that the others go on while one file hangs. A waiting item is only a file's name.
_ISOLATED_AHEAD_PER_CORE = 256

_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def scheduled_by(scheduler: str | None) -> Iterator[None]:
    """Within the block, `working_through` uses the cluster of that Dask scheduler, if given."""
    if scheduler is None:
        yield
        return
    from tongues.execution.cluster import Cluster

    with closing(Cluster(scheduler)) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def on_cluster() -> bool:
    return _cluster.get() is not None


def map_isolated(
    work: Callable[[T], R],
    items: Iterable[T],
    *,
    cores: int | None,
    scheduler: str | None,
    stays_here: Callable[[T], bool],
) -> Generator[R | WorkerError, None, None]:
    """`map` in other processes. An item that crashes or hangs one gives a WorkerError."""
    if scheduler is not None:
        from tongues.execution.cluster import Cluster

        with closing(Cluster(scheduler)) as cluster:
            yield from cluster.map(work, items)
        return
    job, workers = Job.of(work), Workers()

    def run(item: T) -> R | WorkerError:
        try:
            return work(item) if stays_here(item) else workers.run(job, item)
        except WorkerError as error:
            return error

    yield from map_on_cores(
        run, items, cores=cores, ahead_per_core=_ISOLATED_AHEAD_PER_CORE, on_stop=workers.close
    )


@contextmanager
def working_through(
    work: Callable[[T], R], items: Sequence[T], description: str
) -> Iterator[Iterator[R]]:
    """The results in order, with a progress bar. Meanwhile BLAS starts no threads of its own."""
    from threadpoolctl import threadpool_limits

    cluster = _cluster.get()
    results = _unfailing(cluster.map(work, items), items) if cluster else map_on_cores(work, items)
    with threadpool_limits(1), closing(results):
        yield tracked(results, description, len(items))


def gathered(work: Callable[[T], R], items: Sequence[T], description: str) -> list[R]:
    with working_through(work, items, description) as results:
        return list(results)


def _unfailing(results: Iterable[R | WorkerError], items: Sequence[T]) -> Generator[R, None, None]:
    for result, item in zip(results, items, strict=True):
        if isinstance(result, WorkerError):
            raise WorkerError(f"{item}: {result}")
        yield result
