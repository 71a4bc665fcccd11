"""The inside of a worker process. It takes requests on standard input, and ends with its parent."""

import faulthandler
import os
import pickle
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, BinaryIO, NamedTuple, TypeVar

from tongues import watch
from tongues.errors import TonguesError, WorkerError
from tongues.execution.allowance import limited_to
from tongues.watch import Watch

T = TypeVar("T")

_LOOK_SECONDS = 0.25
_REMEMBERED_JOBS = 16


class Request(NamedTuple):
    number: int
    key: str = ""
    """The job's. Without one, the request withdraws the earlier one of that number."""
    packed: bytes | None = None
    item: Any = None
    cores: int = 1


class _Unpacked:
    """At first use, so that a failure reaches the caller as that task's."""

    def __init__(self, packed: bytes) -> None:
        self._packed = packed

    @cached_property
    def work(self) -> Any:
        return pickle.loads(self._packed)


def remembering(jobs: dict[str, T], key: str, job: T) -> dict[str, T]:
    """The latest jobs. Parent and child both keep them so, and thereby agree."""
    return dict([*jobs.items(), (key, job)][-_REMEMBERED_JOBS:])


class _Child:
    def __init__(self, replies: BinaryIO) -> None:
        self._replies, self._writing = replies, threading.Lock()
        self._jobs: dict[str, _Unpacked] = {}
        self._watches: dict[int, Watch] = {}

    def serve(self, requests: BinaryIO, tasks: int) -> None:
        pool = ThreadPoolExecutor(tasks)
        while requests.peek(1):  # type: ignore[attr-defined]
            request = pickle.load(requests)
            if request.packed:
                self._jobs = remembering(self._jobs, request.key, _Unpacked(request.packed))
            if request.key:
                self._watches[request.number] = Watch()
                pool.submit(self._run, self._jobs[request.key], request)
            elif withdrawn := self._watches.get(request.number):
                withdrawn.is_unwanted = True

    def guard(self, patience: float) -> None:
        """End the process when a decoder hangs, since a thread cannot be ended."""
        with open(os.devnull, "w") as nowhere:
            while True:
                # This timer needs no GIL, so it also ends a hang that holds it.
                faulthandler.dump_traceback_later(10 * patience, exit=True, file=nowhere)
                time.sleep(_LOOK_SECONDS)
                for number, one in self._watches.copy().items():
                    if time.monotonic() - one.entered > patience:
                        self._reply(number, WorkerError(f"reading it hung for {patience:g} s"))
                        os._exit(1)

    def _run(self, job: "_Unpacked", request: Request) -> None:
        watch.current.set(self._watches[request.number])
        try:
            with limited_to(request.cores):
                result = job.work(request.item)
        except TonguesError as error:
            result = error
        except (MemoryError, watch.Abandoned) as error:
            is_memory = isinstance(error, MemoryError)
            result = WorkerError("memory ran out on it" if is_memory else "it was withdrawn")
        except Exception as error:
            result = WorkerError(f"it caused an unexpected {type(error).__name__}: {error}")
            result.add_note(traceback.format_exc())
        del self._watches[request.number]
        self._reply(request.number, result)

    def _reply(self, number: int, result: object) -> None:
        with self._writing:
            pickle.dump((number, result), self._replies)
            self._replies.flush()


def main(tasks: int, patience: float) -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Nothing that a library prints or reads may touch the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    child = _Child(replies)
    threading.Thread(target=child.guard, args=(patience,), daemon=True).start()
    try:
        child.serve(requests, tasks)
    finally:
        os._exit(0)
