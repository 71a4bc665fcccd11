"""The packets of one part of a file, and the frames that they decode to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, Self

import av
from av.format import Flags
from av.stream import Discard, Disposition, Stream

from tongues.audio.containers import open_container
from tongues.audio.parts import Part
from tongues.errors import AudioError
from tongues.units import Seconds

type Packet = av.Packet[Any]

MAX_TRACKS = 128
END_TOLERANCE: Seconds = 2.0
"""Audio that ends this near to where its header says is complete."""


class Demuxer:
    def __init__(self, part: Part, name: str) -> None:
        self.part, self.name = part, name
        self.container = open_container(part, name)
        self.format = self.container.format.name.partition(",")[0]
        self.is_broadcast = Flags.ts_discont in Flags(self.container.format.flags)
        """Whether the format lets its clock restart and jump."""
        self._at_start = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.container.close()

    def rewind(self) -> None:
        """It makes new stream objects. Not every format can seek, even to its start."""
        if not self._at_start:
            self.container.close()
            self.container, self._at_start = open_container(self.part, self.name), True

    def packets(
        self, index: int | None, *, time: Seconds | None = None, byte: int | None = None
    ) -> Iterator[Packet]:
        """Of one stream or all: from before that timestamp, after that byte, or from the start."""
        if time is None and byte is None:
            self.rewind()
        self._at_start = False
        streams = self.container.streams
        # PyAV raises IndexError when a new stream has appeared.
        with suppress(av.FFmpegError, IndexError):
            if byte is not None:
                self.container.seek(byte, unsupported_byte_offset=True)
            elif time is not None:
                # Films index their pictures, and often not their sound. Broadcasts have no index.
                guide = streams.audio[0] if index is None else streams[index]
                guide = guide if self.is_broadcast else next(self.films(), guide)
                guide.discard = Discard.default
                self.container.seek(int(time / (guide.time_base or 1)), stream=guide)
            for stream in streams:
                stream.discard = Discard.default if index in (None, stream.index) else Discard.all
            yield from self.container.demux(list(streams) if index is None else streams[index])

    def tracks(self, ids: Sequence[int]) -> list[av.AudioStream | None]:
        """Its audio streams, in the order of the tracks that earlier parts had under those IDs."""
        if len(streams := self.container.streams.audio) > MAX_TRACKS:
            raise AudioError(f"it has {len(streams)} audio tracks, and the limit is {MAX_TRACKS}")
        own = {stream.id: stream for stream in streams}
        # In a broadcast, one stream may come or go while the others stay.
        if self.format == "mpegts" and ids and (own.keys() <= set(ids) or own.keys() >= set(ids)):
            return [*[own.pop(known, None) for known in ids], *own.values()]
        return list(streams)

    def stated_end(self, stream: Stream) -> Seconds:
        """The timestamp at which the header says that it ends."""
        if length := _length_of(stream):
            return start_of(stream) + length
        length, origin = (self.container.duration or 0) / av.time_base, self.origin(stream)
        # Matroska states where its clock ends.
        return max(length, origin) if self.format == "matroska" else origin + length

    def films(self) -> Iterator[Stream]:
        """Its video streams, without cover pictures."""
        videos = self.container.streams.video
        return (one for one in videos if Disposition.attached_pic not in one.disposition)

    def origin(self, stream: Stream) -> Seconds:
        """The timestamp at which a player of that stream shows 0."""
        start = start_of(stream)
        if not self.is_broadcast:
            return min(start, (self.container.start_time or 0) / av.time_base)
        # The programs of a multiplex have clocks of their own.
        others = (one for one in self.container.streams if one.start_time is not None)
        return min([start, *(start_of(s) for s in others if start_of(s) + _length_of(s) >= start)])


def start_of(stream: Stream) -> Seconds:
    return (stream.start_time or 0) * float(stream.time_base or 0)


def _length_of(stream: Stream) -> Seconds:
    return (stream.duration or 0) * float(stream.time_base or 0)


def time_of(packet: Packet) -> Seconds:
    return (packet.pts or 0) * float(packet.time_base or 0)


def decoded(decoder: av.AudioCodecContext, packet: Packet) -> list[av.AudioFrame] | None:
    """None if it is damaged. One bad packet, such as a tag between MP3s, must not cost the rest."""
    try:
        return decoder.decode(packet)
    except av.FFmpegError:
        return None
