"""Worker processes, for work that may crash, hang or hold the GIL.

A process runs several items at once, on threads that share one copy of the networks. The pools of
loky and pebble run one, which takes two to three times the memory.
"""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from itertools import count
from typing import IO, Any, cast

from tongues.errors import NotPortable, UnexpectedError, WorkerError
from tongues.execution.threads import thread_limit

# More threads than this would queue for the GIL.
TASKS_A_PROCESS = 4
TIMEOUT_SECONDS = 30.0
_POLL_SECONDS = 0.2
# Not multiprocessing's start, which would run the user's script again.
_START = "import sys; sys.path[:] = sys.argv[2:]; from tongues.execution.child import main; "
_START += "main(sys.argv[1])"


class _Died(Exception):
    pass


class _Process:
    def __init__(self, module: str = "tongues") -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, module, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            # Ctrl-C is the parent's to handle.
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._waiting: dict[int, Future[bytes]] = {}
        self._numbers, self._sending = count(), threading.RLock()
        self.load = 0
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        """To the child of a fork it is not, since that cannot wait for it."""
        return self._process.poll() is None and not self._requests.closed

    def run(self, item: bytes, cancelled: threading.Event | None) -> bytes:
        future: Future[bytes] = Future()
        with self._sending:
            if self._requests.closed:
                raise _Died
            self._waiting[number := next(self._numbers)] = future
            self.send(number, item, thread_limit())
        while cancelled and wait([future], _POLL_SECONDS).not_done:
            if cancelled.is_set():
                self.send(number)
        return future.result()

    def send(self, *message: object) -> None:
        # If the process has died, the receiving thread says so.
        with self._sending, suppress(OSError, ValueError):
            pickle.dump(message, self._requests)
            self._requests.flush()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _receive(self) -> None:
        replies = cast(IO[bytes], self._process.stdout)
        with suppress(EOFError, pickle.UnpicklingError), replies:
            while True:
                number, reply = pickle.load(replies)
                self._waiting.pop(number).set_result(reply)
        self.close()
        with self._sending, suppress(OSError), self._requests:
            for future in self._waiting.values():
                future.set_exception(_Died())


_started_early: list[_Process] = []


def start_worker_early(module: str) -> None:
    """Have a worker import `module` while this process does, so that it delays no first answer."""
    _started_early.append(process := _Process(module))
    atexit.register(process.close)


class Workers[T, R]:
    """Processes that run one function. They start when needed, and end with this object."""

    def __init__(self, work: Callable[[T], R], tasks: int = TASKS_A_PROCESS) -> None:
        self._work, self._tasks = work, tasks
        self._processes: list[_Process] = []
        self._choosing, self._retrying = threading.RLock(), threading.Lock()
        self._close_once = weakref.finalize(self, _close_all, self._processes, self._choosing)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has processes of its own, and only they unpack the work."""
        return Workers, (None, self._tasks), {"_packed": self._packed}

    @cached_property
    def _packed(self) -> bytes:
        import cloudpickle

        try:
            return cast(bytes, cloudpickle.dumps(self._work))
        except Exception as error:  # An object may refuse with any error.
            raise NotPortable(f"the work cannot be sent to another process: {error}") from error

    def run(self, item: T, cancelled: threading.Event | None = None) -> R:
        """Raises WorkerError if the item crashes or hangs its process, or is `cancelled`."""
        packed = pickle.dumps(item)
        try:
            reply = self._attempt(packed, cancelled, load=1)
        except _Died:
            # Any item in that process may have ended it. Alone, each shows whether it did.
            with self._retrying:
                try:
                    reply = self._attempt(packed, cancelled, load=self._tasks)
                except _Died:
                    raise WorkerError("it crashed the process that was reading it") from None
        try:
            result: R = pickle.loads(reply)
        except Exception as error:
            raise UnexpectedError.of(error) from error
        if isinstance(result, Exception):
            raise result
        return result

    def close(self) -> None:
        self._close_once()

    def _attempt(self, item: bytes, cancelled: threading.Event | None, load: int) -> bytes:
        with self._choosing:
            if not self._close_once.alive:
                raise WorkerError("the work was stopped")
            self._processes[:] = [one for one in self._processes if one.is_alive]
            process = next((p for p in self._processes if p.load + load <= self._tasks), None)
            if process is None:
                setup = self._packed, self._tasks, TIMEOUT_SECONDS
                self._processes.append(process := (_started_early or [_Process()]).pop())
                process.send(*setup)
            process.load += load
        try:
            return process.run(item, cancelled)
        finally:
            with self._choosing:
                process.load -= load


def _close_all(processes: list[_Process], choosing: AbstractContextManager[Any]) -> None:
    with choosing:
        for process in processes:
            process.close()
