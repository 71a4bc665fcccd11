"""From a recording to a result for each of its tracks or channels."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from tongues.audio.folders import media_files
from tongues.audio.sampling import spread_windows
from tongues.audio.source import Source, is_one_source, open_tracks, source_name
from tongues.audio.track import Track, decodable
from tongues.decide.cascade import Cascade
from tongues.decide.identify import identification, sample_turns
from tongues.decide.results import Identification, Timeline, TrackResult
from tongues.decide.timeline import track_timeline
from tongues.errors import AudioError, NoAudioTrack, NotMedia, UsageError
from tongues.storage.files import PathLike
from tongues.units import Seconds


@dataclass(frozen=True)
class Recording:
    """A source, and the part of it that a job is to hear."""

    source: Source
    sample_rate: float | None = None
    track: int | None = None
    """None is every track that has a decoder."""
    channel: int | None = None
    start: Seconds = 0.0
    end: Seconds | None = None
    label: str | None = None
    is_scanned: bool = False
    """Found in a folder, and not named. If it holds no audio, it gets no result."""
    most_tracks: int | None = None


@dataclass(eq=False)
class Job[R: TrackResult](ABC):
    """What is done with each recording. It is pickled for worker processes."""

    cascade: Cascade
    each_channel: bool = False

    @property
    @abstractmethod
    def kind(self) -> type[R]: ...

    @abstractmethod
    def of_track(self, track: Track, recording: Recording) -> R:
        """`recording` gives the track's number, and the channel to hear."""

    def run(self, recording: Recording) -> list[R]:
        """What cannot be read gets a result that says why."""
        source, results = recording.source, []
        try:
            if _is_folder(source) and os.access(source, os.R_OK):
                raise AudioError("the folder holds no recordings")
            with open_tracks(source, recording.sample_rate) as tracks:
                numbers = _chosen("track", recording.track, len(tracks))
                if recording.track is None:
                    numbers = decodable(tracks)[: recording.most_tracks]
                for number in numbers:
                    track = tracks[number].between(recording.start, recording.end)
                    results += self._of_channels(track, replace(recording, track=number))
        except AudioError as error:
            if not (recording.is_scanned and isinstance(error, NoAudioTrack | NotMedia)):
                results.append(self.kind.failed(str(error)))
        return [replace(result, path=source_name(source)) for result in results]

    def run_one(self, recording: Recording) -> R:
        """Raises AudioError if it cannot be read."""
        if _is_folder(recording.source) or isinstance(recording.source, list | tuple):
            raise UsageError("this gives one answer: for a folder or a list, use identify_all")
        result = self.run(replace(recording, most_tracks=1))[-1]
        if result.error:
            raise AudioError(f"{result.path or 'the recording'}: {result.error}")
        return result

    def _of_channels(self, track: Track, recording: Recording) -> list[R]:
        channels: Sequence[int | None] = [None]
        if self.each_channel or recording.channel is not None:
            channels = _chosen("channel", recording.channel, track.channels)
        try:
            found = [self.of_track(track, replace(recording, channel=one)) for one in channels]
        except AudioError as error:
            return [replace(self.kind.failed(str(error)), track=recording.track)]
        return [
            replace(result, track=recording.track, channel=channel, tag=track.tag)
            for result, channel in zip(found, channels, strict=True)
        ]


class IdentifyJob(Job[Identification]):
    kind = Identification

    def of_track(self, track: Track, recording: Recording) -> Identification:
        turns = sample_turns(self.cascade, spread_windows(track, recording.channel))
        return replace(identification(turns), seconds=round(track.known_duration, 2))


class TimelineJob(Job[Timeline]):
    kind = Timeline

    def of_track(self, track: Track, recording: Recording) -> Timeline:
        return track_timeline(self.cascade, track, recording.channel)


class NoSuchPart(UsageError):
    """The recording lacks the track or channel that was asked for."""


def recordings_in(
    sources: Source | Iterable[Source], sample_rate: float | None
) -> Iterator[Recording]:
    """Each source, with folders opened. An empty folder stays, to be reported."""
    for source in [sources] if is_one_source(sources) else sources:
        if _is_folder(source):
            files = media_files(Path(source))
            yield Recording(next(files, source), sample_rate, is_scanned=True)
            yield from (Recording(file, sample_rate, is_scanned=True) for file in files)
        else:
            yield Recording(source, sample_rate)


def _is_folder(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def _chosen(kind: str, index: int | None, count: int) -> Sequence[int]:
    if index is not None and not 0 <= index < count:
        raise NoSuchPart(f"there is no {kind} {index}: the recording has {count}, counted from 0")
    return range(count) if index is None else [index]
