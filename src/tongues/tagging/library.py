"""Going through a library: hearing each film once, deciding, and making the changes."""

import os
from collections import Counter
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import msgspec

from tongues.audio.folders import media_files
from tongues.audio.windows import WINDOWS_VERSION
from tongues.errors import AudioError, NotMedia, OutputError
from tongues.execution.cache import FeatureCache, cache_key
from tongues.execution.parallel import parallel_map
from tongues.execution.watch import watched
from tongues.models.model import Model
from tongues.tagging.film import Film, read_film, write_fields
from tongues.tagging.hearing import DEFAULT_CONFIDENCE, HEARING_VERSION, TrackSpeech, hear_film
from tongues.tagging.results import Tagging
from tongues.tagging.rules import Rules
from tongues.tagging.undo_log import UndoLog

# With these, a file in another format is reported, and not passed over.
_EXTENSIONS = ".3g2 .3gp .m4a .m4b .m4v .mk3d .mka .mkv .mov .mp4 .webm".split()


@dataclass
class Listed:
    name: str
    """As results give it."""
    path: Path
    is_scanned: bool
    """Found in a folder, and not named."""
    unlisted_links: int
    """How many of its hard links are outside the library."""


@dataclass(frozen=True)
class _Heard:
    film: Film
    tracks: list[TrackSpeech]
    is_new: bool


@dataclass(frozen=True)
class _Unread:
    cause: str
    is_other_format: bool = False


@dataclass
class Library:
    model: Model
    paths: Iterable[str]
    least_confidence: float = DEFAULT_CONFIDENCE
    threads: int | None = None
    passed_over: Counter[str] = field(default_factory=Counter)
    films: int = 0
    heard_before: int = 0

    def __post_init__(self) -> None:
        self.files = _listed(self.paths, self.passed_over)
        self._rules, self._cache = Rules(self.model.classes, self.least_confidence), FeatureCache()
        self._settings = cache_key(self.model.fingerprint, WINDOWS_VERSION, HEARING_VERSION)

    def mend(self, log: UndoLog | None = None) -> Generator[list[Tagging]]:
        """The results of each file in turn. Without a log, nothing is changed."""
        self.model.prepare()
        found = parallel_map(
            partial(_hear, self.model, self._cache, self._settings),
            [file.path for file in self.files],
            threads=self.threads,
            isolate=lambda _: True,
            on_failure=lambda _, error: _Unread(str(error)),
        )
        with closing(found):
            for file, heard in zip(self.files, found, strict=True):
                yield self._of_file(file, heard, log)

    def _of_file(self, file: Listed, heard: _Heard | _Unread, log: UndoLog | None) -> list[Tagging]:
        is_expected = not file.is_scanned or file.path.suffix.lower() in _EXTENSIONS
        if isinstance(heard, _Unread) and heard.is_other_format and not is_expected:
            self.passed_over["files in other formats"] += 1
            return []
        self.films += 1
        if isinstance(heard, _Unread):
            return [Tagging(path=file.name, status="error", note=heard.cause)]
        self.heard_before += not heard.is_new
        results = [self._decided(file, heard.film, *track) for track in enumerate(heard.tracks)]
        return self._written(heard, results, log) if log else results

    def _decided(self, file: Listed, film: Film, track: int, speech: TrackSpeech) -> Tagging:
        answer, (status, note) = speech.answer, self._rules.decide(film.tags(track), speech)
        new_tag = None
        if status == "to-change":
            new_tag = film.format.code(answer.language or "")
            if file.unlisted_links:
                status, note = "left-alone", "it has hard links elsewhere: name their folder too"
            elif not film.is_writable:
                status, note = "error", "it is read-only"
        return Tagging(
            path=file.name,
            track=track,
            status=status,
            tag=film.tag(track),
            new_tag=new_tag,
            language=answer.language,
            name=answer.name,
            confidence=answer.confidence if answer.language else None,
            shares=answer.shares,
            unnamed_share=answer.unnamed_share,
            note=note,
        )

    def _written(self, heard: _Heard, results: list[Tagging], log: UndoLog) -> list[Tagging]:
        changes = {
            track: heard.film.fields_for(track, result.language or "")
            for track, result in enumerate(results)
            if result.status == "to-change"
        }
        if not changes:
            return results
        log.add(heard.film, changes)
        try:
            edited = write_fields(heard.film, changes)
        except (AudioError, OutputError) as error:
            return [
                replace(one, status="error", note=str(error)) if one.track in changes else one
                for one in results
            ]
        self._cache.get(_key(self._settings, edited), lambda: msgspec.json.encode(heard.tracks))
        return [replace(one, status="changed") if one.track in changes else one for one in results]


def _listed(paths: Iterable[str], passed_over: Counter[str]) -> list[Listed]:
    """Each file once, however many links lead to it."""
    files: dict[object, Listed] = {}
    seen: set[Path] = set()
    for given in paths:
        is_folder = os.path.isdir(given)
        for name in map(str, media_files(Path(given), passed_over)) if is_folder else [given]:
            if (path := Path(os.path.realpath(name))) in seen:
                continue
            seen.add(path)
            status = path.stat() if os.path.isfile(path) else None
            links = status.st_nlink if status else 1
            key = (status.st_dev, status.st_ino) if status and links > 1 else path
            files.setdefault(key, Listed(name, path, is_folder, max(1, links))).unlisted_links -= 1
    return list(files.values())


def _hear(model: Model, cache: FeatureCache, settings: str, path: Path) -> _Heard | _Unread:
    """In a worker."""
    is_new = False

    def compute() -> bytes:
        nonlocal is_new
        is_new = True
        return msgspec.json.encode(hear_film(model, film) if film.fields else [])

    try:
        with watched():
            film = read_film(path)
        stored = cache.get(_key(settings, film), compute)
    except AudioError as error:
        return _Unread(str(error), isinstance(error, NotMedia))
    return _Heard(film, msgspec.json.decode(stored, type=list[TrackSpeech]), is_new)


def _key(settings: str, film: Film) -> str:
    """It survives a move or a new name. The tags count, since they decide how much is heard."""
    return cache_key(settings, film.size, film.modified_ns, film.streams, ascii(film.fields))
