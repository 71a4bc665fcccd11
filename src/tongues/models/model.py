"""A model, and the ways to ask it about recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

from tongues.audio.source import Source, open_tracks, source_name
from tongues.classes import Class
from tongues.decide.calibration import Stage
from tongues.decide.candidates import Candidates, Groups, Languages
from tongues.decide.identify import Judge
from tongues.decide.recordings import identify_track, identify_tracks, is_folder, recordings_in
from tongues.decide.results import Identification
from tongues.errors import AudioError, UsageError
from tongues.execution.cores import limited_to, map_on_cores
from tongues.files import PathLike
from tongues.models.file import write_model_file
from tongues.models.held_out import HeldOut
from tongues.units import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One or more stages over the same classes. It is safe to use from many threads."""

    classes: tuple[Class, ...]
    stages: tuple[Stage, ...]
    priors: Floats
    """How common each class is taken to be when no candidates are given."""
    held_out: HeldOut | None = None
    """What training measured."""
    threads: int | None = None
    """The most cores that it uses. None takes all that the process is allowed."""

    def __repr__(self) -> str:
        systems = ", ".join(stage.system.name for stage in self.stages)
        return f"<Model: {len(self.classes)} classes; stages: {systems}>"

    @property
    def languages(self) -> list[str]:
        return [one.label for one in self.classes]

    def identify(
        self,
        source: Source,
        *,
        sample_rate: float | None = None,
        languages: Languages | None = None,
        groups: Groups | None = None,
        track: int = 0,
        channel: int | None = None,
    ) -> Identification:
        """The language of one audio track. Raises AudioError if it cannot be read.

        Args:
            source: A path, bytes, a binary file, or an array of `(time,)`, `(time, channels)` or
                `(channels, time)` integers or floats.
            sample_rate: In Hz. Arrays need it, and nothing else takes it.
            languages: The candidates, as codes or names, perhaps with prior weights.
            groups: Close languages whose probabilities are summed into one answer.
            track: Which audio track, from 0.
            channel: Which channel, from 0. By default all are heard.
        """
        if is_folder(source) or isinstance(source, list | tuple):
            raise UsageError("identify gives one answer: for a folder or a list, use identify_all")
        judge, name = self.judge(languages, groups), source_name(source)
        try:
            with limited_to(self.threads), open_tracks(source, sample_rate) as tracks:
                _check_index("track", track, len(tracks))
                _check_index("channel", channel or 0, tracks[track].channels)
                return replace(
                    identify_track(judge, tracks[track], channel), path=name, track=track
                )
        except AudioError as error:
            raise AudioError(f"{name or 'the recording'}: {error}") from error

    def identify_all(
        self,
        sources: Source | Iterable[Source],
        *,
        sample_rate: float | None = None,
        languages: Languages | None = None,
        groups: Groups | None = None,
        channels: bool = False,
    ) -> Iterator[Identification]:
        """An answer for each track of each source, in order, using every allowed core.

        Folders are searched for recordings. What cannot be read gets the status `error`, and the
        rest go on. With `channels`, each channel gets an answer.
        """
        work = partial(
            identify_tracks,
            self.judge(languages, groups),
            sample_rate=sample_rate,
            channels=channels,
        )
        return chain.from_iterable(map_on_cores(work, recordings_in(sources), cores=self.threads))

    def judge(self, languages: Languages | None = None, groups: Groups | None = None) -> Judge:
        return Judge(self.stages, Candidates(self.classes, self.priors, languages, groups))

    def prepare(self) -> None:
        """Fetch what every stage needs now, so that no job stops midway for a download."""
        for stage in self.stages:
            stage.system.front_end.prepare()

    def save(self, path: PathLike) -> None:
        write_model_file(Path(path), self.classes, self.stages, self.priors, self.held_out)


def _check_index(kind: str, index: int, count: int) -> None:
    if not 0 <= index < count:
        raise UsageError(f"there is no {kind} {index}: the recording has {count}, counted from 0")
