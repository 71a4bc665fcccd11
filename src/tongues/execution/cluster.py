"""Running work on a Dask cluster. Each of its workers hands tasks to a process of ours."""

import logging
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

from tongues.errors import ClusterError, TonguesError, WorkerError
from tongues.execution.allowance import limited_to
from tongues.execution.cores import in_order
from tongues.execution.job import Job
from tongues.execution.workers import Workers
from tongues.extras import extra

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_THREAD = 12
_TASK_SECONDS = 0.6
_MOST_ITEMS = 16
_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2.0

log = logging.getLogger("tongues")

# On a Dask worker. They outlive tasks, so a model is loaded once.
_workers = Workers()


class Cluster:
    def __init__(self, address: str) -> None:
        distributed = extra("distributed", "cluster", "a cluster needs Dask")
        self._address, self._killed = address, distributed.KilledWorker
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise ClusterError(f"no Dask scheduler answers at {address}: {error}") from error
        self._threads, self._counted = 0, -_RECOUNT_SECONDS
        if not self._client.nthreads():
            log.warning("Waiting for workers to join %s.", address)

    def map(
        self, work: Callable[[T], R], items: Iterable[T]
    ) -> Generator[R | WorkerError, None, None]:
        # As a task's result, and not scattered, the job survives the loss of any worker.
        job = self._client.submit(Job, Job.of(work).packed, pure=False)

        remaining, pace = iter(items), _TASK_SECONDS

        def submit(some: list[T]) -> _Task:
            future = self._client.submit(_run, job, _Sealed(some), pure=False)
            return _Task(future, len(some), self._killed)

        def next_items() -> list[T]:
            """Quick items go several to a task, since each task costs the scheduler some time."""
            return list(islice(remaining, max(1, min(_MOST_ITEMS, int(_TASK_SECONDS / pace)))))

        try:
            for results, seconds in in_order(submit, iter(next_items, []), self._ahead):
                pace += (seconds / len(results) - pace) / 4
                for result in results:
                    if isinstance(result, TonguesError) and not isinstance(result, WorkerError):
                        raise result
                    yield result
        except TonguesError:
            raise
        except (OSError, CancelledError, RuntimeError) as error:
            raise ClusterError(f"the cluster at {self._address} failed: {error}") from error
        except ImportError as error:
            raise ClusterError(
                f"install this version of tongues on every worker: {error}"
            ) from error

    def close(self) -> None:
        self._client.close()

    def _ahead(self) -> int:
        """Workers come and go."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return _AHEAD_PER_THREAD * max(1, self._threads)


class _Sealed:
    """Dask would look through a plain list for tasks and keys of its own."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


@dataclass(frozen=True)
class _Task:
    future: Any
    count: int
    killed: type[Exception]

    def done(self) -> bool:
        return bool(self.future.done())

    def result(self) -> tuple[list[Any], float]:
        """Each item's result or error, and the seconds that they took."""
        try:
            sealed, seconds = self.future.result()
        except self.killed:
            return [WorkerError("the workers that took it were lost")] * self.count, _TASK_SECONDS
        return sealed.items, seconds


def _run(job: Job[Any, Any], sealed: _Sealed) -> tuple[_Sealed, float]:
    began, results = time.perf_counter(), []
    with limited_to(1):
        for item in sealed.items:
            try:
                results.append(_workers.run(job, item))
            except TonguesError as error:
                results.append(error)
    return _Sealed(results), time.perf_counter() - began
