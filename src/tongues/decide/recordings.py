"""From sources to their answers."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeGuard

from tongues.audio.folders import media_files
from tongues.audio.sampling import spread_windows
from tongues.audio.source import Source, is_one_source, open_tracks, source_name
from tongues.audio.track import Track
from tongues.audio.windows import Window
from tongues.decide.identify import Judge
from tongues.decide.results import Identification
from tongues.errors import AudioError
from tongues.files import PathLike
from tongues.systems.base import Evidence, System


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


def identify_tracks(
    judge: Judge, source: Source, *, sample_rate: float | None = None, channels: bool = False
) -> list[Identification]:
    """An answer for each track or channel. What cannot be read gets the status `error`."""
    answers = []
    try:
        if is_folder(source) and os.access(source, os.R_OK):
            raise AudioError("the folder holds no recordings")
        with open_tracks(source, sample_rate) as tracks:
            for number, track in enumerate(tracks):
                try:
                    for channel in range(track.channels) if channels else [None]:
                        answers.append(replace(identify_track(judge, track, channel), track=number))
                except AudioError as error:
                    answers.append(Identification(status="error", track=number, error=str(error)))
    except AudioError as error:
        answers.append(Identification(status="error", error=str(error)))
    return [replace(answer, path=source_name(source)) for answer in answers]


def identify_track(judge: Judge, track: Track, channel: int | None) -> Identification:
    findings = judge.findings(partial(_score, window) for window in spread_windows(track, channel))
    return replace(judge.answer(findings), channel=channel, tag=track.tag)


def _score(window: Window, system: System) -> Evidence:
    return system.score(window.samples)
