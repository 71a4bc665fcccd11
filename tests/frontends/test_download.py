"""Against a hub on loopback that serves the real whisper-tiny, and misbehaves on request."""

import os
import re
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download
from sounds import run

from tongues import ModelError
from tongues.frontends.whisper.frontend import WhisperFrontEnd

TINY = WhisperFrontEnd("tiny").stored
FETCH = "models", "fetch", "whisper-tiny"
LATE = 120 * 10**6


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", len(self.server.content))
        self.send_header("X-Repo-Commit", TINY.network.revision)
        self.send_header("ETag", '"tiny"')
        self.end_headers()

    def do_GET(self):
        hub, asked = self.server, re.findall(r"\d+", self.headers.get("Range", ""))
        if hub.fault == "no ranges":
            self.do_HEAD()
            with suppress(OSError):
                self.wfile.write(hub.content)
            return
        first, last = map(int, asked)
        data, fault = hub.content[first : last + 1], hub.fault if first > LATE else None
        if mishap := hub.once.pop("late" if first > LATE else "first", None):
            fault, hub.struck = mishap, (first, time.monotonic())
        elif hub.struck and hub.struck[0] == first:
            hub.waits.append(time.monotonic() - hub.struck[1])
            hub.struck = None
        if isinstance(fault, int):
            self.send_response(fault)
            if fault == 429:
                self.send_header("Retry-After", "2")
            self.end_headers()
            return
        self.send_response(206)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        data = {"cut off": data[:5], "zeros": bytes(len(data))}.get(fault, data)
        hub.sent += len(data)
        with suppress(OSError):
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(empty_cache, tmp_path, monkeypatch):
    weights = hf_hub_download(
        TINY.network.repository, "model.safetensors", revision=TINY.network.revision
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.sent, server.fault = Path(weights).read_bytes(), 0, None
        server.once, server.struck, server.waits = {}, None, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.delenv("HF_HUB_ETAG_TIMEOUT", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_an_interrupted_download_resumes_and_takes_only_what_is_needed(hub):
    hub.fault = 403
    status, _, said = run(*FETCH)
    assert (status, "Run again to resume" in said, TINY.path.exists()) == (1, True, False)
    hub.fault, before = None, hub.sent
    assert run(*FETCH)[0] == 0
    assert 0 < before < TINY.network.download_bytes < len(hub.content) / 2
    assert hub.sent == pytest.approx(TINY.network.download_bytes, rel=0.01)


@pytest.mark.parametrize(
    ("first", "late", "least_waits"), [(429, "cut off", [2, 1]), (503, 503, [1, 1])]
)
def test_a_passing_fault_is_waited_out(hub, first, late, least_waits):
    hub.once = {"first": first, "late": late}
    assert run(*FETCH)[0] == 0
    assert all(wait >= least for wait, least in zip(hub.waits, least_waits, strict=True))
    assert hub.sent == pytest.approx(TINY.network.download_bytes, rel=0.01)


def test_a_hub_that_cannot_be_reached_is_soon_given_up(hub, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        status, _, said = run(*FETCH)
    assert (status, said.count("Retrying"), "models fetch --from" in said) == (1, 1, True)


def test_a_damaged_download_is_not_used_and_a_mirror_without_ranges_is(hub):
    hub.fault = "zeros"
    status, _, said = run(*FETCH)
    assert (status, "is damaged" in said, TINY.path.exists()) == (1, True, False)
    hub.fault = "no ranges"
    assert run(*FETCH)[0] == 0


def test_weights_that_were_changed_in_the_cache_are_not_used(hub):
    assert run(*FETCH)[0] == 0
    os.utime(weights := TINY.folder / "weights.bin", (1, 1))
    TINY.open(threads=1)
    with weights.open("r+b") as file:
        file.seek(10**7)
        file.write(bytes(4096))
    with pytest.raises(ModelError, match="damaged"):
        TINY.open(threads=1)
