"""The feature cache: a file an entry, so that an interrupted run keeps all it finished."""

import hashlib
import json
import logging
import math
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tongues.errors import OutputError, UsageError
from tongues.storage.files import cache_folder, write_atomically

DEFAULT_LIMIT_GB = 5.0
_CHECKSUM_BYTES = 32

log = logging.getLogger("tongues")


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


class FeatureCache:
    """Past its limit, the entries used longest ago are dropped."""

    def __init__(self) -> None:
        self.folder = cache_folder() / "features"
        self.limit_bytes = _limit_bytes()
        self._size_bytes: int | None = None
        self._writable = True
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], FeatureCache], tuple[()]]:
        """A worker on another machine uses its own."""
        return FeatureCache, ()

    def get(self, key: str, compute: Callable[[], bytes]) -> bytes:
        path = self._path(key)
        with suppress(OSError):
            stored = path.read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(content).digest() == checksum:
                with suppress(OSError):
                    path.touch()
                return content
        content = compute()
        if self._writable and len(content) < self.limit_bytes:
            self._store(path, hashlib.sha256(content).digest() + content)
        return content

    def size_bytes(self) -> int:
        return sum(size for _, size, _ in self._entries())

    def clear(self) -> None:
        try:
            if self.folder.exists():
                shutil.rmtree(self.folder)
        except OSError as error:
            raise OutputError(f"{self.folder}: cannot clear it: {error.strerror}") from error

    def _path(self, key: str) -> Path:
        return self.folder / key[:2] / key

    def _store(self, path: Path, stored: bytes) -> None:
        try:
            write_atomically(path, stored)
        except OutputError as error:
            self._writable = False
            log.warning("Going on without caching features. %s", error)
            return
        with self._lock:
            known = self._size_bytes
            self._size_bytes = self.size_bytes() if known is None else known + len(stored)
            if self._size_bytes > self.limit_bytes:
                self._size_bytes = self._shrink_to(self.limit_bytes * 9 // 10)

    def _shrink_to(self, target: int) -> int:
        entries = sorted(self._entries(), reverse=True)
        total = sum(size for _, size, _ in entries)
        while total > target:
            _, size, path = entries.pop()
            path.unlink(missing_ok=True)
            total -= size
        return total

    def _entries(self) -> list[tuple[float, int, Path]]:
        entries = []
        for path in self.folder.glob("*/[!.]*"):
            # Another process may be dropping entries too.
            with suppress(FileNotFoundError):
                status = path.stat()
                entries.append((status.st_mtime, status.st_size, path))
        return entries


def _limit_bytes() -> int:
    stated = os.environ.get("TONGUES_FEATURE_CACHE_GB") or DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if 0 <= float(stated) < math.inf:
            return int(float(stated) * 1e9)
    raise UsageError(f"TONGUES_FEATURE_CACHE_GB must be a number of gigabytes, not {stated!r}")
