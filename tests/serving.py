"""The real server, in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import httpx


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    uploads: Path
    client: httpx.Client

    @property
    def address(self):
        return "127.0.0.1", int(self.url.rpartition(":")[2])

    @cached_property
    def audiosocket(self):
        return "127.0.0.1", int(self.process.stdout.readline().rpartition(b":")[2])

    def wait_until_open(self, what, count):
        deadline = time.monotonic() + 30
        while f"tongues_open_{what} {count}.0" not in self.client.get("/metrics").text:
            assert time.monotonic() < deadline
            time.sleep(0.02)


@contextmanager
def serving(folder, *options):
    (uploads := folder / "uploads").mkdir(exist_ok=True)
    command = [sys.executable, "-m", "tongues", "serve", "--port", "0", *map(str, options)]
    environment = os.environ | {"TMPDIR": str(uploads)}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment)
    try:
        url = process.stdout.readline().decode().removeprefix("Ready at ").strip()
        assert url, (folder / "log").read_text()
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield Server(process, url, uploads, client)
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert "Traceback" not in (folder / "log").read_text(), (folder / "log").read_text()


def begun(server, size, sent=b"", path="/v1/identify"):
    """A request whose body is still to come."""
    client = socket.create_connection(server.address, timeout=30)
    client.sendall(
        f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode() + sent
    )
    return closing(client)


def upload(page, name, data):
    page.set_input_files("#files", {"name": name, "mimeType": "audio/wav", "buffer": data})
    return page.get_by_role("article").first
