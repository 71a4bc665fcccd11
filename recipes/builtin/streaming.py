"""The calls and the losses on which the `stream_` parameters of the decoder are fitted."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tongues import Model
from tongues.units import TELEPHONE_RATE

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from joined import by_speaker, join
from telephone import made_call, on_the_line, speaks_for

# Prices, in wrong decisions. A caller who gets no answer is asked again.
SECOND_OF_DELAY, UNANSWERED = 0.05, 0.4
# For a second of speech in each stage. A pass costs as much as so many seconds more.
SECOND_SCORED, PASS_SECONDS = (0.005, 0.018), 2.4

TURNS_GRID = {
    # A change may take two windows to show, and should be reported within 5 s.
    "stream_watch_seconds": (1.6, 2, 2.4),
    "stream_rescore_below": (0.15, 0.3, 0.5),
    "stream_change_seconds": (2, 2.5, 3),
    "stream_confidence": (0.9, 0.95, 0.97, 0.99),
}
REPLIES_GRID = {"stream_pause_confidence": (0.6, 0.7, 0.8, 0.9)}


@dataclass(frozen=True)
class Call:
    samples: np.ndarray
    candidates: list[str]
    turns: list[tuple[str, float]]
    """Each language, and when it begins."""
    kind = "turns"


@dataclass
class Counted:
    """A system that adds up the work that it is asked for, in seconds of speech."""

    system: object
    seconds: float = 0.0

    def score(self, speech, steps=0):
        evidence = self.system.score(speech, steps)
        self.seconds += PASS_SECONDS + evidence.seconds
        return evidence


def two_turns(clips, count=40) -> list[Call]:
    """Two turns on a telephone line, with two more languages among the candidates."""
    speakers, random, calls = by_speaker(clips), np.random.default_rng(0), []
    for number in range(count):
        four = random.choice(list(speakers), 4, replace=False).tolist()
        setting = ("pauses", "no pauses")[number % 2]
        call = join(speakers, four[:2], (8, 12), 13, setting, (), random)
        turns = [(four[0], 0), (four[1], call.changes[0][1])]
        calls.append(Call(on_the_line(call.samples), four, turns))
    return calls


def replies(clips, count=300) -> list[Call]:
    """Of 1 to 2.5 s, with five candidates. A tenth are in none of them."""
    speakers, random, calls = by_speaker(clips), np.random.default_rng(0), []
    while len(calls) < count:
        six = random.choice(list(speakers), 6, replace=False).tolist()
        clip = random.choice([clip for own in speakers[six[0]] for clip in own])
        if speaks_for(clip, 1):
            call = made_call(clip, random.uniform(1, 2.5), random)
            candidates = six[:5] if len(calls) % 10 else six[1:]
            calls.append(Call(call.sides[:, 0], candidates, [(clip.label, call.start)]))
    return calls


def firm_updates(model: Model, call: Call):
    stream = model.stream(sample_rate=TELEPHONE_RATE, languages=call.candidates, start=0)
    return [update for update in stream.push(call.samples) if update.event != "guess"]


def turns_loss(model: Model, call: Call) -> float:
    stages = tuple(replace(stage, system=Counted(stage.system)) for stage in model.stages)
    firm = firm_updates(replace(model, stages=stages), call)
    loss = np.dot(SECOND_SCORED, [stage.system.seconds for stage in stages])
    ends = call.turns[1][1], len(call.samples) / TELEPHONE_RATE
    for (language, start), end in zip(call.turns, ends, strict=True):
        own = [update for update in firm if start < update.time <= end]
        right = next((update.time for update in own if update.language == language), end)
        loss += SECOND_OF_DELAY * (right - start) + sum(u.language != language for u in own)
    return loss


def reply_loss(model: Model, call: Call) -> float:
    named = [update.language for update in firm_updates(model, call) if update.language]
    return float(named[0] != call.turns[0][0]) if named else UNANSWERED
