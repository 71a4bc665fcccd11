"""Worker processes, for work that may crash, hang or hold the GIL."""

import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

from tongues.errors import WorkerError
from tongues.execution.allowance import allowed_cores
from tongues.execution.child import Request, remembering
from tongues.execution.job import Job

T = TypeVar("T")
R = TypeVar("R")

# Threads share one copy of the networks, but more than this would queue for the GIL.
TASKS_A_PROCESS = 4
PATIENCE_SECONDS = 30.0
_POLL_SECONDS = 0.2
_START = "import sys; sys.path[:] = sys.argv[3:]; from tongues.execution.child import main; "
_START += "main(int(sys.argv[1]), float(sys.argv[2]))"


class _Died(Exception):
    pass


class _Process:
    def __init__(self, tasks: int, patience: float) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, str(tasks), str(patience), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            # Ctrl-C is the parent's to handle.
            start_new_session=True,
        )
        self.is_alive, self.load = True, 0
        self._waiting: dict[int, Future[Any]] = {}
        self._known: dict[str, None] = {}
        self._numbers, self._sending = count(), threading.Lock()
        threading.Thread(target=self._receive, daemon=True).start()

    def run(self, job: Job[T, R], item: T, unwanted: threading.Event | None) -> R:
        future: Future[R] = Future()
        with self._sending:
            if not self.is_alive:
                raise _Died
            self._waiting[number := next(self._numbers)] = future
            packed = None if job.key in self._known else job.packed
            self._known = remembering(self._known, job.key, None) if packed else self._known
            self._send(Request(number, job.key, packed, item, allowed_cores()))
        while unwanted and not future.done():
            if unwanted.is_set():
                with self._sending:
                    self._send(Request(number))
            with suppress(TimeoutError):
                future.exception(_POLL_SECONDS)
        return future.result()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _send(self, request: Request) -> None:
        assert self._process.stdin
        # If the process has died, the receiving thread says so.
        with suppress(OSError, ValueError):
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _receive(self) -> None:
        assert self._process.stdout
        assert self._process.stdin
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as replies:
            while True:
                number, result = pickle.load(replies)
                future = self._waiting.pop(number)
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
        self.close()
        with self._sending:
            self.is_alive = False
            for future in self._waiting.values():
                future.set_exception(_Died())
            with suppress(OSError):
                self._process.stdin.close()


class Workers:
    """Processes start as callers need them, and each takes `tasks` at once."""

    def __init__(self, tasks: int = TASKS_A_PROCESS, patience: float | None = None) -> None:
        self._tasks, self._patience = tasks, patience or PATIENCE_SECONDS
        self._processes: list[_Process] = []
        self._choosing, self._retrying = threading.Lock(), threading.Lock()
        self._is_closed = False

    def run(self, job: Job[T, R], item: T, unwanted: threading.Event | None = None) -> R:
        """Raises WorkerError if the item crashes or hangs its process, or once it is `unwanted`."""
        with suppress(_Died):
            return self._attempt(job, item, unwanted, alone=False)
        # Any item in that process may have ended it. Alone, each shows whether it did.
        with self._retrying:
            try:
                return self._attempt(job, item, unwanted, alone=True)
            except _Died:
                raise WorkerError("it crashed the process that was reading it") from None

    def close(self) -> None:
        with self._choosing:
            self._is_closed = True
            for process in self._processes:
                process.close()

    def _attempt(
        self, job: Job[T, R], item: T, unwanted: threading.Event | None, *, alone: bool
    ) -> R:
        load = self._tasks if alone else 1
        with self._choosing:
            if self._is_closed:
                raise WorkerError("the work was stopped")
            self._processes = [process for process in self._processes if process.is_alive]
            process = next((p for p in self._processes if p.load + load <= self._tasks), None)
            if process is None:
                self._processes.append(process := _Process(self._tasks, self._patience))
            process.load += load
        try:
            return process.run(job, item, unwanted)
        finally:
            with self._choosing:
                process.load -= load
