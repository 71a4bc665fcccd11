"""The one door through which recordings come in."""

import io
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, BinaryIO, TypeIs

import av
import numpy as np
from numpy.typing import NDArray

from tongues.audio.arrays import ArrayTrack
from tongues.audio.dataset_values import AudioValue, is_audio_value, path_of, unpacked
from tongues.audio.media import media_tracks
from tongues.audio.track import Track
from tongues.errors import AudioError, NotMedia, UsageError
from tongues.execution.watch import each_watched, watched
from tongues.shards.member import Member
from tongues.shards.names import is_archive
from tongues.storage.files import PathLike
from tongues.storage.locations import Url

Source = PathLike | Member | bytes | bytearray | memoryview | BinaryIO | NDArray[Any] | AudioValue

MAX_PIPED_BYTES = 64 * 2**30
_ARCHIVE = (
    "it is an archive, not one recording. The commands and identify_archive read the members of "
    "files named .tar, .tar.gz, .zip or .parquet"
)


def is_one_source(given: object) -> TypeIs[Source]:
    """Whether it is a source, and not a collection of them."""
    is_data = hasattr(given, "read") or hasattr(given, "__array__") or is_audio_value(given)
    is_flat = isinstance(given, str | bytes | bytearray | memoryview)
    return is_flat or is_data or not isinstance(given, Iterable)


def source_name(source: Source) -> str | None:
    """The path of a source, where it has one."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if isinstance(source, Member):
        return str(source)
    if is_audio_value(source):
        return path_of(source)
    name = getattr(source, "name", None)
    if name == "<stdin>":
        return "-"
    return name if isinstance(name, str) else None


@contextmanager
def open_tracks(source: Source, sample_rate: float | None = None) -> Iterator[list[Track]]:
    """A source's audio tracks. Errors in reading them give the cause; callers add the name."""
    name = source_name(source) or ""
    if is_audio_value(source):
        source, sample_rate = unpacked(source, sample_rate)
    if hasattr(source, "__array__"):
        if sample_rate is None:
            raise UsageError("an array does not say its sample rate: pass sample_rate too")
        yield [ArrayTrack(np.asarray(source), sample_rate)]
        return
    if sample_rate is not None:
        raise UsageError("sample_rate is for arrays only: files and bytes state their own rate")
    try:
        with _seekable(source) as file:
            with watched():
                if is_archive(file):
                    raise NotMedia(_ARCHIVE)
            with media_tracks(file, name) as tracks:
                yield tracks
    except av.FFmpegError as error:
        raise AudioError(f"it cannot be decoded: {error.strerror}") from error
    except OSError as error:
        raise AudioError(f"it cannot be read: {error.strerror or error}") from error


@contextmanager
def _seekable(source: Any) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        file: Any = source
        if isinstance(source, Member):
            # Reaching it in a compressed shard may take long, and is no hang.
            file = stack.enter_context(source.open("rb"))
        elif isinstance(source, Url):
            with watched():
                file = stack.enter_context(source.open("rb"))
        elif isinstance(source, str | os.PathLike):
            if "\0" in os.fspath(source):
                raise AudioError("its name holds a NUL character")
            with watched():
                file = stack.enter_context(open(source, "rb"))
        elif isinstance(source, bytes | bytearray | memoryview):
            file = io.BytesIO(source)
        elif isinstance(source, io.TextIOBase) or not hasattr(source, "read"):
            raise UsageError(
                "a source is a path, bytes, a file opened in binary mode, a NumPy array or a "
                f"data set's audio value, not {type(source).__name__}"
            )
        if not (hasattr(file, "seekable") and file.seekable() and file.tell() == 0):
            # Many formats keep their index at the end, so a pipe has to be stored first.
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            for data in each_watched(iter(partial(pipe.read, 2**20), b"")):
                file.write(data)
                if file.tell() > MAX_PIPED_BYTES:
                    raise AudioError(f"piped input is limited to {MAX_PIPED_BYTES // 2**30} GiB")
        yield file
