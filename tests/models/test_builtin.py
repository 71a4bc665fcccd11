from concurrent.futures import ThreadPoolExecutor

import pytest
from sounds import EXAMPLES, RATE, noise, run, speech

import tongues
from tongues.models.builtin import SHIPPED_FILE, open_model


def test_the_languages_and_the_size():
    languages = set(open_model("balanced").languages)
    assert len(languages) >= 110
    assert languages >= {"or", "yue", "rw", "kab", "no", "fil", "jv", "la", "haw"}
    assert not languages & {"nb", "nn", "tl", "jw"}
    assert SHIPPED_FILE.stat().st_size < 5e6


@pytest.mark.parametrize("name", ["fast", "balanced", "best"])
def test_each_names_the_examples(name):
    answers = tongues.identify_all(EXAMPLES, model=name)
    assert [answer.language for answer in answers] == ["en", "fr", "it", "ru", "es"]


def test_every_stage_of_best_knows_the_languages():
    best = tongues.load("best")
    for stage in best.stages:
        assert best.languages[stage.system.score(speech("it")).scores.argmax()] == "it"
        assert not stage.system.score(2 * noise(4)).is_speech


def test_less_and_worse_speech_earns_less_confidence(model):
    clear, poor = (
        model.identify(samples, sample_rate=RATE).ranking[0].probability
        for samples in (speech("it", 10), speech("it", 0.8) + noise(0.8))
    )
    assert clear > 0.95 > poor


def test_one_model_serves_many_threads(model):
    paths = sorted(EXAMPLES.glob("*.wav")) * 3
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(model.identify, paths)) == [model.identify(path) for path in paths]


def test_the_docs_list_every_language():
    page = (EXAMPLES.parent / "docs" / "languages.md").read_text("utf-8")
    listed = [line.split()[0] for line in run("models", "languages")[1].splitlines()[1:]]
    assert len(listed) >= 110
    assert [code for code in listed if f"| `{code}` |" not in page] == []
