"""Fit the decoder's parameters on joined recordings of held-out training speakers.

docs/builtin.md explains the method.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import streaming
from corpora import read_public
from held_out import held_out_model, is_held_out, with_fresh_meters
from training_set import WHISPERS, plan_items

from tongues import Model, read_corpus
from tongues.audio.arrays import ArrayTrack
from tongues.audio.noise import add_noise, looped
from tongues.audio.sampling import windows_in_order
from tongues.audio.vad import FRAME_SECONDS, detect_speech
from tongues.audio.windows import Window
from tongues.decide.identify import sample_turns
from tongues.decide.parameters import DecoderParameters
from tongues.decide.turns import cut, scored_turns
from tongues.execution.parallel import parallel_map
from tongues.models.builtin import SHIPPED_FILE, open_model
from tongues.units import SAMPLE_RATE, duration

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from joined import Joined, one_woman, recordings

# The prices that weigh other costs against error, as shares of a recording's speech.
SPURIOUS_LANGUAGE = 0.1
BASE_PASS, SMALL_PASS = 0.004, 0.012
# A further pass of base counts for more in what most runs of `identify` are made of.
TIME_WEIGHTS = {"clips": 80, "noisy clips": 80, "sampled monologues": 10}
# In seconds of speech with the wrong language.
FURTHER_TURN, FURTHER_CLUSTER = 0.05, 0.4
# How much each kind of recording counts.
KINDS = {
    "turns": 3,
    "short turns": 1,
    "one woman": 1,
    "even turns": 1,
    "one voice": 0.5,
    "one window": 1,
    "monologues": 1,
    "noisy monologues": 1,
    "sampled monologues": 1,
    "clips": 1,
    "noisy clips": 2,
    "timelines of noisy clips": 1,
}
# The other kinds are decoded as `identify` does.
TIMELINES = (
    "turns",
    "short turns",
    "one woman",
    "monologues",
    "noisy monologues",
    "timelines of noisy clips",
)

CHANGE_GRID = {
    "change_penalty": (5, 6.5, 8, 10, 13, 17),
    "pause_weight": (0, 0.15, 0.3, 0.5, 0.7),
    "speaker_change_weight": (1, 1.5, 2, 2.5, 3),
}
CLUSTER_GRID = {
    "contrast_weight": (0, 0.25, 0.5, 0.75, 1, 1.5, 2),
    "window_weight": (0, 0.12, 0.25, 0.4, 0.55),
    "cluster_penalty": (-0.6, -0.4, -0.2, 0, 0.2, 0.4),
}
LANGUAGE_GRID = {
    "change_threshold": (-4, -2, 0, 2, 4, 6, 9),
    # Any higher, and 2 s of a second language in a clip leave the first one uncertain.
    "sample_change_threshold": (1, 2, 4),
    "lead_weight": (0, 0.5, 1, 1.5, 2),
    "cluster_confidence": (0.95, 0.98, 0.995, 1),
    "turns_weight": (0, 0.25, 0.5, 0.75),
    "language_penalty": (-0.6, -0.4, -0.2, 0, 0.2, 0.4),
    "imbalance_penalty": (0.5, 1, 1.5, 2, 2.5),
    "unknown_penalty": (0, 4, 8, 12),
    "stray_prior": (0.015, 0.05, 0.15, 0.4, 0.9),
    "turn_confidence": (0.7, 0.8, 0.9, 0.97),
    # These monologues are joined from several speakers, so they ask for less than one voice has.
    "correlation": (0.8, 0.95),
}
# The loss is nearly flat beyond these, but the shipped back ends then merge one voice's languages.
BUILT_IN_LIMITS = {"language_penalty": (-0.6, -0.4), "imbalance_penalty": (0.5, 1, 1.5)}


@dataclass(frozen=True)
class Case:
    kind: str
    joined: Joined
    windows: list[Window]
    candidates: list[str] | None

    def truth(self, frame_times: np.ndarray) -> np.ndarray:
        """The language of each of these frames that is speech."""
        labels = self.joined.truth.take(
            np.rint(frame_times / FRAME_SECONDS).astype(int), mode="clip"
        )
        return labels[labels != ""]

    def impure_seconds(self, windows) -> float:
        """Of their speech that is not in the language of most of it."""
        times = np.concatenate([window.frame_times for window in windows])
        _, counts = np.unique(self.truth(times), return_counts=True)
        return (counts.sum() - counts.max(initial=0)) * FRAME_SECONDS

    @property
    def seconds(self) -> float:
        return sum(duration(window.samples) for window in self.windows)


def in_changing_noise(group: list[Joined], seconds: float, noises) -> list[Joined]:
    """Each such stretch gets its own sound. Clean speech seldom passes for another language."""
    found = []
    for number, joined in enumerate(group):
        random = np.random.default_rng(number)
        parts = np.array_split(joined.samples, round(duration(joined.samples) / seconds))
        sounds = [looped(random.choice(noises).mono(at_most=10), len(p), random) for p in parts]
        noisy = map(add_noise, parts, sounds, random.uniform(0, 15, len(parts)), strict=True)
        found.append(replace(joined, samples=np.concatenate([*noisy])))
    return found


def make_cases(clips, noises) -> list[Case]:
    singles = []
    for number in np.random.default_rng(0).permutation(len(clips))[:420]:
        # Long clips are the ones that may be cut, so most short ones are passed over.
        if not (clip := clips[number]).speaker or not number % 3:
            samples = clip.mono(at_most=20)[: 20 * SAMPLE_RATE]
            truth = np.where(detect_speech(samples).spoken(), clip.label, "")
            singles.append(Joined(samples, truth, [], [clip.label]))
    # The benchmark takes the other half of her prompts.
    woman = one_woman()[::2]
    monologues = recordings(clips, 20, (1,), (6, 20), 88, noises, seed=3)
    short = recordings(clips, 160, (1,), (6, 9), 8, noises, seed=7)
    noisy_clips = in_changing_noise(short, 4, noises)
    joined = {
        "turns": recordings(clips, 36, (2, 3), (6, 20), 60, noises),
        "short turns": recordings(clips, 20, (2,), (3, 3), 30, noises, seed=1),
        "one woman": recordings(woman, 12, (2,), (3, 3), 30, noises),
        "even turns": recordings(clips, 16, (2,), (5, 5), 28, noises, seed=2),
        "one voice": recordings(woman, 12, (2,), (5, 5), 28, noises, seed=4),
        "one window": recordings(clips, 24, (2,), (5, 5), 12, noises, seed=5),
        "monologues": monologues,
        "noisy monologues": in_changing_noise(
            recordings(clips, 20, (1,), (6, 20), 60, noises, seed=6), 8, noises
        ),
        "sampled monologues": monologues,
        "clips": singles,
        "noisy clips": noisy_clips,
        "timelines of noisy clips": noisy_clips,
    }
    return [
        Case(kind, one, windows, one.languages if kind in ("short turns", "one woman") else None)
        for kind, group in joined.items()
        for one in group
        if (windows := list(windows_in_order(ArrayTrack(one.samples, SAMPLE_RATE))))
    ]


def change_loss(model: Model, case: Case) -> float:
    """The speech that its turns would get wrong if each were named rightly, and their cost."""
    cascade, loss = model.cascade(case.candidates), 0.0
    for window in cascade.score(case.windows, by_step=True):
        turns = cut(window, cascade, -np.inf)
        loss += FURTHER_TURN * max(len(turns) - 1, 0)
        loss += sum(case.impure_seconds([turn]) for turn in turns or [window])
    return loss / case.seconds


def cluster_loss(model: Model, case: Case) -> float:
    """Likewise for the clusters of those turns."""
    cascade = model.cascade(case.candidates)
    windows = list(cascade.score(case.windows, by_step=True))
    by_window = scored_turns(windows, cascade, thorough=case.kind in TIMELINES)
    clusters = cascade.clusters([*filter(None, chain(*by_window.values()))])
    return (
        sum(case.impure_seconds(one.windows) + FURTHER_CLUSTER for one in clusters) / case.seconds
    )


def decoded(model: Model, case: Case) -> dict[str, float]:
    model = with_fresh_meters(model)
    cascade = model.cascade(case.candidates)
    turns = sample_turns(cascade, case.windows, thorough=case.kind in TIMELINES)
    spoken, right, brier = np.sum(case.joined.truth != "") or 1, 0, 0.0
    for turn in turns:
        best, confidence = turn.posterior.best, turn.posterior.probabilities.max()
        is_right = case.truth(turn.window.frame_times) == (best and best.label)
        right += is_right.sum()
        brier += np.square(is_right - confidence).sum()
    base, small = (stage.system.seconds / case.seconds for stage in model.stages)
    spurious = len({turn.posterior.best for turn in turns}) - len(case.joined.languages)
    return {
        "error": 1 - right / spoken,
        "Brier score": brier / spoken,
        "spurious languages": max(spurious, 0),
        "base's passes": base,
        "small's passes": small,
    }


def language_loss(model: Model, case: Case) -> float:
    error, brier, spurious, base, small = decoded(model, case).values()
    time = BASE_PASS * base * TIME_WEIGHTS.get(case.kind, 1) + SMALL_PASS * small
    return error + brier + SPURIOUS_LANGUAGE * spurious + time


def search(model: Model, grid: dict, loss, cases: list[Case]) -> Model:
    """Coordinate descent. A step is taken only if it gains more than its standard error."""
    kinds = [case.kind for case in cases]
    weights = np.array([KINDS[kind] / kinds.count(kind) for kind in kinds])
    weights /= weights.sum()
    losses = np.fromiter(parallel_map(partial(loss, model), cases), float)
    for name, values in grid.items():
        start = getattr(model.decoder, name)
        for side in ([v for v in values if v > start], [v for v in values[::-1] if v < start]):
            for value in side:
                tried = replace(model, decoder=replace(model.decoder, **{name: float(value)}))
                found = np.fromiter(parallel_map(partial(loss, tried), cases), float)
                gain = weights @ (losses - found)
                error = np.linalg.norm(weights * (losses - found - gain))
                print(f"{name} {value}: gains {gain:.4f} (standard error {error:.4f})", flush=True)
                if gain <= error:
                    break
                model, losses = tried, found
            if getattr(model.decoder, name) != start:
                break
    return model


def report(model: Model, cases: list[Case]) -> None:
    for kind in KINDS:
        rows = [decoded(model, case) for case in cases if case.kind == kind]
        means = (f"{name} {np.mean([row[name] for row in rows]):.3f}" for name in rows[0])
        print(f"{kind} ({len(rows)}):", ", ".join(means), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="NAME=PATH", help="as fit.py was given")
    parser.add_argument("--noise", type=Path, required=True)
    parser.add_argument("--unseen", nargs="*", type=Path, default=[], help="further corpora")
    parser.add_argument("--most-clips", type=int, default=200)
    parser.add_argument("--cuts", type=int, default=12, help="of each language in each corpus")
    parser.add_argument("--only", choices=["recordings", "streams"], help="keep the others' values")
    parser.add_argument("--dry-run", action="store_true", help="leave the package alone")
    parser.add_argument(
        "--defaults", action="store_true", help="only print those for decide/parameters.py"
    )
    options = parser.parse_args()

    read = partial(read_public, most_each=options.most_clips)
    named = (text.partition("=") for text in options.corpora)
    items = plan_items({name: read(Path(path)) for name, _, path in named}, options.noise)
    model = held_out_model(items, options.cuts, with_step_weights=not options.defaults)
    if options.defaults:
        model = replace(model, decoder=DecoderParameters())
    clips = [item.cut.clip for item in items if item.is_whole and is_held_out(item)]
    clips += [clip for path in options.unseen for clip in read(path)]
    # So few cuts teach the back ends too little of the languages that are new to Whisper.
    clips = [clip for clip in clips if clip.label in WHISPERS]
    if options.only != "streams":
        cases = make_cases(clips, read_corpus(options.noise))
        mixed = [case for case in cases if case.joined.changes]
        model = search(model, CHANGE_GRID, change_loss, mixed)
        model = search(model, CLUSTER_GRID, cluster_loss, cases)
        limits = {} if options.defaults else BUILT_IN_LIMITS
        model = search(model, LANGUAGE_GRID | limits, language_loss, cases)
        report(model, cases)
    if options.only != "recordings":
        replies, calls = streaming.replies(clips), streaming.two_turns(clips)
        # Of two bars that the loss cannot tell apart, the stricter is kept.
        strictest = {name: max(bars) for name, bars in streaming.REPLIES_GRID.items()}
        model = replace(model, decoder=replace(model.decoder, **strictest))
        model = search(model, streaming.REPLIES_GRID, streaming.reply_loss, replies)
        model = search(model, streaming.TURNS_GRID, streaming.turns_loss, calls)
    print(model.decoder)
    if not (options.dry_run or options.defaults):
        replace(open_model("best"), decoder=model.decoder).save(SHIPPED_FILE)


if __name__ == "__main__":
    main()
