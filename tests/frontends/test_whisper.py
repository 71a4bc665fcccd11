import hashlib
import json
import os

import numpy as np
import pytest
from sounds import DATA, EXAMPLES, decoded, prompts, speech

from tongues import UsageError
from tongues.execution.sessions import open_session
from tongues.execution.threads import limit_threads
from tongues.frontends.whisper.frontend import WhisperFrontEnd, graph_inputs
from tongues.frontends.whisper.student import STUDENTS_FOLDER
from tongues.numerics import log_normalised

REFERENCE = json.loads((DATA / "whisper-reference.json").read_text())
CHECKPOINTS = list(REFERENCE) if os.environ.get("TONGUES_TEST_ALL") else ["tiny", "base"]


def ready(*settings, frame_rate=50):
    front_end = WhisperFrontEnd(*settings, frame_rate=frame_rate)
    front_end.prepare()
    return front_end


@pytest.mark.parametrize("checkpoint", CHECKPOINTS)
def test_padded_float32_matches_transformers(checkpoint):
    front_end = ready(checkpoint, "float32", 1500)
    logits = front_end.extract(decoded(EXAMPLES / "french.wav"))["logits"]
    names = front_end.stored.network.token_languages
    assert dict(zip(names, logits, strict=True)) == pytest.approx(REFERENCE[checkpoint], abs=1e-3)


@pytest.mark.parametrize("checkpoint", [name for name in CHECKPOINTS if name != "tiny"])
def test_dropping_the_padding_keeps_the_answer(checkpoint):
    short, padded = ready(checkpoint), ready(checkpoint, "int8", 1500)
    for language in ("fr", "it", "ru"):
        logits = [one.extract(speech(language))["logits"] for one in (short, padded)]
        answers = [short.stored.network.token_languages[one.argmax()] for one in logits]
        assert answers == [language, language]
        assert np.corrcoef(logits)[0, 1] > 0.9


def test_int8_stays_close_to_float32_and_is_far_smaller():
    quantised, exact = ready("base"), ready("base", "float32")
    assert quantised.stored.size_bytes < exact.stored.size_bytes / 3.3
    errors = []
    for path in prompts("fr")[:4] + prompts("ru")[:4]:
        near, true = (one.extract(decoded(path)) for one in (quantised, exact))
        chances = [np.exp(log_normalised(one["logits"])) for one in (near, true)]
        np.testing.assert_allclose(*chances, atol=0.1)
        errors.append([np.linalg.norm(near[n] - true[n]) / np.linalg.norm(true[n]) for n in true])
    assert np.median(errors, axis=0).max() < 0.12


def test_the_kernels_for_processors_without_vnni_give_the_same_scores():
    front_end = ready("base")
    exact = open_session(front_end.stored.path, threads=1, unsigned_weights=True)
    (logits,) = exact.run(["logits"], graph_inputs(speech("fr"), front_end.padding_frames))
    np.testing.assert_allclose(logits[0], front_end.extract(speech("fr"))["logits"], atol=0.5)


def test_features_depend_neither_on_earlier_clips_nor_on_the_cores_used():
    front_end = ready("base")
    first = front_end.extract(speech("en"))
    other = front_end.extract(speech("fr", 9) * 5)
    with limit_threads(1):
        again = front_end.extract(speech("en"))
    for name, array in first.items():
        np.testing.assert_array_equal(array, again[name])
        assert not np.allclose(array, other[name])


def test_a_student_is_the_default_where_there_is_one():
    assert [WhisperFrontEnd(name).frame_rate for name in ("tiny", "base", "small")] == [50, 25, 25]
    with pytest.raises(UsageError, match="only base and small"):
        WhisperFrontEnd("tiny", frame_rate=25)


@pytest.mark.parametrize("seconds", [3.01, 3.03, 29.5, 31])
def test_a_student_answers_as_the_padded_network_does_at_any_length(seconds):
    student, teacher = ready("base", frame_rate=25), ready("base", "int8", 1500)
    heard = np.resize(speech("it"), round(seconds * 16000))
    ours, theirs = (one.extract(heard, steps=11) for one in (student, teacher))
    assert student.network.token_languages[ours["logits"].argmax()] == "it"
    for name in ("logits", "encoder", "encoder_steps"):
        assert ours[name].shape == theirs[name].shape
        assert 0.9 < np.corrcoef(ours[name].ravel(), theirs[name].ravel())[0, 1] < 0.99999


def test_the_students_that_saved_models_depend_on_never_change():
    files = {file.name: file.read_bytes() for file in STUDENTS_FOLDER.iterdir()}
    assert sum(map(len, files.values())) <= 8e6
    assert {name: hashlib.sha256(data).hexdigest()[:16] for name, data in files.items()} == {
        "whisper-base-25hz.safetensors": "847a887c2e96be5e",
        "whisper-small-25hz.safetensors": "36e92646d87d0c14",
    }
