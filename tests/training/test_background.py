import numpy as np
import pytest
from sounds import EXAMPLES, RATE, prompts, speech

import tongues
from tongues import Clip
from tongues.models import builtin

BASE = {"front_end": {"checkpoint": "base"}, "folds": 2}


def clips(language, label=None):
    return [Clip(path, label or language) for path in prompts(language)]


def statuses(model, *languages):
    """Of three stretches of 8 s in each."""
    stretches = (part for code in languages for part in np.split(speech(code, 24), 3))
    return [model.identify(part, sample_rate=RATE).status for part in stretches]


@pytest.fixture(scope="module")
def trained():
    return tongues.train(clips("it") + clips("ru"), **BASE)


def test_other_built_in_languages_are_turned_away_and_its_own_are_not(trained):
    assert set(statuses(trained, "en", "fr")) == {"other-language"}
    spanish = trained.identify_all(prompts("es"))
    assert sum((answer.confidence or 0) >= 0.9 for answer in spanish) <= 2
    answers = trained.identify_all([EXAMPLES / "italian.wav", EXAMPLES / "russian.wav"])
    assert [answer.language for answer in answers] == ["it", "ru"]
    italian = trained.held_out.classes[0]
    assert italian.includes == ("it",)
    assert italian.taken_for["it"] > 0.5
    assert len({*italian.takes} - {"it"}) == 3


def test_a_saved_model_needs_no_built_in_one(trained, tmp_path, monkeypatch):
    trained.save(tmp_path / "own.tongues")
    monkeypatch.setattr(builtin, "_shipped", lambda: pytest.fail("a refit would change it"))
    model = tongues.load(tmp_path / "own.tongues")
    for name in ("italian", "spanish"):
        assert model.identify(EXAMPLES / f"{name}.wav") == trained.identify(
            EXAMPLES / f"{name}.wav"
        )


def test_a_label_of_the_users_own_stands_for_the_languages_that_it_holds():
    mixed = [clip for code in ("es", "fr", "it", "ru") for clip in clips(code, "foreign")]
    model = tongues.train(clips("en", "local") + mixed, **BASE)
    includes = {one.label: set(one.includes) for one in model.held_out.classes}
    assert includes["local"] == {"en"}
    assert includes["foreign"] & {"fr", "it", "ru"}
    assert model.identify(EXAMPLES / "french.wav").language == "foreign"
    assert "de" not in model.stages[0].system.background.included


def test_a_class_named_as_another_language_does_not_claim_the_one_it_is_taken_for():
    # Lombard is no variety of Italian, and Swiss German is none of Russian.
    model = tongues.train(clips("it", "lmo") + clips("ru", "gsw") + clips("en", "sco"), **BASE)
    assert model.stages[0].system.background.included == ("en",)


def test_extending_takes_the_new_language_out_of_the_background(trained):
    model = tongues.train(clips("fr"), extend=trained, folds=2)
    assert model.identify(EXAMPLES / "french.wav").language == "fr"
    assert set(statuses(model, "en")) == {"other-language"}


def test_the_background_can_be_left_out():
    model = tongues.train(clips("it") + clips("ru"), background=False, **BASE)
    assert model.stages[0].system.background is None
    assert model.held_out.classes[0].includes == ()
    assert model.identify(EXAMPLES / "italian.wav").language == "it"
