"""How much the service takes on, and the semaphores that hold it to that."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from fastapi import HTTPException

from tongues.units import Seconds

LARGE_BYTES = 8 * 2**20
# A longer recording waits among the long ones, so that it keeps no short clip waiting.
SHORT_SECONDS: Seconds = 180.0
MOST_MESSAGE_BYTES = 2**20


@dataclass(frozen=True)
class Limits:
    cores: int
    upload_bytes: int
    seconds: Seconds
    requests: int
    """Being received, waiting or running."""
    streams: int
    timeout: Seconds = 20.0
    """With a client that sends nothing."""
    least_bytes_a_second: int = 8000

    @property
    def large_requests(self) -> int:
        """How many of the requests may be large, and how many long."""
        return max(1, self.requests // 4)


class Semaphore:
    """It refuses when it is full, and makes nobody wait. Used only from the event loop."""

    def __init__(self, count: int, what: str) -> None:
        self._count, self._what = count, what
        self.taken = 0

    def check(self) -> None:
        if self.taken >= self._count:
            raise busy(f"the server is at its limit of {self._count} {self._what}")

    @contextmanager
    def acquired(self) -> Iterator[None]:
        self.check()
        self.taken += 1
        try:
            yield
        finally:
            self.taken -= 1


def busy(cause: str) -> HTTPException:
    return HTTPException(503, f"{cause}: try again shortly", {"Retry-After": "2"})
