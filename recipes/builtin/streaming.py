"""The calls and the losses on which the `stream_` parameters of the decoder are fitted."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from held_out import with_fresh_meters

from tongues import Model
from tongues.units import TELEPHONE_RATE

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from joined import by_speaker, join
from telephone import made_call, on_the_line, speaks_for

# Prices, in wrong decisions. A caller who gets no answer is asked again.
SECOND_OF_DELAY, UNANSWERED = 0.015, 0.2
# A stream that is slow to change gives the wrong language meanwhile, as a wrong change does.
SECOND_BEHIND = 0.15
# For a second of speech in each stage. A pass costs as much as so many seconds more.
SECOND_SCORED, PASS_SECONDS = (0.015, 0.054), 2.4

TURNS_GRID = {
    "stream_change_confidence": (0.8, 0.9, 0.95),
    "stream_rescore_below": (0.15, 0.3, 0.5, 0.7),
    "stream_change_below": (0.01, 0.03, 0.06, 0.15),
    "stream_change_seconds": (1.6, 2, 2.5, 3),
    # A change may take two windows to show, and should be reported within 5 s.
    "stream_watch_seconds": (1.6, 2, 2.4),
}
REPLIES_GRID = {
    # Any higher, and half of all callers must speak for over a second and a half.
    "stream_confidence": (0.9, 0.95),
    "stream_pause_confidence": (0.6, 0.7, 0.8),
}


@dataclass(frozen=True)
class Call:
    samples: np.ndarray
    candidates: list[str]
    turns: list[tuple[str, float]]
    """Each language, and when it begins."""
    kind = "turns"


def two_turns(clips, count=120) -> list[Call]:
    """Two turns on a telephone line, with two more languages among the candidates."""
    speakers, random, calls = by_speaker(clips), np.random.default_rng(0), []
    for number in range(count):
        four = random.choice(list(speakers), 4, replace=False).tolist()
        setting = ("pauses", "no pauses")[number % 2]
        call = join(speakers, four[:2], (8, 12), 13, setting, (), random)
        turns = [(four[0], 0), (four[1], call.changes[0][1])]
        calls.append(Call(on_the_line(call.samples), four, turns))
    return calls


def replies(clips, count=600) -> list[Call]:
    """Half of 1 to 2.5 s and half of up to 10 s, with five candidates. A ninth are in none."""
    speakers, random, calls = by_speaker(clips), np.random.default_rng(0), []
    while len(calls) < count:
        six = random.choice(list(speakers), 6, replace=False).tolist()
        clip = random.choice([clip for own in speakers[six[0]] for clip in own])
        if speaks_for(clip, 1):
            call = made_call(clip, 10 if len(calls) % 2 else random.uniform(1, 2.5), random)
            candidates = six[:5] if len(calls) % 9 else six[1:]
            calls.append(Call(call.sides[:, 0], candidates, [(clip.label, call.start)]))
    return calls


def firm_updates(model: Model, call: Call):
    stream = model.stream(sample_rate=TELEPHONE_RATE, languages=call.candidates, start=0)
    for chunk in np.array_split(call.samples, 4 * len(call.samples) // TELEPHONE_RATE):
        yield from (update for update in stream.push(chunk) if update.event != "guess")


def turns_loss(model: Model, call: Call) -> float:
    firm = list(firm_updates(model := with_fresh_meters(model), call))
    work = [stage.system.seconds + PASS_SECONDS * stage.system.passes for stage in model.stages]
    loss = np.dot(SECOND_SCORED, work)
    ends = call.turns[1][1], len(call.samples) / TELEPHONE_RATE
    for (language, start), end in zip(call.turns, ends, strict=True):
        own = [update for update in firm if start < update.time <= end]
        right = next((update.time for update in own if update.language == language), end)
        loss += SECOND_BEHIND * (right - start) + sum(u.language != language for u in own)
    return loss


def reply_loss(model: Model, call: Call) -> float:
    if not (first := next(firm_updates(model, call), None)):
        return UNANSWERED
    language = call.turns[0][0] if call.turns[0][0] in call.candidates else None
    return (first.language != language) + SECOND_OF_DELAY * first.speech_seconds
