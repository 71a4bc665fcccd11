import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sounds import DATA, EXAMPLES, PROMPTS, RATE, prompts, run, silence, speech, tone, write

import tongues
from tongues import Clip, CorpusError, UsageError
from tongues.frontends.functionals import FunctionalsFrontEnd

NAMES = {"fr": "french", "it": "italian", "ru": "russian"}
CORPUS = [Clip(path, language) for language in NAMES for path in prompts(language)]
SMALL_SET = {"system": "pca-lda", "front_end": {"features": "emobase"}}


@pytest.mark.parametrize(
    "options",
    [
        {"system": "gmm", "components": 16},
        {"system": "gmm", "components": 16, "method": "map", "noise": []},
        {"system": "gmm", "components": 16, "preset": "paper"},
        {"system": "vq"},
        {"system": "vq", "preset": "paper"},
        {"system": "vq", "preset": "paper", "front_end": {"method": "lpc"}},
        {"system": "vq", "preset": "paper", "decision": "votes"},
        {"system": "vq", "preset": "paper", "decision": "key-sounds"},
        SMALL_SET,
        {**SMALL_SET, "preset": "paper", "components": 8},
        {**SMALL_SET, "classifier": "svm"},
        {**SMALL_SET, "classifier": "forest", "components": 8},
    ],
    ids=str,
)
def test_each_system_trains_saves_and_identifies(options, tmp_path):
    trained = tongues.train(CORPUS, folds=3, **options)
    trained.save(tmp_path / "model.tongues")
    model = tongues.load(tmp_path / "model.tongues")

    assert model.held_out.accuracy > 0.8
    assert [
        model.identify(EXAMPLES / f"{name}.wav").ranking[0].language for name in NAMES.values()
    ] == list(NAMES)
    assert model.identify(silence(2), sample_rate=RATE).status == "no-speech"
    for samples in (speech("en", 3), speech("en", 0.02)):
        before, after = (one.stages[0].system.score(samples) for one in (trained, model))
        np.testing.assert_array_equal(before.scores, after.scores)


def bark(hertz):
    """A falling pitch under two moving resonances, which passes the VAD."""
    progress, harmonics = np.linspace(0, 1, RATE * 3 // 10), np.arange(1, 25)[:, None]
    pitch, first = hertz * (1.2 - 0.4 * progress), 800 - 500 * progress
    gains = sum(1 / (1 + ((harmonics * pitch - f) / 100) ** 2) for f in (first, 2500 - 1.5 * first))
    sound = (gains * np.sin(2 * np.pi * harmonics * pitch.cumsum() / RATE)).sum(axis=0)
    return np.pad(0.1 * sound * np.hanning(len(sound)) ** 0.5, RATE).astype(np.float32)


def test_noise_that_passes_the_vad_gets_no_language(tmp_path):
    tongues.train(CORPUS, system="gmm", components=16, folds=3).save(tmp_path / "gmm.tongues")
    model = tongues.load(tmp_path / "gmm.tongues")
    # With no test for other languages, nothing but the screen stands in the way.
    (stage,) = model.stages
    stage = replace(stage, calibrator=replace(stage.calibrator, background_scale=0))
    screened, bare = (replace(model, stages=(s,)) for s in (stage, replace(stage, screen=None)))
    barks = [write(tmp_path / f"{hertz}.wav", bark(hertz)) for hertz in (110, 140, 180)]

    assert any(one.language for one in bare.identify_all(barks, languages="fr=999,it,ru"))
    assert not any(one.language for one in screened.identify_all(barks, languages="fr=999,it,ru"))
    assert tongues.evaluate(screened, [Clip(b, "fr") for b in barks]).statuses == {"uncertain": 3}
    assert model.identify(EXAMPLES / "french.wav").language == "fr"


def test_the_papers_gmm_has_84_values_and_refuses_far_too_little_speech():
    system = (
        tongues.train(CORPUS, system="gmm", preset="paper", components=4, folds=2).stages[0].system
    )
    assert [mixture.means.shape for mixture in system.mixtures] == [(4, 84)] * 3
    with pytest.raises(CorpusError, match=r"fr has \d+ s .* too little for 2048 components"):
        tongues.train(CORPUS, system="gmm", preset="paper")
    with pytest.raises(CorpusError, match="too little speech for a codebook of 64"):
        tongues.train(
            [Clip(c.path, c.label, end=1) for c in CORPUS[::6]], system="vq", preset="paper"
        )


def test_one_voice_a_class_gives_answers_but_never_sure_ones():
    model = tongues.train(CORPUS, system="vq", folds=2)
    answers = list(model.identify_all([clip.path for clip in CORPUS]))
    assert np.mean([answer.status == "ok" for answer in answers]) > 0.9
    assert max(answer.ranking[0].probability for answer in answers) < 0.985


def test_one_voice_a_class_earns_only_the_confidence_of_its_smoothed_labels():
    """Label smoothing sets the mean confidence of right answers. It is no cap on single ones."""
    training = [clip for number, clip in enumerate(CORPUS) if number % 3]
    model = tongues.train(training, system="vq", folds=2)

    fresh = list(model.identify_all([clip.path for clip in CORPUS[::3]]))
    assert [answer.language for answer in fresh] == [clip.label for clip in CORPUS[::3]]
    smoothed_label = 0.8 + 0.2 / len(NAMES)
    confidence = np.mean([answer.ranking[0].probability for answer in fresh])
    assert confidence == pytest.approx(smoothed_label, abs=0.05)

    other_voices = model.identify_all(prompts("en") + prompts("es"))
    assert max(answer.ranking[0].probability for answer in other_voices) < 0.9


def test_key_sound_spotting_ignores_every_other_sound():
    model = tongues.train(CORPUS, system="vq", preset="paper", decision="key-sounds", folds=2)
    system = model.stages[0].system
    assert 0.1 < system.score(speech("it")).scores.sum() < 0.95
    system.keys[:] = False
    assert not system.score(speech("it")).scores.any()


@pytest.mark.parametrize(
    ("features", "size"), [("compare", 6373), ("gemaps", 62), ("egemaps", 88), ("emobase", 988)]
)
def test_functionals_are_finite_even_for_short_or_loud_input(features, size):
    for samples in (speech("en", 1), speech("en", 0.01), silence(0.5)):
        vector = FunctionalsFrontEnd(features).extract(samples)["vector"]
        assert vector.shape == (size,)
        assert np.isfinite(vector).all()
    loud, louder = (
        FunctionalsFrontEnd(features).extract(tone(200, 0.5) * gain)["vector"] for gain in (8, 16)
    )
    np.testing.assert_array_equal(loud, louder)


def test_without_opensmile_the_hint_names_its_licence(tmp_path):
    script = (
        "import sys; sys.modules['opensmile'] = None; from tongues.cli.main import main; main()"
    )
    arguments = ["train", PROMPTS, "--system", "pca-lda", "--out", tmp_path / "a.tongues"]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False
    )
    assert done.returncode == 1
    assert "forbids commercial use" in done.stderr
    assert 'pip install ".[opensmile]"' in done.stderr


def test_they_need_no_download_and_cannot_be_extended(empty_cache, tmp_path):
    out = tmp_path / "vq.tongues"
    assert (
        run("train", PROMPTS, "--system", "vq", "--preset", "paper", "-l", "fr,ru", "--out", out)[0]
        == 0
    )
    assert "Russian" in run("identify", prompts("ru")[0], "--model", out)[1]
    assert not (empty_cache / "models").exists()
    with pytest.raises(UsageError, match="a gmm model cannot be extended"):
        tongues.train(CORPUS, extend=DATA / "models" / "gmm-1.tongues")
