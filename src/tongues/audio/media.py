"""The audio tracks of a media file."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import chain, dropwhile, takewhile
from typing import BinaryIO

import av
import numpy as np

from tongues.audio.clock import Clock
from tongues.audio.demuxer import END_TOLERANCE, Demuxer, decoded, start_of, time_of
from tongues.audio.matroska import bcp47_tags
from tongues.audio.parts import Part
from tongues.audio.seeking import is_seekable
from tongues.audio.sequential import SequentialReader
from tongues.audio.track import Track, check_shape
from tongues.errors import AudioError, NoAudioTrack
from tongues.execution.watch import each_watched, watched
from tongues.units import SAMPLE_RATE, Samples, Seconds

# Codecs need a few frames to settle after a seek.
_RUN_UP: Seconds = 0.25


@contextmanager
def media_tracks(file: BinaryIO, name: str) -> Iterator[list[Track]]:
    """Track n of a joined file is track n of each of its parts in turn."""
    with watched():
        first = Part(file)
    with Demuxer(first, name) as demuxer:
        ids: list[int] = []
        tracks = _new_tracks(demuxer, demuxer, ids)
        if len(tags := bcp47_tags(file)) == len(tracks):
            for track, tag in zip(tracks, tags, strict=True):
                track.tag = None if tag == "und" else tag or track.tag
        for part in each_watched(first.onwards() if first.is_cut else ()):
            # Reading a track reports a part that cannot be opened.
            with suppress(AudioError), Demuxer(part, name) as later:
                tracks += _new_tracks(demuxer, later, ids)
        if not tracks:
            if not any(demuxer.films()) and not demuxer.container.streams.subtitles:
                raise AudioError("it has no audio track, and no video: it may be damaged")
            raise NoAudioTrack("it has no audio track")
        yield tracks


def _new_tracks(first: Demuxer, demuxer: Demuxer, ids: list[int]) -> list[Track]:
    """Those of a part that no earlier one had. They are added to `ids`."""
    tracks: list[Track] = []
    for stream in filter(None, demuxer.tracks(ids)[len(ids) :]):
        tracks.append(MediaTrack(first, stream, ids, len(ids)))
        ids.append(stream.id)
    return tracks


class MediaTrack(Track):
    def __init__(
        self, demuxer: Demuxer, stream: av.AudioStream, ids: list[int], number: int
    ) -> None:
        self._demuxer, self._ids, self._number = demuxer, ids, number
        self.is_decodable = bool(decoder := stream.codec_context)
        self.channels = max(1, decoder.channels) if decoder else 1
        self.tag = _language_of(stream)
        self._origin, self._start = demuxer.origin(stream), start_of(stream)
        self.stated_duration = demuxer.stated_end(stream) - self._origin

    def chunks(self) -> Iterator[Samples]:
        if not self.is_decodable:
            raise AudioError("its audio codec is not supported")
        reader = SequentialReader(self._demuxer, self._ids, self._number)
        return each_watched(reader.chunks(self.channels))

    def seekable_duration(self) -> Seconds | None:
        return self.stated_duration if self._is_seekable else None

    @watched()
    def read(self, start: Seconds, end: Seconds) -> Samples:
        first, last = self._origin + start - _RUN_UP, self._origin + end + _RUN_UP
        time = first if first > self._start else None
        if time is None:
            self._demuxer.rewind()
        stream = self._demuxer.container.streams.audio[self._number]
        packets = (p for p in self._demuxer.packets(stream.index, time=time) if p.pts is not None)
        base = float(stream.time_base or 0)
        late = dropwhile(lambda p: time_of(p) + (p.duration or 0) * base < first, packets)
        wanted = takewhile(lambda packet: time_of(packet) < last, late)
        frames = (frame for p in wanted for frame in decoded(stream.codec_context, p) or ())
        audio = np.empty((self.channels, 0), np.float32)
        length = round((end - start) * SAMPLE_RATE)
        if frame := next(frames, None):
            early = round((self._origin + start - (frame.time or 0)) * SAMPLE_RATE)
            silence = np.zeros((self.channels, min(length, max(0, -early))), np.float32)
            chunks = Clock().chunks(chain([frame], frames), self.channels)
            audio = np.hstack([silence, *chunks])[:, max(0, early) :][:, :length]
        # It may end in a dropout, which takes its time too.
        is_inside = end < self.stated_duration - END_TOLERANCE
        return np.pad(audio, ((0, 0), (0, (length - audio.shape[1]) * is_inside)))

    @cached_property
    def _is_seekable(self) -> bool:
        if not self.is_decodable or self._demuxer.part.is_cut:
            return False
        with watched():
            stream = self._demuxer.container.streams.audio[self._number]
            check_shape(self.channels, stream.codec_context.sample_rate or SAMPLE_RATE)
            end = self._origin + self.stated_duration
            return is_seekable(self._demuxer, stream, self._start, end)


def _language_of(stream: av.AudioStream) -> str | None:
    # PyAV keeps bytes that are not UTF-8 as surrogates, which cannot be written out.
    tag = (stream.language or "").encode(errors="surrogateescape").decode(errors="replace")
    return tag if tag not in ("", "und") else None
