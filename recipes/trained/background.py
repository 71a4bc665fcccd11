"""Fit the parameters of a trained model's background. It prints them, for training/background.py.

Some of the first corpus's languages play a user's: each half in turn, and then all, so that the
channel is new too. The background is fitted without their clips. Each is trained with two others,
and tested on other speakers and against its neighbours.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from tongues.decide.calibration import REFERENCE_SECONDS
from tongues.decide.candidates import OUT_OF_SET_PRIOR
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.languages.classes import Class
from tongues.languages.relatives import close_relatives
from tongues.systems.background import Background, BackgroundWeights
from tongues.systems.examples import Examples
from tongues.systems.whisper import (
    WhisperOptions,
    WhisperSystem,
    extended_background,
    pooled_states,
)
from tongues.training.background import PARAMETERS, BackgroundParameters
from tongues.training.extraction import extracted

sys.path.append(str(Path(__file__).parents[1] / "builtin"))
from corpora import read_public
from stages import SHRINKAGE, SPARE_DIMENSIONS
from training_set import Item, as_training_set, plan_items

WEIGHTS = (0, 20, 40, 80, 160)
# Of weights this near the best, the largest is taken: on corpora with one voice a class, which
# these trials lack, it gains several points.
WEIGHT_TOLERANCE = 0.004
# It matters only where a corpus sounds unlike all the background's, and so not in these trials.
CHANNEL_WEIGHT = 0.3
NEIGHBOURS = 3
# What one of three classes needs, to be named.
NAMED = 2 / 3


@dataclass(frozen=True)
class Trial:
    is_own: np.ndarray
    """For each window of the language and of its neighbours."""
    cues: np.ndarray
    """For each: the rivals' lead, the system's own background score, and the log length."""
    accuracies: list[float]
    """Among the three classes, for each of `WEIGHTS`."""


def trials(examples: Examples, in_first: np.ndarray, front_end: WhisperFrontEnd) -> Iterator[Trial]:
    labels = [one.label for one in examples.classes]
    spoken = np.array(labels)[examples.labels]
    with_speakers = [
        code
        for code in np.unique(spoken[in_first])
        if len({fold % 2 for fold in examples.folds[in_first & (spoken == code)]}) == 2
    ]
    for fold, users in enumerate((with_speakers[::2], with_speakers[1::2], with_speakers)):
        is_users = in_first & np.isin(spoken, users)
        is_met = ~is_users & (examples.folds != fold)
        options = WhisperOptions(front_end, None, SHRINKAGE, SPARE_DIMENSIONS)
        discriminant = WhisperSystem.fit(examples.where(is_met), options).discriminant
        empty = Background.of(discriminant, labels, BackgroundWeights(channel=CHANNEL_WEIGHT))
        means = extended_background(empty, examples).class_directions
        for number, code in enumerate(users):
            nearest = [labels[n] for n in np.argsort(-means @ means[labels.index(code)])]
            # A near one tries the weight, and any other leaves the neighbours outside.
            close = next(one for one in nearest[1:] if one in users)
            triple = list(dict.fromkeys([code, close, users[number - 1]]))
            others = [one for one in nearest if one not in triple and one in empty.languages]
            neighbours = {*others[:NEIGHBOURS], *close_relatives(code)} - {*triple}

            is_trained = is_users & np.isin(spoken, triple) & (examples.folds % 2 == number % 2)
            own = relabelled(examples.where(is_trained), triple)
            system = WhisperSystem.fit(own, WhisperOptions(front_end))
            background = extended_background(replace(empty, included=tuple(triple)), own)
            is_unmet = ~is_met & ~is_trained
            tests = examples.where(is_unmet & np.isin(spoken, [code, *neighbours]))
            leads = [*map(background.rivals_lead, directions(background, tests))]
            own_tests = [system.judge(one.features, one.seconds).background for one in tests]
            whole = examples.where(is_unmet & np.isin(spoken, triple)).uncropped()
            yield Trial(
                tests.labels == labels.index(code),
                np.column_stack([leads, own_tests, np.log(tests.seconds / REFERENCE_SECONDS)]),
                accuracies(system, background, relabelled(whole, triple)),
            )


def directions(background: Background, examples: Examples) -> np.ndarray:
    return np.array([background.direction(pooled_states(one.features)) for one in examples])


def relabelled(examples: Examples, codes: list[str]) -> Examples:
    labels = np.array([codes.index(examples.classes[n].label) for n in examples.labels])
    return replace(examples, classes=tuple(map(Class.labelled, codes)), labels=labels)


def accuracies(system: WhisperSystem, background: Background, tests: Examples) -> list[float]:
    own = np.array([system.judge(one.features, one.seconds).scores for one in tests])
    cosines = directions(background, tests) @ background.class_directions.T
    guesses = ((own + weight * cosines).argmax(axis=1) for weight in WEIGHTS)
    return [tests.balancing_weights() @ (guess == tests.labels) for guess in guesses]


def fitted(found: list[Trial]) -> BackgroundParameters:
    """As if all speech outside the classes were a neighbour's, and as common as for candidates."""
    found = [trial for trial in found if not trial.is_own.all()]
    is_own = np.concatenate([trial.is_own for trial in found])
    cues = np.concatenate([trial.cues for trial in found])
    counts = np.concatenate([np.bincount(t.is_own)[t.is_own.astype(int)] for t in found])
    weights = np.where(is_own, 1 - OUT_OF_SET_PRIOR, OUT_OF_SET_PRIOR) / counts
    regression = LogisticRegression(C=1e6).fit(cues, ~is_own, weights)
    in_set = regression.predict_proba(cues)[:, 0]
    for name, rows in (("own", is_own), ("neighbours'", ~is_own)):
        named, sure = np.average(in_set[rows, None] > [NAMED, 0.9], 0, weights[rows])
        print(f"  {name} windows: {named:.1%} named, {sure:.1%} at 0.9 or more")

    by_weight = np.mean([trial.accuracies for trial in found], axis=0)
    print("  accuracy by weight:", dict(zip(WEIGHTS, by_weight.round(4).tolist(), strict=True)))
    weight = max(np.compress(by_weight > by_weight.max() - WEIGHT_TOLERANCE, WEIGHTS).tolist())
    scale, *others = *regression.coef_[0], *regression.intercept_
    own_test, slope, offset = np.round(np.divide(others, scale), 3).tolist()
    chosen = BackgroundWeights(weight, CHANNEL_WEIGHT, own_test)
    return BackgroundParameters(chosen, round(float(scale), 2), -offset, -slope)


def fit_for(checkpoint: str, items: list[Item]) -> BackgroundParameters:
    front_end = WhisperFrontEnd(checkpoint)
    classes = tuple(map(Class.labelled, sorted({item.label for item in items})))
    with extracted(as_training_set(items, classes), front_end) as (examples, cuts):
        in_memory = replace(examples, load=list(examples).__getitem__)
        in_first = np.array([items[cut].corpus == items[0].corpus for cut in cuts])
        return fitted(list(trials(in_memory, in_first, front_end)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="NAME=PATH", help="as for builtin/fit.py")
    parser.add_argument("--noise", type=Path, required=True)
    parser.add_argument("--most-clips", type=int, default=200)
    parser.add_argument("--checkpoints", nargs="+", default=PARAMETERS)
    options = parser.parse_args()
    named = (text.partition("=") for text in options.corpora)
    corpora = {name: read_public(Path(path), options.most_clips) for name, _, path in named}
    items = plan_items(corpora, options.noise)
    for checkpoint in options.checkpoints:
        print(checkpoint, flush=True)
        print(" ", fit_for(checkpoint, items))
