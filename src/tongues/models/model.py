"""A model, and the ways to ask it about recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tongues.audio.live import LiveAudio, implied_rate
from tongues.audio.source import Source
from tongues.decide.calibration import Stage
from tongues.decide.candidates import Candidates, Groups, Languages
from tongues.decide.cascade import Cascade
from tongues.decide.jobs import IdentifyJob, Recording, TimelineJob, recordings_in
from tongues.decide.parameters import DecoderParameters
from tongues.decide.results import Identification, Timeline
from tongues.decide.stream import Stream
from tongues.execution.parallel import parallel_map
from tongues.execution.threads import limit_threads
from tongues.languages.classes import Class
from tongues.models.file import checksum_in, model_bytes
from tongues.models.held_out import HeldOut
from tongues.models.provenance import Provenance
from tongues.storage.files import PathLike, write_atomically
from tongues.units import SAMPLE_RATE, Floats, Seconds


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """One or more stages over the same classes. It is safe to use from many threads."""

    classes: tuple[Class, ...]
    stages: tuple[Stage, ...]
    priors: Floats
    """How common each class is taken to be when no candidates are given."""
    held_out: HeldOut | None = None
    """What training measured."""
    decoder: DecoderParameters = field(default_factory=DecoderParameters)
    provenance: Provenance | None = None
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
        track: int | None = None,
        channel: int | None = None,
    ) -> Identification:
        """The language of one audio track. Raises AudioError if it cannot be read.

        Args:
            source: A path, bytes, a binary file, or an array of `(time,)`, `(time, channels)` or
                `(channels, time)` integers or floats.
            sample_rate: In Hz. Arrays need it, and nothing else takes it.
            languages: The candidates, as codes or names, perhaps with prior weights.
            groups: Close languages whose probabilities are summed into one answer.
            track: Which audio track, from 0. By default the first that has a decoder.
            channel: Which channel, from 0. By default all are heard. Each side of a call is
                heard without its echo of the other.
        """
        job = IdentifyJob(self.cascade(languages, groups))
        with limit_threads(self.threads):
            return job.run_one(Recording(source, sample_rate, track, channel))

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
        job = IdentifyJob(self.cascade(languages, groups), channels)
        found = parallel_map(job.run, recordings_in(sources, sample_rate), threads=self.threads)
        return (result for results in found for result in results)

    def timeline(
        self,
        source: Source,
        *,
        sample_rate: float | None = None,
        languages: Languages | None = None,
        groups: Groups | None = None,
        track: int | None = None,
        channel: int | None = None,
    ) -> Timeline:
        """Which language is spoken when. It takes what `identify` takes."""
        job = TimelineJob(self.cascade(languages, groups))
        with limit_threads(self.threads):
            return job.run_one(Recording(source, sample_rate, track, channel))

    def stream(
        self,
        *,
        sample_rate: float | None = None,
        encoding: str = "s16le",
        channels: int = 1,
        channel: int | None = None,
        languages: Languages | None = None,
        groups: Groups | None = None,
        confidence: float | None = None,
        deadline: Seconds | None = None,
        start: Seconds | None = None,
    ) -> Stream:
        """Answers for live audio, which is pushed in chunks of any size.

        Args:
            sample_rate: In Hz. By default 8000 for `mulaw` and `alaw`, and otherwise 16000.
            encoding: Of chunks that are bytes: `s16le`, `f32le`, `mulaw` or `alaw`.
            channels: Bytes are interleaved, and arrays `(time, channels)`.
            channel: The caller's, from 0. Of two, the other's echo is taken out of it. By default
                the channels are mixed.
            confidence: The probability that any answer needs, in place of the model's own bars.
            deadline: The seconds of audio, from the start, after which an update is forced.
            start: The seconds of prompt to pass over. What follows is the caller, however quiet.
                `math.inf` waits for `Stream.start`.
        """
        if sample_rate is None:
            sample_rate = implied_rate(encoding) or SAMPLE_RATE
        audio = LiveAudio(sample_rate, encoding, channels, channel)
        return Stream(self.cascade(languages, groups), audio, confidence, deadline, start)

    def cascade(self, languages: Languages | None = None, groups: Groups | None = None) -> Cascade:
        candidates = Candidates(self.classes, self.priors, languages, groups)
        return Cascade(self.stages, candidates, self.decoder)

    def prepare(self) -> None:
        """Fetch what every stage needs now, so that no job stops midway for a download."""
        for stage in self.stages:
            stage.system.front_end.prepare()

    def save(self, path: PathLike) -> None:
        parts = self.classes, self.stages, self.priors, self.held_out, self.decoder, self.provenance
        write_atomically(path, model_bytes(parts))

    @property
    def fingerprint(self) -> str:
        return checksum_in(
            model_bytes((self.classes, self.stages, self.priors, None, self.decoder, None))
        )
