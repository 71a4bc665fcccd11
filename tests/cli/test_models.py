import shutil

import pytest
from sounds import DATA, PROMPTS, prompts, run

import tongues
from tongues.training.provenance import provenance


def test_show_repeats_what_train_printed_and_keeps_private_things_out(tmp_path):
    (folder := tmp_path / "secret client" / "calls").mkdir(parents=True)
    rows = [
        f"{path},{label},speaker-{label}-{number % 3}\n"
        for language, label in (("it", "it"), ("ru", "[bold]east\x1b[2J"))
        for number, path in enumerate(prompts(language))
    ]
    (folder / "list.csv").write_text("".join(["path,language,speaker\n", *rows]), "utf-8")
    noise = shutil.copy(DATA / "music.opus", folder)
    options = ["--system", "vq", "--set", "codebook_size=8", "--noise", f"recorded={noise}@20"]
    out = tmp_path / "own.tongues"
    _, printed, _ = run("train", folder / "list.csv", *options, "--out", out)
    status, shown, _ = run("models", "show", out)

    assert status == 0
    assert printed.partition("\n")[2] in shown
    assert "Trained on: calls/list.csv" in shown
    assert "noise=recorded=calls/music.opus@20 codebook_size=8" in shown
    assert "[bold]east\\x1b[2J" in shown
    for private in ("secret", "speaker-", PROMPTS.name):
        assert private.encode() not in out.read_bytes()

    italian = tongues.load(out).held_out.classes[1]
    assert (italian.label, italian.speakers, italian.clips) == ("it", 3, 12)
    assert italian.interval[0] < italian.recall <= italian.interval[1]
    (row,) = (line.split() for line in shown.splitlines() if line.startswith("it "))
    assert (row[1], row[2], row[4]) == ("3", "12", f"{italian.recall:.0%}")


@pytest.mark.parametrize(
    ("model", "expected"),
    [("fast", "Trained on: Common Voice"), (DATA / "models" / "prlm-1.tongues", "of 36 clips")],
)
def test_show_takes_built_in_names_and_old_files(model, expected):
    status, shown, _ = run("models", "show", model)
    assert status == 0
    assert expected in shown


def test_no_address_password_or_home_folder_is_recorded(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "mine.csv").touch()
    sources = ["https://me:word@host.invalid/a/list.csv?token=1", tmp_path / "mine.csv"]
    made = provenance(sources, {"scheduler": "tcp://host.invalid:8786", "seed": 1}, None)
    assert (made.corpora, made.options) == (("list.csv", "mine.csv"), ("seed=1",))
