"""Running work on a Dask cluster. Each of its workers hands the items to a process of ours."""

import logging
import pickle
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from tongues.errors import ClusterError, TonguesError, WorkerError
from tongues.execution.threads import limit_threads
from tongues.execution.workers import Workers
from tongues.extras import extra

_AHEAD_PER_THREAD = 12
_BATCH_SECONDS = 0.6
_LARGEST_BATCH = 16
_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2.0

log = logging.getLogger("tongues")


class Cluster:
    def __init__(self, address: str, workers: Workers[Any, Any]) -> None:
        distributed = extra("distributed", "cluster", "a cluster needs Dask")
        self._address, self.killed = address, distributed.KilledWorker
        packed = pickle.dumps(workers)
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, RuntimeError) as error:
            raise ClusterError(f"no Dask scheduler answers at {address}: {error}") from error
        self._threads, self._counted, self.item_seconds = 0, -_RECOUNT_SECONDS, _BATCH_SECONDS
        if not self._client.nthreads():
            log.warning("Waiting for workers to join %s.", address)
        # As a task's result, and not scattered, it survives the loss of any worker. Each keeps a
        # copy, with its processes, until the client closes.
        self._workers = self._client.submit(pickle.loads, packed, pure=False)

    def batches(self, items: Iterable[Any]) -> Iterator[list[Any]]:
        """Quick items go several to a task, since each task costs the scheduler some time."""
        remaining = iter(items)
        while batch := list(
            islice(remaining, max(1, min(_LARGEST_BATCH, int(_BATCH_SECONDS / self.item_seconds))))
        ):
            yield batch

    def submit(self, items: list[Any]) -> _Batch:
        # Dask would look through a plain list for tasks and keys of its own.
        with self.errors():
            future = self._client.submit(_run, self._workers, pickle.dumps(items), pure=False)
        return _Batch(self, future, items)

    def ahead(self) -> int:
        """Workers come and go."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            with self.errors():
                self._threads = sum(self._client.nthreads().values())
            self._counted = time.monotonic()
        return _AHEAD_PER_THREAD * max(1, self._threads)

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, CancelledError, RuntimeError) as error:
            raise ClusterError(f"the cluster at {self._address} failed: {error}") from error
        except ImportError as error:
            raise ClusterError(
                f"install this version of tongues on every worker: {error}"
            ) from error


@dataclass(frozen=True)
class _Batch:
    cluster: Cluster
    future: Any
    items: list[Any]

    def done(self) -> bool:
        return bool(self.future.done())

    def result(self) -> Iterator[tuple[Any, Any]]:
        """Each item with its result, or its WorkerError."""
        with self.cluster.errors():
            try:
                results, seconds = pickle.loads(self.future.result())
                self.cluster.item_seconds += (seconds - self.cluster.item_seconds) / 4
            except self.cluster.killed:
                results = [WorkerError("the workers that took it were lost")] * len(self.items)
        for item, result in zip(self.items, results, strict=True):
            if isinstance(result, TonguesError) and not isinstance(result, WorkerError):
                raise result
            yield item, result


def _run(workers: Workers[Any, Any], items: bytes) -> bytes:
    began, results = time.perf_counter(), []
    with limit_threads(1):
        for item in pickle.loads(items):
            try:
                results.append(workers.run(item))
            except TonguesError as error:
                results.append(error)
    return pickle.dumps((results, (time.perf_counter() - began) / len(results)))
