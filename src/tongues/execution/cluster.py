"""Running work on a Dask cluster. Each of its workers hands tasks to a process of ours."""

import logging
import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from tongues.errors import ClusterError, TonguesError, WorkerError
from tongues.execution.allowance import limited_to
from tongues.execution.cores import in_order
from tongues.execution.job import Job
from tongues.execution.workers import Workers
from tongues.extras import extra

T = TypeVar("T")
R = TypeVar("R")

_AHEAD_PER_THREAD = 32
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

        def submit(item: T) -> _Task[R]:
            return _Task(self._client.submit(_run, job, _Sealed(item), pure=False), self._killed)

        try:
            yield from in_order(submit, items, self._ahead)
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
    """Dask would look through a plain item for tasks and keys of its own."""

    def __init__(self, item: Any) -> None:
        self.item = item


@dataclass(frozen=True)
class _Task(Generic[R]):
    future: Any
    killed: type[Exception]

    def done(self) -> bool:
        return bool(self.future.done())

    def result(self) -> R | WorkerError:
        try:
            result = self.future.result().item
        except self.killed:
            return WorkerError("the workers that took it were lost")
        if isinstance(result, TonguesError) and not isinstance(result, WorkerError):
            raise result
        return result  # type: ignore[no-any-return]


def _run(job: Job[Any, Any], sealed: _Sealed) -> _Sealed:
    try:
        with limited_to(1):
            return _Sealed(_workers.run(job, sealed.item))
    except TonguesError as error:
        return _Sealed(error)
