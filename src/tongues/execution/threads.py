"""How many threads a job may keep busy, and a pool that keeps to that limit."""

import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from queue import SimpleQueue

from tongues.errors import UsageError
from tongues.execution import watch

# A cancelled task stops at its next read. One that hangs there is left behind.
_STOP_SECONDS = 5.0

_current: ContextVar[ThreadLimit | None] = ContextVar("thread limit", default=None)


class ThreadLimit:
    """All pools under one limit share it with the thread that feeds them."""

    def __init__(self, threads: int) -> None:
        self.threads, self.pools = threads, 0
        self.spare = threading.Semaphore(threads - 1)

    @classmethod
    def at_most(cls, threads: int | None) -> ThreadLimit:
        """The limit in force, or a lower one. At first it is the CPUs that the process may use."""
        check_threads(threads)
        if (outer := _current.get()) is None:
            from loky import cpu_count

            outer = cls(cpu_count())
        return cls(threads) if threads and threads < outer.threads else outer

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


def thread_limit() -> int:
    """How many threads the caller may use for itself: one, while a pool of its own has the rest."""
    limit = ThreadLimit.at_most(None)
    return 1 if limit.pools else limit.threads


def limit_threads(threads: int | None) -> AbstractContextManager[None]:
    """Within the block, the caller uses at most `threads`. None sets no new limit."""
    return ThreadLimit.at_most(threads).applied()


def check_threads(threads: int | None) -> None:
    if threads is not None and threads < 1:
        raise UsageError(f"threads must be at least 1, not {threads}")


class _Task[R](Future[R]):
    def __init__(self, spare: threading.Semaphore) -> None:
        super().__init__()
        self._spare, self._once = spare, threading.Lock()

    def release(self) -> None:
        """Called when it ends and when it is awaited. The first frees a thread of the limit.

        So a waiting caller lends its thread, and goes on with the one that the task had.
        """
        if self._once.acquire(blocking=False):
            self._spare.release()

    def result(self, timeout: float | None = None) -> R:
        self.release()
        return super().result(timeout)


class ThreadPool[T, R]:
    """Unlike the standard one, it cancels its tasks when it is closed or Python exits."""

    def __init__(
        self, work: Callable[[T], R], limit: ThreadLimit, on_stop: Callable[[], None]
    ) -> None:
        self._work, self._limit, self._watch = work, limit, watch.Watch()
        self._queue: SimpleQueue[tuple[_Task[R], T] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._stop_once = weakref.finalize(self, self._stop, on_stop)
        limit.pools += 1

    def submit(self, item: T) -> Future[R]:
        self._queue.put((task := _Task[R](self._limit.spare), item))
        if len(self._threads) < self._limit.threads:
            (thread := threading.Thread(target=self._serve, name="tongues", daemon=True)).start()
            self._threads.append(thread)
        return task

    def close(self) -> None:
        self._stop_once()

    def _serve(self) -> None:
        watch.current.set(self._watch)
        _current.set(ThreadLimit(1))
        for task, item in iter(self._queue.get, None):
            self._limit.spare.acquire()
            try:
                self._watch.check()
                task.set_result(self._work(item))
            except BaseException as error:
                task.set_exception(error)
            task.release()
        self._queue.put(None)

    def _stop(self, on_stop: Callable[[], None]) -> None:
        self._watch.is_cancelled, deadline = True, time.monotonic() + _STOP_SECONDS
        self._queue.put(None)
        self._limit.pools -= 1
        on_stop()
        # The garbage collector may close a pool from one of its own threads.
        for thread in set(self._threads) - {threading.current_thread()}:
            thread.join(deadline - time.monotonic())
