import json
import pickle

import pytest
from sounds import DATA, EXAMPLES

import tongues
from tongues import ModelError
from tongues.systems.table import SYSTEMS

SAVED = DATA / "models"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


def test_every_system_has_a_stored_file():
    assert {name.rpartition("-")[0] for name in EXPECTED} == set(SYSTEMS)


@pytest.mark.parametrize("name", EXPECTED)
def test_stored_files_keep_their_meaning(name):
    """These files are never remade: users hold files like them."""
    model = tongues.load(SAVED / f"{name}.tongues")
    assert model.held_out.clips
    for example, expected in EXPECTED[name].items():
        ranking = model.identify(EXAMPLES / example).ranking
        assert {guess.language: guess.probability for guess in ranking} == pytest.approx(
            expected, abs=0.05
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-10], "damaged"),
        (lambda data: data[:-10] + bytes(10), "checksum"),
        (lambda data: data.replace(b"English", b"Anglish"), "checksum"),
        (
            lambda data: data.replace(b'"tongues_format":"1"', b'"tongues_format":"9"'),
            "upgrade tongues",
        ),
        (lambda data: data.replace(b"tongues_format", b"another_format"), "not a tongues model"),
        (lambda _: pickle.dumps({"a": 1}), "not a tongues model"),
        (lambda _: b"", "not a tongues model"),
    ],
)
def test_a_damaged_or_newer_file_is_a_clear_error(tmp_path, change, message):
    path = tmp_path / "bad.tongues"
    path.write_bytes(change((SAVED / "whisper-1.tongues").read_bytes()))
    with pytest.raises(ModelError, match=rf"bad\.tongues: .*{message}"):
        tongues.load(path)
