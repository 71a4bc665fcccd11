"""Lhotse's recordings, supervisions and cuts. Its own library would bring PyTorch."""

import json
import math
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tongues.audio.folders import is_hidden
from tongues.corpus.clip import Clip
from tongues.corpus.columns import Row, columns_in
from tongues.corpus.edits import Edits, Origin, encoded, new_listing
from tongues.corpus.manifest import (
    BadRow,
    clip_of,
    json_cells,
    json_records,
    rewritten,
    script_path,
)
from tongues.corpus.text_files import first_line, lines_of
from tongues.errors import CorpusError
from tongues.storage.locations import Location, Url, locate

_Record = dict[str, Any]

_RECORDING = {"id", "sources", "sampling_rate", "num_samples"}
_UNREAD_SOURCES = {
    "command": "its source is a command, and commands are never run: give a path",
    "shar": "its audio is in a Shar tar: give the recording.*.tar files",
}


def is_lhotse(path: Location) -> bool:
    with suppress(ValueError, RecursionError):
        record = json.loads(first_line(path))
        return isinstance(record, dict) and bool(
            _is_cut(record) or _is_supervision(record) or record.keys() >= _RECORDING
        )
    return False


def read_lhotse(path: Location, *, labelled: bool = True) -> Iterator[Clip | BadRow]:
    find = partial(_audio_path, path.parent)
    with _recordings_beside(path) as recording_of:
        for number, record in json_records(path):
            place = f"line {number}"
            try:
                rows = list(_rows(record, recording_of, labelled))
            except ValueError as error:
                yield BadRow(place, str(error))
            except LookupError, TypeError, AttributeError, OverflowError:
                yield BadRow(place, "it is not a recording, a supervision or a cut")
            else:
                for part, row in rows:
                    origin = Origin(path, number, part)
                    yield clip_of(place, row, find, origin, None if labelled else "")


def copy_lhotse(path: Location, target: Path, edits: Edits) -> int:
    """Only supervisions have a language, so a new label for anything else drops it."""
    count = 0
    with new_listing(target) as file:
        for number, line in enumerate(lines_of(path, verbatim=True), 1):
            if number not in edits.kept:
                continue
            record = json.loads(line.removeprefix("\ufeff"))
            holders = [record] if _is_supervision(record) else record.get("supervisions") or []
            if not holders and (number, None) in edits.labels:
                continue
            for part, one in enumerate(holders):
                if label := edits.label(number, str(one.get("language") or ""), part):
                    one["language"] = label
                    line = rewritten(line, record)
            file.write(encoded(line))
            count += 1
    return count


def _is_cut(record: _Record) -> bool:
    return str(record.get("type")).endswith("Cut") and "id" in record


def _is_supervision(record: _Record) -> bool:
    """A manifest of our own may name its recordings too, but has their paths."""
    is_timed = {"id", "recording_id", "start", "duration"} <= record.keys()
    return is_timed and not any("path" in columns_in((name,)) for name in record)


def _rows(
    record: _Record, recording_of: Callable[[str], _Record], labelled: bool
) -> Iterator[tuple[int | None, Row]]:
    if _is_supervision(record):
        parts = [(None, record | {"channel": record.get("channel", 0)})]
        recording = recording_of(record["recording_id"])
    elif _is_cut(record):
        if not (recording := record.get("recording", {})):
            raise ValueError(f"this {record['type']} has no recording of its own")
        parts = _cut_parts(record, labelled)
    elif labelled and "sources" in record:
        raise ValueError("a recording has no language: give its supervisions or cuts instead")
    else:
        parts, recording = [(None, {"id": record["id"]})], record
    for part, span in parts:
        said = json_cells({name: span.get(name) for name in ("language", "speaker", "text")})
        for written, channel in _sources(recording, span.get("channel")):
            cells = {"id": str(span["id"]), "path": written} | said | _times(span, recording)
            yield part, Row.of(cells | {"channel": "" if channel is None else str(channel)})


def _cut_parts(cut: _Record, labelled: bool) -> list[tuple[Any, _Record]]:
    """The cut or, if its labels differ, each supervision."""
    supervisions = cut.get("supervisions") or []
    languages = {one.get("language") for one in supervisions} - {None}
    if labelled and len(languages) > 1:
        return [(part, _within(cut, one)) for part, one in enumerate(supervisions)]
    speakers = {one.get("speaker") for one in supervisions}
    said = {
        "language": languages.pop() if len(languages) == 1 else None,
        "speaker": speakers.pop() if len(speakers) == 1 else None,
        "text": " ".join(one["text"] for one in supervisions if one.get("text")),
    }
    return [(None, cut | said)]


def _within(cut: _Record, supervision: _Record) -> _Record:
    """A supervision's times count from its cut's start, and may run over either end."""
    start = max(0, supervision["start"])
    end = min(cut["duration"], supervision["start"] + supervision["duration"])
    return supervision | {"start": cut["start"] + start, "duration": end - start}


def _times(span: _Record, recording: _Record) -> dict[str, str]:
    """On the file's clock, which a change of speed has not touched."""
    start, length = span.get("start", 0), span.get("duration", recording["duration"])
    if not start and length >= recording["duration"] - 0.001:
        return {"start": "", "end": ""}
    changes = recording.get("transforms") or ()
    speed = math.prod(t["kwargs"]["factor"] for t in changes if t["name"] in ("Speed", "Tempo"))
    return {"start": f"{start * speed:.6f}", "end": f"{(start + length) * speed:.6f}"}


def _sources(recording: _Record, channels: Any) -> list[tuple[str, int | None]]:
    """Each file that holds some of those channels, and which of its own. None is all."""
    found: list[tuple[str, int | None]] = []
    for source in recording["sources"]:
        own = source["channels"]
        wanted = own if channels is None else channels if isinstance(channels, list) else [channels]
        held = [at for at, channel in enumerate(own) if channel in wanted]
        if held and source["type"] not in ("file", "url"):
            raise ValueError(_UNREAD_SOURCES.get(source["type"], "its source is not a file"))
        found += [(str(source["source"]), at) for at in ([None] if len(held) == len(own) else held)]
    if not found:
        raise ValueError(f"its recording has no channel {channels}")
    return found


def _audio_path(folder: Location, written: str) -> Location:
    """Lhotse itself looks from the working folder."""
    is_here = not isinstance(folder, Url) and os.path.exists(written)
    return locate(written) if is_here else script_path(folder, written)


@contextmanager
def _recordings_beside(path: Location) -> Iterator[Callable[[str], _Record]]:
    """By id. They wait on disk, since a large corpus has millions."""
    with closing(sqlite3.connect("", check_same_thread=False)) as index:
        index.execute("CREATE TABLE recordings (id TEXT, record TEXT, PRIMARY KEY (id, record))")
        manifests: list[Location] = []

        def recording_of(name: str) -> _Record:
            if not manifests:
                manifests.extend(_recording_manifests(path))
                records = (record for one in manifests for _, record in json_records(one))
                rows = ((ascii(record.get("id")), json.dumps(record)) for record in records)
                index.executemany("INSERT OR IGNORE INTO recordings VALUES (?, ?)", rows)
            query = "SELECT record FROM recordings WHERE id = ?"
            if len(found := index.execute(query, (ascii(name),)).fetchall()) != 1:
                names = ", ".join(one.name for one in manifests)
                raise ValueError(f"{len(found)} recordings have the id {name} in {names}")
            return dict(json.loads(found[0][0]))

        yield recording_of


def _recording_manifests(supervisions: Location) -> list[Location]:
    """The one of the same name or, failing that, all in the folder."""
    folder = supervisions.parent
    own = folder / supervisions.name.replace("supervisions", "recordings")
    if own.name != supervisions.name and (isinstance(own, Url) or own.exists()):
        return [own]
    if isinstance(folder, Url) or not (found := sorted(folder.glob("*recordings*.jsonl*"))):
        raise CorpusError(
            f"{supervisions}: supervisions do not say where their audio is, "
            "and no *recordings*.jsonl.gz lies beside them"
        )
    return [one for one in found if not is_hidden(one.name)]
