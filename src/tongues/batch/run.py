"""Running one job on every recording of an archive."""

from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tongues.batch.entries import Entry, check_pipes, entries_in
from tongues.batch.identity import Identity, content_digest
from tongues.batch.journal import Journal, open_journal
from tongues.batch.labelled import LabelledCorpus
from tongues.decide.jobs import Job, NoSuchPart, Recording
from tongues.decide.results import TrackResult
from tongues.execution.parallel import parallel_map
from tongues.execution.threads import check_threads
from tongues.models.model import Model
from tongues.shards.member import Member
from tongues.storage.files import PathLike
from tongues.storage.locations import locate

type Done[R] = tuple[Entry, list[R]]


@dataclass(frozen=True)
class Run[R: TrackResult]:
    """Iterating over it does the work, and gives the results that `out` did not hold yet."""

    job: Job[R]
    model: Model
    inputs: Sequence[PathLike] | LabelledCorpus
    out: PathLike | None = None
    threads: int | None = None
    scheduler: str | None = None
    track: int | None = None
    """With `channel` and `label`, for every entry that has none of its own."""
    channel: int | None = None
    label: str | None = None
    passed_over: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        check_threads(self.threads)
        check_pipes(self._paths, must_be_files=bool(self.out or self.scheduler))

    def __iter__(self) -> Iterator[R]:
        with closing(self.recordings(lambda _: None)) as recordings:
            for _, results in recordings:
                yield from results

    def entries(
        self, passed_over: Counter[str] | None = None, *, repeats: bool = False
    ) -> Iterator[Entry]:
        if isinstance(self.inputs, LabelledCorpus):
            return self.inputs.entries(repeats=repeats)
        return map(self._completed, entries_in(self.inputs, passed_over))

    def recordings(self, on_resumed: Callable[[Done[R]], None]) -> Generator[Done[R]]:
        with ExitStack() as stack:
            journal = None
            if self.out is not None:
                opening = open_journal(Path(self.out), self.job.kind, self._settings)
                journal = stack.enter_context(opening)
            begun: deque[tuple[Entry, Identity | None]] = deque()
            entries = self._undone(journal, on_resumed, begun)
            if not (first := next(entries, None)):
                return
            if self.scheduler is None:
                self.model.prepare()
            found = parallel_map(
                partial(_run, self.job),
                chain([first], entries),
                threads=self.threads or self.model.threads,
                isolate=lambda entry: not entry.is_piped,
                scheduler=self.scheduler,
                on_failure=lambda _, error: ([self.job.kind.failed(str(error))], None),
            )
            for results, content in stack.enter_context(closing(found)):
                entry, identity = begun.popleft()
                named = entry.name, entry.start, entry.end, entry.label
                results = [replace(one.of(*named), id=entry.id) for one in results]
                if journal and identity:
                    journal.add(identity, content, results)
                if results:
                    yield entry, results
                else:
                    self.passed_over["files without audio"] += 1

    @property
    def _paths(self) -> list[PathLike]:
        return [] if isinstance(self.inputs, LabelledCorpus) else list(self.inputs)

    @property
    def _settings(self) -> str:
        """All that results depend on, but for the recordings."""
        parts = self.track, self.channel, self.job.each_channel, not self.label, not self._paths
        return repr((self.model.fingerprint, self.job.cascade.candidates.fingerprint, parts))

    def _completed(self, entry: Entry) -> Entry:
        given: dict[str, Any] = {"track": self.track, "channel": self.channel, "label": self.label}
        return replace(entry, **{k: v for k, v in given.items() if getattr(entry, k) is None})

    def _undone(
        self,
        journal: Journal[R] | None,
        on_resumed: Callable[[Done[R]], None],
        begun: deque[tuple[Entry, Identity | None]],
    ) -> Iterator[Entry]:
        self.passed_over.clear()
        holders = set(map(locate, self._paths))
        for entry in self.entries(self.passed_over):
            identity = None
            if isinstance(entry.location, Member):
                holders.add(entry.location.shard)
            if journal:
                if journal.is_repeated(identity := Identity.of(entry)):
                    continue
                if earlier := journal.finished(entry, identity):
                    on_resumed((entry, earlier))
                    continue
            begun.append((entry, identity))
            yield entry
        # A folder or a shard has a row of its own only while it is missing, empty or damaged.
        if journal:
            for holder in holders:
                journal.drop_unseen_error(Identity.of(self._completed(Entry.of(holder))))


def recording_of(entry: Entry) -> Recording:
    part = entry.track, entry.channel, entry.start, entry.end
    # A corpus's label is of the first track, which is the one that training hears.
    most_tracks = 1 if entry.clip else None
    return Recording(entry.source, None, *part, entry.label, entry.is_scanned, most_tracks)


def _run[R: TrackResult](job: Job[R], entry: Entry) -> tuple[list[R], str | None]:
    """In a worker: the results, and a digest of the file that gave them."""
    if entry.problem:
        return [job.kind.failed(entry.problem)], None
    try:
        return job.run(recording_of(entry)), content_digest(entry.location)
    except NoSuchPart as error:
        return [job.kind.failed(str(error))], None
