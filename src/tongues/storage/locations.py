"""Files here, and files that fsspec reaches by URL."""

import io
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, cast

_URL = re.compile(r"[a-z][a-z0-9+.-]+(://|::[a-z])", re.IGNORECASE)
_VERSION_FIELDS = ("size", "mtime", "ETag", "etag", "generation", "LastModified", "last_modified")


class Url(str):
    """With the few ways of a path that corpora need. Plain text is never taken for one."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.partition("::")[0].partition("?")[0])

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> Url:
        return self._with_path(lambda path: path.partition("?")[0].removesuffix(self.name))

    def __truediv__(self, name: str) -> Url:
        return self._with_path(lambda path: posixpath.join(path, name))

    def _with_path(self, change: Callable[[str], str]) -> Url:
        """In a chain such as zip://calls::s3://bucket/all.zip, the first link is the path."""
        path, *chain = self.partition("::")
        return Url("".join([change(path), *chain]))

    def absolute(self) -> Url:
        return self

    def open(self, mode: str) -> BinaryIO:
        with self._reached() as (system, path):
            return cast(BinaryIO, io.BufferedReader(_RemoteFile(system.open(path, mode), system)))

    def is_dir(self) -> bool:
        # To fsspec, every web page is a folder of its links.
        if self.lower().startswith(("http:", "https:")):
            return False
        try:
            with self._reached() as (system, path):
                return bool(system.isdir(path))
        except OSError:
            return False

    def listing(self) -> list[tuple[str, bool]]:
        """The names in this folder, and whether each is a folder."""
        with self._reached() as (system, path):
            found = system.ls(path, detail=True)
        return sorted(
            (posixpath.basename(one["name"].rstrip("/")), one["type"] == "directory")
            for one in found
            if one["name"].strip("/") != path.strip("/")
        )

    def version(self) -> str:
        with self._reached() as (system, path):
            facts = system.info(path)
        return repr([str(facts.get(field)) for field in _VERSION_FIELDS])

    @contextmanager
    def _reached(self) -> Iterator[tuple[Any, str]]:
        import fsspec

        with _as_os_errors():
            yield fsspec.core.url_to_fs(str(self))


Location = Path | Url


class _RemoteFile(io.RawIOBase):
    """One of fsspec's files, whose errors are all OSErrors."""

    def __init__(self, file: Any, system: Any) -> None:
        # An archive is closed once its file system is let go.
        self._file, self._system = file, system

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        """A web server need not state the size."""
        return bool(self._file.seekable()) and getattr(self._file, "size", 0) is not None

    def readinto(self, buffer: Any) -> int:
        with _as_os_errors():
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _as_os_errors():
            self._file.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return int(self._file.tell())

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each of fsspec's back ends raises errors of its own."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(2, "No such file or directory") from error
    except Exception as error:
        raise OSError(5, str(error) or type(error).__name__) from error


def locate(written: str | os.PathLike[str]) -> Location:
    return Url(written) if isinstance(written, str) and _URL.match(written) else Path(written)


def path_parts(location: Location) -> list[str]:
    """From the root down, in names that any folder can hold."""
    whole = os.path.abspath(location) if isinstance(location, Path) else location.partition("?")[0]
    return [re.sub(r'[:?*"<>|]|^\.+$', "_", name) for name in re.findall(r"[^/\\]+", whole)]


def version_of(location: Location) -> str:
    """It differs once the file has changed."""
    if isinstance(location, Url):
        return location.version()
    status = location.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
