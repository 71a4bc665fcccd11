"""What a worker process does for a request."""

import base64
import io
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, override

import numpy as np

from tongues.audio.channels import channel_activities
from tongues.audio.track import Track
from tongues.audio.vad import detect_speech
from tongues.decide.identify import identification
from tongues.decide.jobs import IdentifyJob, Job, Recording
from tongues.decide.results import Identification, Timeline
from tongues.decide.timeline import channel_blocks, timeline_and_turns
from tongues.errors import AudioError, TooLongError
from tongues.execution.watch import watched
from tongues.exports.texts import timeline_text
from tongues.models.model import Model
from tongues.server.playback import copied_as_opus
from tongues.server.progress import write_progress
from tongues.units import SAMPLE_RATE, Seconds

# How much of a track's beginning shows whether its channels are the sides of a call.
_SIDES_SECONDS: Seconds = 120.0


@dataclass(frozen=True)
class Task:
    """A job by its options, since the worker has the models already."""

    kind: Literal["identify", "timeline"]
    path: Path
    model: str
    languages: list[str] | None = None
    groups: list[str] | None = None
    channels: bool | Literal["auto"] = False
    track: int | None = None
    include: list[str] = field(default_factory=list)
    channel: int | None = None
    most_seconds: Seconds = 0.0
    """Of each track. Short recordings are also held to it in all."""
    is_short: bool = True
    progress: Path | None = None
    """Where a timeline notes how far it has got."""


class _RequestJob(Job[Any]):
    """It keeps to the limit on length, and gathers what `include` asks for."""

    def __init__(self, model: Model, task: Task) -> None:
        super().__init__(model.cascade(task.languages, task.groups), task.channels is True)
        self._task, self._spent = task, 0.0
        self.extras: dict[tuple[int | None, int | None], dict[str, Any]] = {}

    @property
    def kind(self) -> type[Identification | Timeline]:
        return Identification if self._task.kind == "identify" else Timeline

    def of_track(self, track: Track, recording: Recording) -> Identification | Timeline:
        track.most_seconds = self._task.most_seconds - self._spent * self._task.is_short
        if track.stated_duration > track.most_seconds and track.seekable_duration():
            raise TooLongError
        work = self._timeline if self.kind is Timeline else IdentifyJob(self.cascade).of_track
        result: Identification | Timeline = work(track, recording)
        self._spent += result.seconds
        return result

    @override
    def _of_channels(self, track: Track, recording: Recording) -> list[Any]:
        if self._task.channels == "auto":
            self.each_channel = _has_sides(track)
        return super()._of_channels(track, recording)

    def _timeline(self, track: Track, recording: Recording) -> Timeline:
        """All that a reply says of a track comes from one pass over it."""
        task, number, channel = self._task, recording.track, recording.channel

        def on_progress(done: Seconds) -> None:
            # It stops a cancelled task, though all its audio has been read ahead.
            with watched():
                if task.progress:
                    write_progress(task.progress, number, channel, done, track.stated_duration)

        on_progress(0)
        blocks, audio = channel_blocks(track, channel), io.BytesIO()
        if "audio" in task.include:
            blocks = copied_as_opus(blocks, audio)
        timeline, turns = timeline_and_turns(self.cascade, blocks, on_progress)
        answer = replace(
            identification(turns),
            track=number,
            channel=channel,
            tag=track.tag,
            seconds=timeline.seconds,
            shares=timeline.shares,
            unnamed_share=timeline.unnamed_share,
        )
        extras = {
            "peaks": timeline.peaks,
            "srt": timeline_text(timeline, "srt"),
            "answer": answer.to_dict(),
            "audio": base64.b64encode(audio.getbuffer()).decode(),
        }
        self.extras[number, channel] = {name: extras[name] for name in task.include}
        return timeline


def _has_sides(track: Track) -> bool:
    """Whether every channel has speech of its own. Damage is left for the job to report."""
    if track.channels > 1:
        with suppress(AudioError, StopIteration):
            activities = channel_activities(next(track.blocks(_SIDES_SECONDS)))
            return sum(bool(one.spoken().any()) for one in activities) == track.channels
    return False


def warm(models: Mapping[str, Model]) -> None:
    """Open every network, which the first request would otherwise wait for."""
    second = detect_speech(
        np.random.default_rng(0).standard_normal(SAMPLE_RATE, np.float32)
    ).samples
    for model in models.values():
        for stage in model.stages:
            stage.system.score(second)


def perform(models: Mapping[str, Model], task: Task | None) -> list[dict[str, Any]]:
    """The reply's items. Without a task, it only warms up."""
    if task is None:
        warm(models)
        return []
    job = _RequestJob(models[task.model], task)
    return [
        result.to_dict()
        | ({} if result.error else job.extras.get((result.track, result.channel), {}))
        for result in job.run(Recording(task.path, track=task.track, channel=task.channel))
    ]
