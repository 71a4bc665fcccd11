"""How many cores a task may keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from tongues.errors import UsageError

_allowance: ContextVar[int | None] = ContextVar("cores", default=None)


def allowed_cores() -> int:
    """The task's own limit, or else the process's by its affinity and its container's quota."""
    if allowance := _allowance.get():
        return allowance
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(cores or 1, quota()))


@cache
def quota(root: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")) -> float:
    """The cores' worth of time that Linux's control groups allow, in either version."""
    groups, quotas = [Path()], [math.inf]
    with suppress(OSError):
        groups += [Path(line.split(":", 2)[-1].lstrip("/")) for line in own.read_text().split()]
    for group in {one for path in groups for one in (path, *path.parents)}:
        first, second = root / "cpu" / group, root / group
        for files in (
            [second / "cpu.max"],
            [first / "cpu.cfs_quota_us", first / "cpu.cfs_period_us"],
        ):
            # Without a limit, they say max or -1.
            with suppress(OSError, ValueError):
                time, period = map(int, " ".join(file.read_text() for file in files).split())
                quotas.append(time / period if time > 0 else math.inf)
    return min(quotas)


def check_limit(cores: int | None) -> None:
    if cores is not None and cores < 1:
        raise UsageError(f"threads must be at least 1, not {cores}")


@contextmanager
def limited_to(cores: int | None) -> Iterator[None]:
    """Within the block, the calling task uses at most `cores`. None sets no new limit."""
    check_limit(cores)
    token = _allowance.set(min(cores or allowed_cores(), allowed_cores()))
    try:
        yield
    finally:
        _allowance.reset(token)
