import numpy as np
import pytest
from sounds import EXAMPLES, PROMPTS, RATE, music, prompts, run, silence, speech, write
from toy import NearestMean, Spectrum

import tongues
from tongues import Clip, CorpusError, UsageError
from tongues.systems.table import SYSTEMS


@pytest.fixture
def toy(monkeypatch):
    monkeypatch.setitem(SYSTEMS, "toy", NearestMean)


def clips(language, label=None):
    return [Clip(path, label or language) for path in prompts(language)]


def test_a_second_system_trains_saves_identifies_and_evaluates(toy, tmp_path):
    corpus = clips("fr", "woman") + clips("it", "man")
    trained = tongues.train(corpus, system="toy", front_end={"size": 256})
    trained.save(tmp_path / "toy.tongues")
    model = tongues.load(tmp_path / "toy.tongues")

    assert model.stages[0].system.front_end == Spectrum(256)
    assert model.held_out == trained.held_out
    assert model.held_out.accuracy > 0.9
    answers = model.identify_all([EXAMPLES / "french.wav", EXAMPLES / "italian.wav"])
    assert [answer.language for answer in answers] == ["woman", "man"]
    assert model.identify(silence(3), sample_rate=RATE).status == "no-speech"
    assert tongues.evaluate(model, corpus).accuracy > 0.9


def test_the_held_out_figure_does_not_reward_knowing_the_voice(toy):
    def corpus(named):
        voices = {"fr": "a", "it": "a", "en": "b", "ru": "b"}
        return [
            Clip(path, label, voice if named else None)
            for voice, label in voices.items()
            for path in prompts(voice)
        ]

    by_clip, by_speaker = (
        tongues.train(corpus(named), system="toy").held_out for named in (False, True)
    )
    assert (by_clip.split_by_clip, by_speaker.split_by_clip) == (("a", "b"), ())
    assert by_clip.accuracy > by_speaker.accuracy + 0.2


def test_a_second_run_extracts_nothing_but_new_settings_do(toy, empty_cache, monkeypatch):
    corpus = clips("fr") + clips("it")
    tongues.train(corpus, system="toy")
    monkeypatch.setattr(Spectrum, "extract", lambda *_: pytest.fail("extracted again"))
    tongues.train(corpus, system="toy", seed=1)
    with pytest.raises(pytest.fail.Exception):
        tongues.train(corpus, system="toy", front_end={"size": 64})


def test_one_long_recording_a_class_is_enough(toy, tmp_path):
    corpus = [
        Clip(write(tmp_path / f"{code}.wav", speech(code, 62)), code) for code in ("fr", "it")
    ]
    held_out = tongues.train(corpus, system="toy").held_out
    assert (held_out.clips, held_out.correct, held_out.split_by_clip) == (8, 8, ("fr", "it"))


def test_regions_are_classes_only_where_there_are_two(toy):
    corpus = clips("en", "en-US") + clips("fr", "fr-CA") + clips("it", "fr-FR")
    model = tongues.train(corpus, system="toy")
    assert model.languages == ["en", "fr-CA", "fr-FR"]
    assert [outcome.label for outcome in model.cascade("French").candidates.outcomes] == [
        "fr-CA",
        "fr-FR",
    ]


def test_corpora_that_cannot_be_trained_on(toy, tmp_path):
    with pytest.raises(CorpusError, match="needs 2 to"):
        tongues.train(clips("en"), system="toy")
    with pytest.raises(CorpusError, match="only one clip of fr"):
        tongues.train(clips("en") + clips("fr")[:1], system="toy")
    quiet = [Clip(write(tmp_path / f"{n}.wav", silence(n)), "de") for n in (1, 2)]
    with pytest.raises(CorpusError, match="too little speech was found for de"):
        tongues.train(clips("en") + quiet, system="toy")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shrinkge": 0.1}, r"no option shrinkge\. Did you mean shrinkage"),
        ({"fold": 3}, "Did you mean folds"),
        ({"front_end": {"chekpoint": "base"}}, r"Did you mean front_end\.checkpoint"),
        ({"front_end": {"checkpoint": "huge"}}, "no Whisper checkpoint is named 'huge'"),
        ({"shrinkage": 7}, "shrinkage"),
        ({"folds": "many"}, "folds"),
        ({"system": "wisper"}, "no system 'wisper'"),
        ({"languages": "en,Thai"}, "the corpus has no Thai"),
        ({"extend": "fast", "shrinkage": 0.1}, "drop shrinkage"),
    ],
)
def test_a_wrong_option_is_an_error(options, message):
    with pytest.raises(UsageError, match=message):
        tongues.train(PROMPTS, **options)


def test_the_default_system_learns_users_classes_and_knows_its_limits(tmp_path):
    corpus = clips("en") + clips("es") + clips("it", "my dialect")
    trained = tongues.train(corpus)
    trained.save(tmp_path / "own.tongues")
    model = tongues.load(tmp_path / "own.tongues")

    answers = [
        model.identify(EXAMPLES / f"{name}.wav") for name in ("english", "spanish", "italian")
    ]
    assert [answer.language for answer in answers] == ["en", "es", "my dialect"]
    assert max(answer.confidence for answer in answers) < 0.99, (
        "one voice a class calls for caution"
    )
    assert model.identify(speech("ru"), sample_rate=RATE).status == "other-language"
    assert {answer.status for answer in model.identify_all(prompts("ru"))} == {"other-language"}
    assert model.identify(music(20), sample_rate=RATE).status == "no-speech"
    before, after = (one.stages[0].system.score(speech("fr")) for one in (trained, model))
    np.testing.assert_array_equal(before.scores, after.scores)


def test_extending_adds_a_class_and_keeps_the_rest(tmp_path):
    # Speech played backwards stands for a language that no model knows.
    def backwards(paths):
        return [write(tmp_path / f"{path.stem}.wav", Clip(path, "").mono()[::-1]) for path in paths]

    corpus = [Clip(path, "backwards") for path in backwards(prompts("ru"))]
    tongues.train(corpus, extend="balanced").save(tmp_path / "more.tongues")
    model = tongues.load(tmp_path / "more.tongues")
    assert model.languages == [*tongues.load().languages, "backwards"]
    assert model.identify(*backwards([EXAMPLES / "russian.wav"])).language == "backwards"
    assert [answer.language for answer in model.identify_all(EXAMPLES)] == [
        "en",
        "fr",
        "it",
        "ru",
        "es",
    ]
    forwards = Clip(EXAMPLES / "french.wav", "").mono()
    both = np.concatenate([forwards, Clip(EXAMPLES / "russian.wav", "").mono()[::-1]])
    assert set(model.timeline(both, sample_rate=RATE).shares) == {"fr", "backwards"}


def test_the_command_reads_toml_lets_flags_win_and_warns_about_voices(tmp_path):
    config, out = tmp_path / "options.toml", tmp_path / "own.tongues"
    config.write_text('languages = ["en", "ru"]\nfolds = 2\n[front_end]\ncheckpoint = "base"\n')
    flags = ["--folds", 3, "--set", "front_end.checkpoint=tiny", "--noise", "telephone"]
    status, printed, _ = run("train", PROMPTS, "--config", config, *flags, "--out", out)
    assert status == 0
    assert "2 classes (en, ru)" in printed
    assert "of 24 clips, 3 folds by clip" in printed
    assert "may measure voices, not languages" in printed
    assert tongues.load(out).stages[0].system.front_end.checkpoint == "tiny"
    assert "Russian" in run("identify", EXAMPLES / "russian.wav", "--model", out)[1]


def test_the_command_never_writes_over_another_kind_of_file(tmp_path):
    recording = write(tmp_path / "precious.wav", speech("en"))
    before = recording.read_bytes()
    status, _, said = run("train", PROMPTS, "--out", recording)
    assert (status, recording.read_bytes()) == (2, before)
    assert "is not a tongues model" in said
