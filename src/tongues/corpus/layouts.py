"""Corpora that are folders: Kaldi data, Common Voice releases, and a folder a language."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path

from tongues.audio.folders import media_files
from tongues.corpus.clip import Clip, clean_label, clean_speaker
from tongues.corpus.manifest import audio_path, read_text, stretch
from tongues.errors import CorpusError

# Folders that sort a language's files by something other than the speaker.
_NOT_SPEAKERS = {"audio", "clips", "wav", "wavs", "flac", "mp3", "train", "dev", "test"}


def read_folder(folder: Path) -> list[Clip]:
    if (folder / "wav.scp").is_file():
        return list(_kaldi(folder))
    for depth in range(3):
        if locales := sorted(
            path for path in folder.glob("*/" * depth + "clips") if _table_of(path.parent)
        ):
            return [
                clip for clips in locales for clip in read_common_voice(_table_of(clips.parent)[0])
            ]
    return list(_language_folders(folder))


def is_common_voice(table: Path) -> bool:
    if table.suffix != ".tsv" or not table.with_name("clips").is_dir():
        return False
    with table.open("rb") as file:
        return b"client_id\tpath\t" in file.readline(1000)


def read_common_voice(table: Path) -> Iterator[Clip]:
    rows = csv.DictReader(
        io.StringIO(read_text(table)), delimiter="\t", quoting=csv.QUOTE_NONE, restval=""
    )
    try:
        for row in rows:
            # Early releases have no locale column.
            label = clean_label(row.get("locale") or table.resolve().parent.name)
            path = table.parent / "clips" / row["path"]
            yield Clip(path, label, clean_speaker(row["client_id"]), row.get("sentence", ""))
    except csv.Error as error:
        raise CorpusError(f"{table}, line {rows.line_num}: {error}") from error


def _table_of(locale: Path) -> list[Path]:
    """A locale's tables, best to train on first: `validated.tsv` holds its test speakers too."""
    tables = (locale / name for name in ("train.tsv", "validated.tsv"))
    return [table for table in tables if table.is_file() and is_common_voice(table)]


def _language_folders(folder: Path) -> Iterator[Clip]:
    for path in media_files(folder):
        parts = path.relative_to(folder).parts
        if len(parts) < 2:
            raise CorpusError(
                f"{path} is in no language's folder. A corpus is a manifest, or a folder that "
                "holds a folder for each language."
            )
        speaker = next((part for part in parts[1:-1] if part.lower() not in _NOT_SPEAKERS), "")
        yield Clip(path, clean_label(parts[0]), clean_speaker(speaker))


def _kaldi(folder: Path) -> Iterator[Clip]:
    recordings, labels = _kaldi_table(folder / "wav.scp"), _kaldi_table(folder / "utt2lang")
    speakers, texts, segments = (
        _kaldi_table(folder / name) if (folder / name).exists() else {}
        for name in ("utt2spk", "text", "segments")
    )
    problems = []
    for utterance in segments or recordings:
        try:
            recording, *times = segments[utterance].split()[:3] if segments else (utterance, "", "")
            if len(times) != 2:
                raise ValueError("its line in segments needs a recording, a start and an end")
            start, end = stretch(times[0], "" if times[1] == "-1" else times[1])
            if not (written := recordings.get(recording)):
                raise ValueError(f"wav.scp has no path for {recording}")
            if written.endswith("|"):
                raise ValueError("wav.scp gives a command, and commands are never run: give a path")
            if not labels.get(utterance):
                raise ValueError("utt2lang gives it no language")
        except ValueError as error:
            problems.append(f"{utterance}: {error}")
            continue
        # Kaldi's relative paths start from where its scripts run, commonly two folders up.
        places = [
            audio_path(base, written) for base in (folder, Path(), folder.resolve().parent.parent)
        ]
        path = next(filter(os.path.exists, places), places[0])
        # By Kaldi's convention, an utterance that is its own speaker has an unknown one.
        speaker = speakers.get(utterance, "")
        known = None if speaker == utterance else clean_speaker(speaker)
        yield Clip(
            path, clean_label(labels[utterance]), known, texts.get(utterance, ""), start, end
        )
    if problems:
        raise CorpusError.listing(f"{folder} has utterances that cannot be used", problems)


def _kaldi_table(path: Path) -> dict[str, str]:
    text = read_text(path)
    if "\0" in text:
        raise CorpusError(f"{path}: it is not UTF-8 text")
    table: dict[str, str] = {}
    for line in filter(str.strip, text.split("\n")):
        key, value, *_ = *line.strip().split(maxsplit=1), ""
        if table.setdefault(key, value) != value:
            raise CorpusError(f"{path}: {key} stands twice, with different values")
    return table
