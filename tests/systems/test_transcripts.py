import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sounds import EXAMPLES, PROMPTS, RATE, decoded, prompts, run, speech

import tongues
from tongues import Clip, CorpusError, ModelError, UsageError
from tongues.frontends.transcribers import frontend
from tongues.frontends.transcribers.frontend import RecogniserFrontEnd
from tongues.frontends.transcribers.transcript import Transcript

CORPUS = [Clip(path, language) for language in ("en", "it", "ru") for path in prompts(language)]
PLAIN = {"folds": 3, "noise": [], "small_corpus_noise": []}
MEMBERS = [{"system": "vq", "codebook_size": 32}, "prlm"]


def written(recogniser, samples):
    front_end = RecogniserFrontEnd(recogniser)
    front_end.prepare()
    return Transcript.from_features(front_end.extract(samples))


@pytest.mark.parametrize(
    ("recogniser", "expected"),
    [
        ("words", "that is not"),
        ("wav2vec2-letters", "p l e a s e | t r y"),
        ("phones", "L IY"),
    ],
)
def test_english_is_written_down_in_time_whatever_came_before(recogniser, expected):
    english = decoded(EXAMPLES / "english.wav")
    first = written(recogniser, english)
    assert expected in " ".join(first.tokens)
    assert (np.diff(first.times.ravel()) >= -1e-6).all()
    assert len(english) / RATE - 1 < first.times.max() <= len(english) / RATE + 0.02
    assert written(recogniser, speech("ru", 3) * 0.1).tokens != first.tokens
    assert written(recogniser, english).tokens == first.tokens


@pytest.mark.parametrize(
    "options",
    [
        {"system": "prlm"},
        {"system": "prlm", "preset": "paper"},
        {"system": "prlm", "order": 1, "distinctive": 5},
        {"system": "prlm", "transcribers": "phones,units"},
        {"system": "transcript", "transcribers": ["units"]},
        {"system": "transcript", "transcribers": "wav2vec2-words", "classifier": "multinomial"},
        *(
            {"system": "transcript", "preset": "paper", "classifier": kind}
            for kind in ("svm", "knn", "forest", "tree", "multinomial", "bayes")
        ),
        {"system": "fusion", "members": "vq,prlm"},
        {"system": "fusion", "members": MEMBERS, "classifier": "logistic"},
        {"system": "fusion", "members": MEMBERS, "classifier": "multinomial"},
        {"system": "fusion", "members": MEMBERS, "classifier": "rnn", "inputs": "decisions"},
        {
            "system": "fusion",
            "members": [{"system": "whisper", "front_end": {"checkpoint": "base"}}, "prlm"],
        },
    ],
    ids=str,
)
def test_each_system_trains_saves_and_identifies(options, tmp_path):
    if options.get("classifier") == "rnn":
        pytest.importorskip("torch")
    trained = tongues.train(CORPUS, **PLAIN, **options)
    trained.save(tmp_path / "model.tongues")
    model = tongues.load(tmp_path / "model.tongues")
    assert model.held_out.accuracy > 0.4
    assert tongues.evaluate(model, CORPUS).accuracy > 0.65
    assert model.identify(EXAMPLES / "russian.wav") == trained.identify(EXAMPLES / "russian.wav")


@pytest.mark.parametrize("system", ["prlm", "transcript"])
def test_the_default_transcriber_needs_no_extra(monkeypatch, system):
    monkeypatch.setitem(sys.modules, "pocketsphinx", None)
    model = tongues.train(CORPUS, system=system, **PLAIN)
    assert model.stages[0].system.transcribers == ["wav2vec2-letters"]


@pytest.fixture
def own(monkeypatch):
    """A transcriber that writes down loudness, and nothing for a short window."""
    monkeypatch.setattr(frontend, "_recognisers", dict(frontend._recognisers))
    calls = []

    def loudness(samples):
        calls.append(len(samples))
        steps = samples[: len(samples) // 800 * 800].reshape(-1, 800).std(axis=1)
        return " ".join(f"l{int(40 * step)}" for step in steps) if len(samples) > 2 * RATE else ""

    tongues.add_transcriber("loudness", loudness)
    return calls


@pytest.mark.parametrize("system", ["prlm", "transcript", "fusion"])
def test_an_empty_transcript_is_uncertain_even_under_a_strong_prior(own, system):
    options = {"transcribers": "loudness"}
    if system == "fusion":
        options = {"members": [{"system": one, **options} for one in ("prlm", "transcript")]}
    model = tongues.train(CORPUS, system=system, **PLAIN, **options)
    own.clear()
    answer = model.identify(speech("it", 1.5), sample_rate=RATE, languages="en=99,it=1")
    assert (answer.status, answer.language, answer.ranking) == ("uncertain", None, ())
    assert len(own) == 1, "members that share a transcriber run it once"
    assert model.identify(speech("it"), sample_rate=RATE).ranking


def test_a_users_transcripts_are_cached_until_the_function_changes(own, tmp_path):
    options = {"system": "prlm", "transcribers": "loudness", **PLAIN}
    tongues.train(CORPUS, **options).save(tmp_path / "own.tongues")
    own.clear()
    tongues.train(CORPUS, **options)
    assert own == []
    tongues.add_transcriber("loudness", lambda _: "")
    with pytest.raises(CorpusError, match="no token"):
        tongues.train(CORPUS, **options)
    status, _, said = run("identify", EXAMPLES / "english.wav", "-m", tmp_path / "own.tongues")
    assert status == 1
    assert "add_transcriber" in said


def test_fusion_learns_from_out_of_fold_outputs_only():
    """With shuffled labels, a member that has learnt its clips by heart must earn no trust."""
    labels = np.random.default_rng(0).permutation([clip.label for clip in CORPUS]).tolist()
    shuffled = [replace(clip, label=label) for clip, label in zip(CORPUS, labels, strict=True)]
    members = [{"system": "transcript", "classifier": "tree"}, "prlm"]
    model = tongues.train(shuffled, system="fusion", members=members, **PLAIN)
    assert model.held_out.accuracy < 0.6
    assert model.identify(EXAMPLES / "russian.wav").status != "ok"


def test_the_manifests_text_serves_evaluate_but_not_audio():
    words = {"en": "Please, enter", "it": "prego inserire", "ru": "введите пароль"}
    corpus = [replace(clip, text=words[clip.label]) for clip in CORPUS]
    model = tongues.train(corpus, system="transcript", transcribers="text", **PLAIN)
    assert tongues.evaluate(model, corpus).accuracy == 1
    assert tongues.evaluate(model, CORPUS).statuses == {"uncertain": len(CORPUS)}
    with pytest.raises(UsageError, match="cannot take audio"):
        model.identify(EXAMPLES / "english.wav")
    with pytest.raises(CorpusError, match="needs a text column"):
        tongues.train(CORPUS, system="transcript", transcribers="text", **PLAIN)


def test_a_saved_network_needs_no_torch(tmp_path):
    pytest.importorskip("torch")
    model = tongues.train(CORPUS, system="transcript", classifier="rnn", **PLAIN | {"folds": 2})
    model.save(tmp_path / "rnn.tongues")
    code = "import sys, tongues; sys.modules['torch'] = None; "
    code += "print(tongues.identify(sys.argv[1], model=sys.argv[2]).ranking[0].language)"
    command = [sys.executable, "-c", code, prompts("ru")[0], tmp_path / "rnn.tongues"]
    assert subprocess.check_output(command, text=True) == "ru\n"


@pytest.mark.parametrize(
    ("module", "options", "extra"),
    [("pocketsphinx", {"preset": "paper"}, "sphinx"), ("torch", {"classifier": "rnn"}, "torch")],
)
def test_a_missing_extra_gives_its_command(monkeypatch, module, options, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModelError, match=rf'pip install "\.\[{extra}\]"'):
        tongues.train(CORPUS, system="transcript", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"system": "prlm", "transcribers": "phone"}, "must be some of phones"),
        ({"system": "fusion", "members": "gmm"}, "two members"),
        ({"system": "fusion", "members": "gmm,hmm"}, "no system 'hmm'"),
        ({"system": "fusion", "members": ["gmm", {"system": "vq", "size": 3}]}, "no option size"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(UsageError, match=message):
        tongues.train(CORPUS, **options)


def test_explain_gives_the_transcript_and_compares_phones(tmp_path):
    path = tmp_path / "prlm.tongues"
    tongues.train(CORPUS, system="prlm", transcribers="phones", **PLAIN).save(path)
    _, out, _ = run("explain", EXAMPLES / "english.wav", "-m", path, "--json")
    explained = json.loads(out)
    units = [unit["sound"] for unit in explained["units"]]
    phones = [token for token in explained["transcripts"]["phones"].split() if token != "SIL"]
    assert units == phones != []

    status, out, _ = run("explain", PROMPTS, "-m", path, "--out", tmp_path / "phones.png")
    assert status == 0
    assert "fricative" in out
    assert (tmp_path / "phones.png").stat().st_size > 10_000
    report = tongues.explain_corpus(path, CORPUS)
    assert max(report.entropies.values()) <= np.log2(3) + 1e-3
    assert sum(report.pair_entropies["en/it"].values()) == pytest.approx(1, abs=1e-3)
    assert report.distinctive["en"] != report.distinctive["ru"]
    # Every token is a vowel, a consonant or a pause.
    phones = [sum(aspects["kind"].values()) for aspects in report.articulation.values()]
    pause_shares = report.unigrams[:, report.common.index("SIL")]
    assert np.rint(phones / (1 - pause_shares)).sum() == report.tokens
    for aspects in report.articulation.values():
        totals = {sum(aspects[by].values()) for by in ("place", "manner")}
        assert totals == {aspects["kind"]["consonant"]}
