"""Audio on a pipe, passed on as soon as it arrives."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import av

from tongues.audio.containers import open_live_container
from tongues.audio.demuxer import decoded
from tongues.audio.resample import resampled
from tongues.errors import AudioError
from tongues.units import Samples

_READ_BYTES = 2**16
# By so much may bad packets outweigh good ones, which is some seconds' worth.
_MAX_FAILED_BYTES = 2**16


class _Pipe:
    """Unlike a buffered file, it gives what there is, and does not wait for more."""

    def __init__(self, descriptor: int) -> None:
        self.read = partial(os.read, descriptor)


def piped_chunks(descriptor: int, *, is_raw: bool) -> Iterator[bytes | Samples]:
    """Raw bytes or, of a container's first decodable track, `(time, channels)` at 16 kHz."""
    pipe = _Pipe(descriptor)
    if is_raw:
        yield from iter(partial(pipe.read, _READ_BYTES), b"")
        return
    with open_live_container(pipe) as container:
        if not (streams := [one for one in container.streams.audio if one.codec_context]):
            raise AudioError("it has no audio track that can be decoded")
        frames = _frames(container, streams[0])
        if not (first := next(frames, None)):
            raise AudioError(
                "none of it could be decoded. MP4 with its index last cannot be streamed"
            )
        for chunk in resampled(chain([first], frames), first.layout.nb_channels, batch_samples=1):
            yield chunk.T


def _frames(
    container: av.container.InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    failed = 0
    with suppress(av.FFmpegError, IndexError):
        for packet in container.demux(stream):
            frames = decoded(stream.codec_context, packet)
            failed = max(0, failed + packet.size * (1 if frames is None else -1))
            if failed > _MAX_FAILED_BYTES:
                raise AudioError("it can no longer be decoded: its codec changed, or it is damaged")
            yield from frames or ()
