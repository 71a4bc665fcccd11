import json
import pickle
from dataclasses import replace

import pytest
import safetensors.numpy
from safetensors import safe_open
from sounds import DATA, EXAMPLES

import tongues
from tongues import ModelError
from tongues.decide.parameters import DecoderParameters
from tongues.models import file
from tongues.models.builtin import SHIPPED_FILE, open_model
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


def contents(path):
    """A file's format, and its values in order, with the arrays in place of their names."""
    with safe_open(path, "numpy") as opened:
        header = opened.metadata()
    arrays = safetensors.numpy.load_file(path)

    def values(part):
        if isinstance(part, dict | list):
            inner = part.values() if isinstance(part, dict) else part
            return [value for one in inner for value in values(one)]
        return [arrays[part].tobytes() if part in arrays else part]

    return header["tongues_format"], values(json.loads(header["model"]))


@pytest.mark.parametrize(
    "path", [SHIPPED_FILE, *sorted(SAVED.glob("*.tongues"))], ids=lambda p: p.stem
)
def test_a_file_keeps_every_value_when_saved_in_the_current_format(path, tmp_path):
    model = open_model(path)
    model.save(tmp_path / "new.tongues")
    version, saved = contents(tmp_path / "new.tongues")
    assert version == "2"
    # Fields that the file lacked come with their defaults, in between.
    remaining = iter(saved)
    assert all(value in remaining for value in contents(path)[1])
    assert open_model(tmp_path / "new.tongues").fingerprint == model.fingerprint


def test_a_renamed_field_never_falls_back_on_its_default(monkeypatch):
    path = SAVED / "whisper-1.tongues"
    renamed = {**file._RENAMED_KEYS, "whisper_weight": "weight_of_whisper"}
    monkeypatch.setattr(file, "_RENAMED_KEYS", renamed)
    with pytest.raises(ModelError, match="its parameter 'weight_of_whisper' is unknown"):
        open_model(path)


def test_the_decoder_is_saved_and_counts_in_the_fingerprint(tmp_path):
    old = tongues.load(DATA / "models" / "vq-1.tongues")
    assert old.decoder == DecoderParameters()
    tuned = replace(old, decoder=DecoderParameters(correlation=0.3))
    tuned.save(tmp_path / "tuned.tongues")
    opened = tongues.load(tmp_path / "tuned.tongues")
    assert opened.cascade().parameters.correlation == 0.3
    assert opened.fingerprint == tuned.fingerprint != old.fingerprint
