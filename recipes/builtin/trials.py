"""Scores of windows whose speaker, corpus or language was held out of the fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from training_set import FOLDS, UNKNOWN, Item

from tongues.backends.combination import CombinerInputs
from tongues.systems.examples import Examples
from tongues.systems.whisper import WhisperSystem

# The weight of each kind of trial. Users' speech comes from none of our corpora, so those lead.
KINDS = {"other corpus": 0.55, "other speakers": 0.35, "same speakers": 0.10}


@dataclass(frozen=True)
class Trial:
    """One window, as a system that was fitted without its fold scored it."""

    item: Item
    window: int
    fold: int
    label: int
    seconds: float

    @property
    def kind(self) -> str:
        if self.label == UNKNOWN:
            return "other language"
        if self.fold == self.item.corpus_fold:
            return "other corpus"
        return "other speakers" if self.item.cut.clip.speaker else "same speakers"


def held_out(
    examples: Examples,
    owners: list[Item],
    is_new: np.ndarray,
    fit: Callable[[Examples], WhisperSystem],
) -> tuple[list[Trial], list[CombinerInputs]]:
    """Each fold also lacks a share of the classes that `is_new` to Whisper."""
    firsts: dict[Item, int] = {}
    windows = [row - firsts.setdefault(item, row) for row, item in enumerate(owners)]
    trials, inputs = [], []
    for fold in range(FOLDS):
        is_foreign = examples.labels == UNKNOWN
        held = np.array([fold in (item.fold, item.corpus_fold) for item in owners])
        held |= np.isin(examples.labels, np.flatnonzero(is_new)[fold::FOLDS])
        system = fit(examples.where(~held & ~is_foreign))
        is_lacking = is_foreign | (is_new & (system.discriminant.counts == 0))[examples.labels]
        labels = np.where(is_lacking, UNKNOWN, examples.labels).tolist()
        for row, example in zip(np.flatnonzero(held), examples.where(held), strict=True):
            trials.append(Trial(owners[row], windows[row], fold, labels[row], example.seconds))
            inputs.append(system.combiner_inputs(example.features))
    return trials, inputs


def trial_weights(
    trials: list[Trial], classes: int, shares: dict[str, float] = KINDS
) -> tuple[np.ndarray, np.ndarray]:
    """The weights of trials in known languages, and the log of each class's sum of them.

    Long windows count more, since the corpora's are shorter than users' recordings.
    """
    kinds, labels, weights = (column(trials, name) for name in ("kind", "label", "seconds"))
    for kind, share in shares.items():
        weights[kinds == kind] *= share / weights[kinds == kind].sum().clip(1)
    weights /= np.sqrt(np.bincount(labels, weights)[labels])
    weights /= weights.sum()
    return weights, np.log(np.bincount(labels, weights, classes).clip(weights.mean()))


def column(trials: list[Trial], name: str) -> np.ndarray:
    return np.array([getattr(trial, name) for trial in trials])
