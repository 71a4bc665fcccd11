import csv
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from collections import Counter
from functools import partial

import numpy as np
import psutil
import pytest
from sounds import DATA, EXAMPLES, PROMPTS, run, speech, write

import tongues
from tongues import UsageError

QUICK = DATA / "models" / "vq-1.tongues"


@pytest.fixture
def archive(tmp_path):
    folder = shutil.copytree(PROMPTS / "fr", tmp_path / "archive")
    write(folder / "two tracks.mkv", speech("en", 3), speech("ru", 3))
    shutil.copy(EXAMPLES / "english.wav", folder / 'a "name",\nin two lines.wav')
    (folder / "broken.wav").write_bytes(b"RIFF nothing")
    for name in ("cover.JPG", "film.srt", "film.en.vtt"):
        (folder / name).touch()
    return folder


def rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))


def identify(*paths, **options):
    return list(tongues.identify_archive(paths, model=QUICK, **options))


def started(*arguments, **options):
    command = [sys.executable, "-m", "tongues", "identify", "-m", QUICK, *arguments]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def wait_for_growth(path, size, process):
    while process.poll() is None and not (path.exists() and path.stat().st_size > size):
        time.sleep(0.002)


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv"])
def test_a_file_cut_anywhere_resumes_to_the_same_rows(archive, tmp_path, name):
    out = tmp_path / name
    assert len(identify(archive, out=out)) == len(rows(out)) == 16
    whole = out.read_bytes()
    last_row = whole.rindex(b"\n", 0, -1) + 1
    for size in (0, 400, len(whole) // 2, last_row, len(whole) - 1, len(whole)):
        out.write_bytes(whole[:size])
        identify(archive, out=out)
        assert out.read_bytes() == whole


def test_killed_at_random_moments_it_gives_each_file_exactly_once(tmp_path):
    (folder := tmp_path / "archive").mkdir()
    for number in range(200):
        (folder / f"{number}.wav").symlink_to(EXAMPLES / "french.wav")
    out, chance, kills = tmp_path / "results.jsonl", random.Random(0), 0
    for _ in range(6):
        with started(folder, "--out", out) as process:
            wait_for_growth(out, out.stat().st_size if out.exists() else 0, process)
            time.sleep(chance.uniform(0, 0.05))
            workers = psutil.Process(process.pid).children() if process.poll() is None else []
            process.kill()
            kills += process.wait() == -signal.SIGKILL
        # The pipe closes only when every process that holds it has ended.
        assert not [
            w for w in psutil.wait_procs(workers, 5)[1] if w.status() != psutil.STATUS_ZOMBIE
        ]
    assert kills >= 3
    assert run("identify", folder, "-m", QUICK, "--out", out)[0] == 0
    assert Counter(row["path"] for row in rows(out)) == Counter(map(str, folder.iterdir()))


def test_only_what_changed_or_failed_is_done_again(archive, tmp_path, monkeypatch):
    identify(archive, out=(out := tmp_path / "results.csv"))
    out.chmod(0o600)
    write(archive / "two tracks.mkv", speech("ru", 4))
    write(archive / "broken.wav", speech("ru", 4))
    monkeypatch.chdir(tmp_path)
    again = identify("archive", archive / "broken.wav", out=out)
    assert [answer.path for answer in again] == ["archive/broken.wav", "archive/two tracks.mkv"]
    assert (len(rows(out)), {row["status"] for row in rows(out)} & {"error"}) == (15, set())
    assert out.stat().st_mode & 0o777 == 0o600


def test_an_archive_that_was_moved_with_its_results_is_not_done_again(
    archive, tmp_path, monkeypatch
):
    monkeypatch.chdir(archive)
    identify(".", out="results.jsonl")
    monkeypatch.chdir(archive.rename(tmp_path / "moved"))
    assert [answer.path for answer in identify(".", out="results.jsonl")] == ["broken.wav"]
    assert len(rows(tmp_path / "moved" / "results.jsonl")) == 16


def test_other_settings_and_other_files_are_left_alone(archive, tmp_path):
    identify(archive, out=(out := tmp_path / "results.jsonl"), languages="en,fr")
    assert len(identify(archive, out=out, languages=["French", "eng"])) == 1
    before = out.read_bytes()
    for options in ({}, {"languages": "en,fr", "channels": True}):
        with pytest.raises(UsageError, match="not mixed"):
            identify(archive, out=out, **options)
    with pytest.raises(UsageError, match="not mixed"):
        list(tongues.identify_archive(archive, out=out, model="fast", languages="en,fr"))
    assert out.read_bytes() == before
    others = [
        "path,language\na.wav,de\n",
        "notes",
        '{"path": "a.wav", "track": 0, "channel": null}',
    ]
    for name in ("mine.csv", "mine.jsonl"):
        for text in (*others, others[-1] + "\n"):
            (tmp_path / name).write_text(text)
            with pytest.raises(UsageError, match="left alone"):
                identify(archive, out=tmp_path / name)
            assert (tmp_path / name).read_text() == text
    with pytest.raises(UsageError, match="must end in"):
        identify(archive, out=archive / "broken.wav")


def test_two_runs_do_not_share_a_file(archive, tmp_path):
    first = iter(tongues.identify_archive(archive, model=QUICK, out=tmp_path / "results.csv"))
    next(first)
    status, _, said = run("identify", archive, "-m", QUICK, "--out", tmp_path / "results.csv")
    first.close()
    assert (status, "another run" in said) == (2, True)


def test_a_file_that_hangs_costs_one_row(tmp_path, monkeypatch):
    monkeypatch.setattr("tongues.execution.workers.TIMEOUT_SECONDS", 1)
    os.mkfifo(tmp_path / "stuck.wav")
    answers = identify(EXAMPLES / "french.wav", tmp_path / "stuck.wav", EXAMPLES / "russian.wav")
    assert [answer.error for answer in answers] == [None, "reading it hung for 1 s", None]


def test_the_command_counts_what_it_passes_over_and_keeps_names_as_text(archive, monkeypatch):
    monkeypatch.chdir(archive)
    shutil.copy(EXAMPLES / "french.wav", "=1+1.wav")
    status, out, said = run("identify", ".", "--out", "results.csv", "-m", "fast")
    assert (status, out) == (1, "")
    assert "'=1+1.wav" in [row["path"] for row in rows(archive / "results.csv")]
    assert "subtitles 2, pictures 1" in said
    assert "16 files, 1 failed" in said
    french = next(line.split() for line in said.splitlines() if line.startswith("fr "))
    assert (french[1], float(french[2])) == ("13", pytest.approx(0.016, abs=0.004))


def test_a_manifest_needs_only_paths_and_may_give_parts(tmp_path):
    write(tmp_path / "long.wav", np.concatenate([speech("fr", 6), speech("ru", 6)]))
    (tmp_path / "list.csv").write_text(
        "Calls\nFile;Start;End\nlong.wav;0;6\n\nlong.wav;6;\n;1;2\nlong.wav;20;\n"
    )
    answers = list(tongues.identify_archive(tmp_path / "list.csv", model="fast"))
    assert [(a.language, a.start, a.seconds) for a in answers[:2]] == [("fr", 0, 6), ("ru", 6, 6)]
    assert (answers[2].path[-6:], answers[2].error) == ("line 6", "it has no path")
    assert "after the audio ends" in answers[3].error
    late = list(tongues.timeline_archive(tmp_path / "list.csv", model="fast"))[1]
    assert late.segments[0].start == pytest.approx(6, abs=0.5)


def test_paths_may_be_urls(tmp_path):
    urls = [f"zip://::{tmp_path}/calls.zip", f"file://{EXAMPLES}", "nowhere://a.wav"]
    with zipfile.ZipFile(tmp_path / "calls.zip", "w") as packed:
        packed.write(EXAMPLES / "french.wav", "french.wav")
    answers = identify(*urls, out=tmp_path / "results.jsonl")
    local = identify(EXAMPLES / "french.wav", EXAMPLES)
    assert [answer.ranking for answer in answers[:-1]] == [answer.ranking for answer in local]
    assert "nowhere" in answers[-1].error
    assert len(identify(*urls, out=tmp_path / "results.jsonl")) == 1
    with pytest.raises(tongues.AudioError, match="No such file"):
        tongues.identify(f"file://{EXAMPLES}/french.wav", model=QUICK)


def test_a_full_disk_and_ctrl_c_lose_nothing(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    out = tmp_path / "results.jsonl"
    with started(PROMPTS, "--out", out, preexec_fn=limit_files) as process:
        assert "results.jsonl: cannot write it" in process.stderr.read()
    assert (process.returncode, len(rows(out)) > 2) == (1, True)
    # A shell makes its background jobs ignore Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with started(PROMPTS, "--out", out, preexec_fn=heed) as process:
        wait_for_growth(out, 3000, process)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    identify(PROMPTS, out=out)
    assert len({row["path"] for row in rows(out)}) == len(rows(out)) == 60
