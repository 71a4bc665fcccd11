import json
import shutil
import subprocess
import sys

import pytest
from sounds import EXAMPLES, PROMPTS, run, speech, write

FRENCH = EXAMPLES / "french.wav"


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_examples_as_a_table():
    status, table, _ = run("identify", EXAMPLES)
    assert status == 0
    for name in ("English", "French", "Italian", "Russian", "Spanish"):
        assert name in next(row for row in table.splitlines() if f"{name.lower()}.wav" in row)


def test_json_has_the_documented_fields_and_a_failure_sets_the_status():
    status, printed, _ = run("identify", "missing.wav", FRENCH, "--json")
    missing, found = lines(printed)
    assert status == 1
    assert (missing["path"], missing["status"], missing["language"]) == (
        "missing.wav",
        "error",
        None,
    )
    # The confidence also counts the chance of a language that the model lacks.
    probability, confidence = found.pop("ranking")[0]["probability"], found.pop("confidence")
    assert probability > confidence > 0.9
    assert probability - confidence < 0.02
    assert found.pop("seconds") >= found.pop("speech_seconds") - 0.05 > 2
    assert found == {
        "path": str(FRENCH),
        "track": 0,
        "channel": None,
        "status": "ok",
        "language": "fr",
        "name": "French",
        "shares": {"fr": 1.0},
        "unnamed_share": 0.0,
        "start": None,
        "end": None,
        "tag": None,
        "error": None,
        "id": None,
    }


def test_an_m4a_with_its_index_at_the_end_through_a_pipe(tmp_path):
    data = write(tmp_path / "a.m4a", speech("es", 30), codec="aac").read_bytes()
    assert data.index(b"moov") > data.index(b"mdat")
    (answer,) = lines(run("identify", "-", "--json", stdin=data)[1])
    assert (answer["path"], answer["language"]) == ("-", "es")


def test_a_language_outside_the_candidates():
    status, printed, _ = run("identify", FRENCH, "--languages", "eng,Spanish,DE", "--json")
    assert (status, lines(printed)[0]["status"]) == (0, "other-language")


def test_an_answer_does_not_depend_on_its_company_or_the_cores():
    among_others = lines(run("identify", PROMPTS / "ru", FRENCH, "--json")[1])
    for options in ([], ["--threads", "1"]):
        assert lines(run("identify", FRENCH, "--json", *options)[1]) == among_others[-1:]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--languages", "Klingon"], "does not know Klingon"),
        (["--model", "fastest"], "neither a model file nor one of fast, balanced, best"),
        (["--threads", "0"], "--threads"),
    ],
)
def test_a_wrong_call_exits_with_2(options, message):
    status, printed, said = run("identify", FRENCH, *options)
    assert (status, printed) == (2, "")
    assert message in said


def test_file_names_stay_text_in_the_table(tmp_path):
    shutil.copy(FRENCH, tmp_path / "[red]\x1b[2J\udcff.wav")
    status, table, _ = run("identify", tmp_path, "--model", "fast")
    assert status == 0
    assert r"[red]\x1b[2J\udcff.wav" in table


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "tongues", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "av", "onnxruntime", "scipy", "huggingface_hub", "langcodes"}
