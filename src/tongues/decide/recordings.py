"""From a source to a result for each of its tracks or channels."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Generic, TypeGuard, TypeVar

from tongues.audio.folders import media_files
from tongues.audio.sampling import spread_windows
from tongues.audio.source import Source, is_one_source, open_tracks, source_name
from tongues.audio.track import Track
from tongues.audio.windows import Window
from tongues.decide.identify import Finding, Judge
from tongues.decide.results import Identification, TrackResult
from tongues.errors import AudioError, UsageError
from tongues.files import PathLike
from tongues.systems.base import Evidence, System
from tongues.units import Seconds

R = TypeVar("R", bound=TrackResult)


@dataclass(frozen=True)
class Question(Generic[R]):
    """What is asked of each recording, and of which of its tracks and channels."""

    kind: type[R]
    answer: Callable[[Track, int | None], R]
    track: int | None = None
    """None asks about every track."""
    channel: int | None = None
    each_channel: bool = False
    sample_rate: float | None = None

    def ask(self, source: Source, start: Seconds = 0, end: Seconds | None = None) -> list[R]:
        """What cannot be read gets a result that says why."""
        results = []
        try:
            if is_folder(source) and os.access(source, os.R_OK):
                raise AudioError("the folder holds no recordings")
            with open_tracks(source, self.sample_rate) as tracks:
                for number in _chosen("track", self.track, len(tracks)):
                    results += self._of_track(tracks[number].between(start, end), number)
        except AudioError as error:
            results.append(self.kind.failed(str(error)))
        return [replace(result, path=source_name(source)) for result in results]

    def ask_one(self, source: Source) -> R:
        """Raises AudioError if it cannot be read."""
        if is_folder(source) or isinstance(source, list | tuple):
            raise UsageError("this gives one answer: for a folder or a list, use identify_all")
        result = self.ask(source)[-1]
        if result.error:
            raise AudioError(f"{result.path or 'the recording'}: {result.error}")
        return result

    def _of_track(self, track: Track, number: int) -> list[R]:
        channels: Iterable[int | None] = [None]
        if self.each_channel or self.channel is not None:
            channels = _chosen("channel", self.channel, track.channels)
        try:
            return [
                replace(self.answer(track, channel), track=number, channel=channel, tag=track.tag)
                for channel in channels
            ]
        except AudioError as error:
            return [replace(self.kind.failed(str(error)), track=number)]


class NoSuchPart(UsageError):
    """The recording lacks the track or channel that was asked for."""


def recordings_in(sources: Source | Iterable[Source]) -> Iterator[Source]:
    """Each source, with folders opened. An empty folder stays, to be reported."""
    for source in [sources] if is_one_source(sources) else sources:
        if is_folder(source):
            files = media_files(Path(source))
            yield next(files, source)
            yield from files
        else:
            yield source


def is_folder(source: object) -> TypeGuard[PathLike]:
    return isinstance(source, str | os.PathLike) and os.path.isdir(source)


def track_findings(judge: Judge, track: Track, channel: int | None) -> list[Finding]:
    return judge.findings(partial(_score, window) for window in spread_windows(track, channel))


def identify_track(judge: Judge, track: Track, channel: int | None) -> Identification:
    answer = judge.answer(track_findings(judge, track, channel))
    return replace(answer, seconds=round(track.known_duration, 2))


def _score(window: Window, system: System) -> Evidence:
    return system.score(window.samples)


def _chosen(kind: str, index: int | None, count: int) -> Iterable[int]:
    if index is not None and not 0 <= index < count:
        raise NoSuchPart(f"there is no {kind} {index}: the recording has {count}, counted from 0")
    return range(count) if index is None else [index]
