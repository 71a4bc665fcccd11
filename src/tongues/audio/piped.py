"""Audio on a pipe, passed on as soon as it arrives."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import av

from tongues.audio.containers import open_live_container
from tongues.audio.live import Chunk
from tongues.audio.media import decoded_frames
from tongues.audio.resample import resampled
from tongues.errors import AudioError

_READ_BYTES = 2**16


class _Pipe:
    """Unlike a buffered file, it gives what there is, and does not wait for more."""

    def __init__(self, descriptor: int) -> None:
        self.read = partial(os.read, descriptor)


def piped_chunks(descriptor: int, *, is_raw: bool) -> Iterator[Chunk]:
    """Raw bytes or, of a container's first track, mono samples at 16 kHz."""
    pipe = _Pipe(descriptor)
    if is_raw:
        yield from iter(partial(pipe.read, _READ_BYTES), b"")
        return
    with open_live_container(pipe) as container:
        if not container.streams.audio or not (stream := container.streams.audio[0]).codec_context:
            raise AudioError("it has no audio track that can be decoded")
        heard = False
        with suppress(av.FFmpegError, IndexError):
            frames = decoded_frames(stream.codec_context, container.demux(stream))
            for chunk in resampled(frames, 1, batch_samples=1):
                heard = True
                yield chunk[0]
        if not heard:
            raise AudioError(
                "none of it could be decoded. MP4 with its index last cannot be streamed"
            )
