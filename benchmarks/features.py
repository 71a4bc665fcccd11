"""Every feature through every interface, and every system, on a small input and a tenfold one.

The inputs are `librivox` and `indic-studio`, on which no speed was tuned. Each job starts with no
cached features. The server is already running, and a Python job's time leaves out starting the
interpreter and importing.
"""

import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import (
    TONGUES,
    Cost,
    announce_machine,
    arguments,
    ask,
    process_cost,
    serving,
    timed,
    watching_memory,
)
from peer import Peer
from websockets.sync.client import connect

import tongues
from tongues.audio.wav import wav_writer
from tongues.execution.threads import thread_limit
from tongues.storage.files import cache_folder
from tongues.systems.table import SYSTEMS
from tongues.units import SAMPLE_RATE

SMALL_CLIPS = 16
SMALL_SECONDS = 30
PYTHON = """
import sys, time, tongues
corpus, recording, raw = sys.argv[1:]
model = tongues.load()
paths = [clip.path for clip in tongues.read_corpus(corpus)]
began = time.perf_counter()
{}
print(time.perf_counter() - began)
"""
IN_PYTHON = {
    "identify": "list(model.identify_all(paths))",
    "timeline": "model.timeline(recording)",
    "stream": "model.stream().push(open(raw, 'rb').read())",
    "verify": "list(tongues.verify(corpus))",
    "evaluate": "tongues.evaluate(model, corpus)",
    "train": "tongues.train(corpus)",
}


def cold(*command, **options):
    with tempfile.TemporaryDirectory() as cache:
        (Path(cache) / "models").symlink_to(cache_folder() / "models")
        return process_cost(*command, env=os.environ | {"TONGUES_CACHE": cache}, **options)


def write_inputs(clips, scale, folder):
    """A corpus of the commonest languages, and a recording as WAV and as raw samples."""
    count = SMALL_CLIPS * scale
    labels = sorted(
        {clip.label for clip in clips}, key=lambda label: -sum(c.label == label for c in clips)
    )
    labels = labels[: 2 if scale == 1 else 8]
    chosen = [
        (c.path, label)
        for label in labels
        for c in [c for c in clips if c.label == label][: count // len(labels)]
    ]
    assert len(chosen) == count
    (corpus := folder / "corpus.csv").write_text(
        "path,language\n" + "".join(f"{p},{label}\n" for p, label in chosen)
    )
    samples = np.concatenate([clip.mono() for clip in clips[:60]])[
        : SMALL_SECONDS * scale * SAMPLE_RATE
    ]
    with wav_writer(folder / "recording.wav") as write:
        write(samples)
    (folder / "raw").write_bytes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return corpus, folder / "recording.wav", folder / "raw"


def over_http(url, corpus, recording, raw):
    def identify():
        with ThreadPoolExecutor(2 * thread_limit()) as pool:
            paths = (clip.path for clip in tongues.read_corpus(corpus))
            assert set(pool.map(lambda path: ask(url, "/v1/identify", path), paths)) == {200}

    def stream():
        with (
            connect(f"ws{url[4:]}/v1/stream?sample_rate={SAMPLE_RATE}", proxy=None) as socket,
            raw.open("rb") as file,
        ):
            for chunk in iter(lambda: file.read(3200), b""):
                socket.send(chunk)
            socket.send("end")
            assert '"end"' in list(socket)[-1]

    return {
        "identify": identify,
        "timeline": lambda: ask(url, "/v1/timeline", recording),
        "stream": stream,
    }


def default_system(sizes):
    """Each job and interface, with its cost on each size."""
    for job, code in IN_PYTHON.items():
        program = sys.executable, "-c", PYTHON.format(code)
        yield job, "Python", [cold(*program, *size, times_itself=True) for size in sizes]
        costs = []
        for corpus, recording, raw in sizes:
            own = {
                "timeline": ["timeline", recording],
                "stream": ["listen", "--rate", SAMPLE_RATE],
                "train": ["train", corpus, "--out", corpus.with_suffix(".tongues")],
            }
            with raw.open("rb") as piped:
                costs.append(cold(*TONGUES, *own.get(job, [job, corpus, "--json"]), stdin=piped))
        yield job, "command", costs
    with serving(*TONGUES, "serve", "--port", 0) as (url, process):
        for job in ("identify", "timeline", "stream"):
            costs = []
            for size in sizes:
                with watching_memory(process) as peak:
                    costs.append(Cost(timed(over_http(url, *size)[job])[1], peak()))
            yield job, "HTTP", costs


def other_system(name, sizes):
    models = [(corpus, corpus.with_suffix(".tongues")) for corpus, *_ in sizes]
    yield name, "train", [cold(*TONGUES, "train", c, "--system", name, "-o", m) for c, m in models]
    yield name, "identify", [cold(*TONGUES, "identify", c, "-m", m, "--json") for c, m in models]


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    options = parser.parse_args()
    speech = options.speech
    announce_machine()
    clips = tongues.read_corpus([speech / "librivox/train.csv", speech / "indic-studio/train.csv"])
    peer = Peer("small", threads=1, workers=thread_limit())
    with ThreadPoolExecutor(thread_limit()) as pool:
        list(pool.map(peer.probabilities, [clips[0].path] * 2))
        # It pads every input to 30 s, so each clip or 10 s window costs it the same.
        each = timed(list, pool.map(peer.probabilities, [clip.path for clip in clips[:16]]))[1] / 16

    def row(job, way, costs, units):
        cells = (
            f"{cost}, {each * count / cost.seconds:.1f}"
            for cost, count in zip(costs, units, strict=True)
        )
        print(f"| {job} | {way} | {' | '.join(cells)} |", flush=True)

    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        sizes = [
            write_inputs(clips, scale, Path(folder)) for scale, folder in ((1, small), (10, large))
        ]
        of_clips, of_windows = np.multiply.outer([SMALL_CLIPS, SMALL_SECONDS / 10], [1, 10])
        for name in options.only:
            rows = default_system(sizes) if name == "whisper" else other_system(name, sizes)
            for job, way, costs in rows:
                row(job, way, costs, of_windows if job in ("timeline", "stream") else of_clips)


main()
