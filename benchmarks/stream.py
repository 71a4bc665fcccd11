"""Live answers on telephone speech with four candidates: how soon, how right, how many at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from common import announce_machine, arguments, share
from joined import by_speaker, join
from telephone import RATE, on_the_line

import tongues
from tongues.execution.parallel import parallel_map

FOUR = ["en", "es", "fr", "de"]
CHUNK_SECONDS = 0.02
STREAMS = 20


def first_decision(model, languages, clip):
    """Or None, if the clip ends first."""
    stream, samples = model.stream(sample_rate=RATE, languages=languages), on_the_line(clip.mono())
    chunks = np.array_split(np.pad(samples, (0, RATE // 2)), len(samples) // 2000)
    return next((u for chunk in chunks for u in stream.push(chunk) if u.event == "decision"), None)


def report_decisions(model, languages, clips):
    found = list(parallel_map(partial(first_decision, model, languages), clips))
    waits = [update.speech_seconds if update else np.inf for update in found]
    right = [u.language == clip.label for u, clip in zip(found, clips, strict=True) if u]
    print(
        f"first decision: after a median of {np.median(waits):.2f} s of speech; right "
        f"{share(right)}; "
        f"{len(clips) - len(right)} of {len(clips)} clips ended first",
        flush=True,
    )


def calls(languages, clips, count):
    """Of about 40 s, in two of the languages by turns."""
    speakers, random = by_speaker(clips), np.random.default_rng(0)
    pairs = (random.choice(languages, 2, replace=False).tolist() for _ in range(count))
    return [
        join(speakers, pair, (8, 12), 36, ("pauses", "no pauses")[n % 2], (), random)
        for n, pair in enumerate(pairs)
    ]


def report_changes(model, languages, joined):
    def firm(call):
        updates = model.stream(sample_rate=RATE, languages=languages).push(
            on_the_line(call.samples)
        )
        return [update for update in updates if update.event != "guess"]

    delays, false = [], 0
    for call, updates in zip(joined, parallel_map(firm, joined), strict=True):
        starts = [0, *(start for _, start in call.changes)]
        turns = np.searchsorted(starts, [update.time for update in updates]) - 1
        right = [
            u.language == call.languages[turn % 2] for u, turn in zip(updates, turns, strict=True)
        ]
        false += right.count(False)
        for turn, start in list(enumerate(starts))[1:]:
            times = (
                u.time
                for u, own, ok in zip(updates, turns, right, strict=True)
                if ok and own == turn
            )
            delays.append(next(times, np.inf) - start)
    print(
        f"changes: after a median of {np.median(delays):.1f} s; within 5 s "
        f"{share(np.less_equal(delays, 5))}; "
        f"{false} firm updates were wrong",
        flush=True,
    )


def report_pace(model, joined):
    """Each stream has a thread, and gets its audio as a call would give it. All begin at once."""

    def lags(samples):
        stream, size = model.stream(sample_rate=RATE, languages=FOUR), round(CHUNK_SECONDS * RATE)
        for number, first in enumerate(range(0, 36 * RATE, size)):
            due = began + number * CHUNK_SECONDS
            time.sleep(max(0, due - time.monotonic()))
            stream.push(samples[first : first + size])
            yield time.monotonic() - due

    lines = [on_the_line(call.samples) for call in joined[:STREAMS]]
    began, used = time.monotonic(), time.process_time()
    with ThreadPoolExecutor(STREAMS) as pool:
        found = np.array(list(pool.map(list, map(lags, lines))))
    cores = (time.process_time() - used) / (time.monotonic() - began)
    print(
        f"{STREAMS} streams use {cores:.2f} cores; lag: median {np.median(found):.2f} s, "
        f"worst {found.max():.2f} s, at the end {found[:, -1].max():.2f} s"
    )


if __name__ == "__main__":
    speech = arguments(__doc__).parse_args().speech
    announce_machine()
    everyone = tongues.read_corpus(
        [speech / name / "test.csv" for name in ("voxlingua", "commonvoice")]
    )
    model, clips = tongues.load(), [clip for clip in everyone if clip.label in FOUR]
    report_decisions(model, FOUR, clips)
    report_changes(model, FOUR, joined := calls(FOUR, clips, 30))
    report_pace(model, joined)
