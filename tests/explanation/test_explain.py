import json
import shutil

import numpy as np
import pytest
from sounds import EXAMPLES, PROMPTS, decoded, prompts, run, silence, speech, write

import tongues
from tongues import Clip, CorpusError, UsageError
from tongues.corpus.label_files import Mark, marks_beside

TEXTGRID = """File type = "ooTextFile"
Object class = "TextGrid"

0
2
<exists>
2
"IntervalTier"
"words"
0
2
1
0
2
"désolé"
"IntervalTier"
"syllables"
0
2
3
0
0.5
""
0.5
0.625
"dé"
0.625
2
"zo"
"""
MARKS = [Mark(0.5, 0.625, "dé"), Mark(0.625, 2, "zo")]


@pytest.fixture(scope="module")
def codebooks(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "vq.tongues"
    tongues.train(PROMPTS, system="vq", preset="paper", languages="fr,it,ru", folds=2).save(path)
    return path


@pytest.mark.parametrize(
    ("extension", "content"),
    [
        (".TextGrid", TEXTGRID.encode()),
        (".TextGrid", TEXTGRID.replace("\n", "\r\n").encode("utf-16")),
        (".txt", "0.5\t0.625\tdé\n0.625\t2\tzo\n".encode()),
        (
            ".txt",
            "\ufeff0,625\t2\tzo\r\n\\\t100\t900\r\n\r\n0,5\t0,625\tdé\r\n1\t1\tpoint\r\n".encode(),
        ),
    ],
)
def test_label_files_as_praat_and_audacity_save_them(tmp_path, extension, content):
    (tmp_path / f"a{extension}").write_bytes(content)
    assert marks_beside(tmp_path / "a.wav", "Syllables") == MARKS


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.txt", "", "lies beside it"),
        ("a.txt", "what was said", "line 1: expected a start"),
        ("a.txt", "2\t1\tba", "line 1"),
        ("a.txt", "", "names no stretch"),
        ("a.TextGrid", "rubbish", "cannot be read as a TextGrid"),
        ("a.TextGrid", TEXTGRID, "--tier: words, syllables"),
    ],
)
def test_wrong_label_files(tmp_path, name, text, message):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(CorpusError, match=message):
        marks_beside(tmp_path / "a.wav")


@pytest.mark.parametrize("which", ["vq", "gmm", "fast"])
def test_votes_follow_the_language_along_the_recording(which, codebooks, tmp_path):
    if which == "gmm":
        which = tongues.train(
            PROMPTS, system="gmm", preset="paper", components=16, languages="fr,it", folds=2
        )
    path = write(
        tmp_path / "two.wav", np.concatenate([speech("fr", 4), silence(5), speech("it", 4)])
    )
    units = tongues.explain(codebooks if which == "vq" else which, path).units
    early = [unit.language for unit in units if unit.end < 4.3]
    late = [unit.language for unit in units if unit.start > 8.7]
    assert len(early) + len(late) == len(units) > 20
    assert (max(early, key=early.count), max(late, key=late.count)) == ("fr", "it")
    assert all(0.099 < unit.end - unit.start < 0.151 for unit in units)


def test_the_command_takes_units_from_a_label_file_and_draws_them(codebooks, tmp_path):
    recording, picture = shutil.copy(EXAMPLES / "french.wav", tmp_path), tmp_path / "units.svg"
    (tmp_path / "french.txt").write_text("0.5\t0.625\t<b>$x^$\n0.625\t2\tzo\n")
    for _ in range(2):
        status, printed, _ = run(
            "explain", recording, "-m", codebooks, "--labels", "--json", "--out", picture
        )
        assert status == 0
    units = json.loads(printed)["units"]
    assert [(u["start"], u["end"], u["sound"]) for u in units] == [
        (0.5, 0.625, "<b>$x^$"),
        (0.625, 2, "zo"),
    ]
    assert units[1]["language"] == "fr"
    assert "&lt;b&gt;$x^$" in picture.read_text("utf-8")


def test_silence_is_explained_as_no_speech(codebooks, tmp_path):
    quiet = write(tmp_path / "quiet.wav", silence(1))
    assert run("explain", quiet, "-m", codebooks, "--out", tmp_path / "a.png")[:2] == (
        0,
        "Answer: no-speech\n",
    )


def test_a_corpus_gives_key_sounds_and_one_sounds_confusions(codebooks, tmp_path):
    status, printed, _ = run(
        "explain", PROMPTS, "-m", codebooks, "--sound", "s07", "--json", "--out", tmp_path / "a.png"
    )
    report = json.loads(printed)
    assert (status, report["clips"], report["sound"]) == (0, 36, "s07")
    assert list(report["sounds"]) == ["fr", "it", "ru"]
    assert (
        min(report["vote_accuracy"], report["key_sound_accuracy"])
        > 0.9
        > 1 / 3
        < report["unit_accuracy"]
    )
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "Sounds that contribute most" in run("explain", PROMPTS, "-m", codebooks)[1]


def test_labelled_sounds_keep_their_names(codebooks, tmp_path):
    corpus = []
    for language, own in (("fr", "ou"), ("it", "gli")):
        for number, path in enumerate(prompts(language)[:4]):
            corpus.append(
                Clip(write(tmp_path / f"{language}{number}.wav", decoded(path)), language)
            )
            corpus[-1].path.with_suffix(".txt").write_text(f"0.3\t1.5\tda\n1.5\t3\t{own}\n")
    report = tongues.explain_corpus(codebooks, corpus, labels=True)
    assert {one.name for one in report.sounds["it"]} == {"da", "gli"}
    assert (report.sound, list(report.confusion)) == ("da", ["fr", "it"])
    for label, row in report.confusion.items():
        assert sum(row.values()) == 4
        assert row[label] >= 3
    with pytest.raises(UsageError, match="There are: da, gli, ou"):
        tongues.explain_corpus(codebooks, corpus, labels=True, sound="ka")
    with pytest.raises(UsageError, match="does not score single sounds"):
        tongues.explain_corpus("fast", corpus)
