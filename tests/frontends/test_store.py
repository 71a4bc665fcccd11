import json
import shutil
import subprocess
import sys
import zlib
from contextlib import contextmanager

import onnx
import pytest
from huggingface_hub import hf_hub_download
from sounds import run

from tongues import ModelError
from tongues.frontends.whisper.frontend import WhisperFrontEnd

TINY = WhisperFrontEnd("tiny").stored


@pytest.fixture
def no_hub(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def test_two_processes_download_and_build_once_then_need_no_network(
    empty_cache, tmp_path, monkeypatch
):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    command = [sys.executable, "-m", "tongues", "models", "fetch", "whisper-tiny"]
    processes = [subprocess.Popen(command, stderr=subprocess.PIPE, text=True) for _ in range(2)]
    said = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert said.count("Downloading openai/whisper-tiny (67 MB)") == said.count("Building") == 1
    assert not list(empty_cache.rglob("*.safetensors"))
    TINY.open(threads=1)

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert run("models", "fetch", "whisper-tiny") == (0, "whisper-tiny is ready.\n", "")
    assert run("models", "remove", "whisper-tiny")[0] == 0
    assert not TINY.folder.exists()


def test_no_network_is_a_clear_error(empty_cache, no_hub):
    status, _, said = run("models", "fetch", "whisper-tiny")
    assert status == 1
    assert "cannot download openai/whisper-tiny" in said
    assert not TINY.path.exists()


def test_weights_can_come_from_a_folder_if_they_are_the_pinned_ones(empty_cache, tmp_path):
    folder = tmp_path / "weights"
    folder.mkdir()
    (folder / "other.safetensors").write_bytes(b"something else")
    with pytest.raises(ModelError, match="no file in it is the model"):
        TINY.ensure(folder)

    pinned = TINY.network
    weights = hf_hub_download(pinned.repository, "model.safetensors", revision=pinned.revision)
    (folder / "model.safetensors").symlink_to(weights)
    assert run("models", "fetch", "whisper-tiny", "--from", folder)[0] == 0
    TINY.open(threads=1)

    (TINY.folder / "weights.bin").write_bytes(b"cut short")
    with pytest.raises(ModelError, match="tongues models remove whisper-tiny"):
        TINY.open(threads=1)


@pytest.fixture(scope="module")
def built():
    return TINY.ensure().parent


@contextmanager
def changed_copy(built, folder):
    """A sound build, whose graph the caller changes."""
    shutil.copytree(built, folder)
    model = onnx.load(graph := folder / "graph.onnx", load_external_data=False)
    yield model.graph
    graph.write_bytes(model.SerializeToString())
    seal = json.loads((folder / "seal.json").read_text())
    seal["graph.onnx"] = "", zlib.crc32(graph.read_bytes())
    (folder / "seal.json").write_text(json.dumps(seal))


def as_version_1(built, folder):
    with changed_copy(built, folder) as graph:
        (pooling,) = (given for given in graph.input if given.name == "pooling")
        pooling.type.tensor_type.shape.dim[0].dim_value = 1


def test_the_last_releases_build_is_upgraded_with_no_network_and_deleted(
    built, empty_cache, no_hub
):
    as_version_1(built, old := empty_cache / "models" / "whisper-tiny-int8-v1")
    old.with_suffix(".partial").mkdir()
    assert TINY.bytes_to_fetch == 0 < TINY.size_bytes
    assert run("models", "fetch", "whisper-tiny") == (0, "whisper-tiny is ready.\n", "")
    assert TINY.path.read_bytes() == (built / "graph.onnx").read_bytes()
    TINY.open(threads=1)
    assert [path for path in old.parent.iterdir() if path.is_dir()] == [TINY.folder]


def test_a_damaged_old_build_is_not_upgraded_and_can_be_removed(built, empty_cache, no_hub):
    as_version_1(built, old := empty_cache / "models" / "whisper-tiny-int8-v1")
    (old / "weights.bin").write_bytes(b"cut short")
    assert "cannot download" in run("models", "fetch", "whisper-tiny")[2]
    TINY.remove()
    assert not old.exists()


def test_a_sound_graph_that_the_runtime_cannot_run_is_not_called_damaged(built, empty_cache):
    with changed_copy(built, TINY.folder) as graph:
        graph.node[0].op_type = "FromALaterRuntime"
    with pytest.raises(ModelError, match=r"^ONNX Runtime [\d.]+ cannot run .*FromALaterRuntime"):
        TINY.open(threads=1)


def test_the_list_says_what_is_left_to_fetch(empty_cache):
    status, table, _ = run("models")
    assert status == 0
    assert "923 MB to fetch" in next(line for line in table.splitlines() if "balanced" in line)
