"""Which languages the built-in models keep, and how common each is taken to be."""

import langcodes
import numpy as np
from stages import Fitted
from training_set import UNKNOWN, WHISPERS, Item

from tongues.languages.classes import Class

# This much of the prior follows the number of speakers, and the rest is flat.
BY_POPULATION = 1 / 2
# For a new language that was never tried on unseen speakers, or that hardly anyone speaks.
UNTESTED_PRIOR = 0.2
FEW_SPEAKERS = 10_000
COMMON_SPEAKERS = 20_000_000
# The prior of a new language, or of one with so many times fewer speakers, is halved while it
# takes more than this of a common language's clips.
SIZE_RATIO = 10
MOST_CONFUSED = 0.04
MOST_HALVINGS = 3
# A new one is kept only if it then names more than so many clips rightly for each that it takes.
HITS_PER_FALSE_ALARM = 3
LEAST_RECALL = 1 / 6


def population(label: str) -> int:
    return langcodes.Language.get(label, normalize=False).speaking_population()


def first_priors(classes: tuple[Class, ...], items: list[Item]) -> np.ndarray:
    speakers = np.array([population(one.label) for one in classes])
    priors = (1 - BY_POPULATION) / len(classes) + BY_POPULATION * speakers / speakers.sum()
    tried = {item.label for item in items if item.cut.clip.speaker}
    trusted = WHISPERS | {label for label in tried if not 0 < population(label) < FEW_SPEAKERS}
    return priors * [1 if one.label in trusted else UNTESTED_PRIOR for one in classes]


def guarded_priors(
    classes: tuple[Class, ...], priors: np.ndarray, fitted: Fitted
) -> tuple[np.ndarray, set[str]]:
    """Priors under which small languages raise few false alarms, and those not worth keeping."""
    whole = np.array([one.item.is_whole and one.label != UNKNOWN for one in fitted.trials])
    log_likelihoods, labels = fitted.log_likelihoods[whole], fitted.labels[whole]
    allowed = np.maximum(1, MOST_CONFUSED * np.bincount(labels, minlength=len(classes)))
    speakers = np.array([population(one.label) for one in classes])
    is_common = speakers > COMMON_SPEAKERS
    is_new = np.array([one.label not in WHISPERS for one in classes])

    yields_to = (
        is_common & ~is_new & (is_new[:, None] | (speakers > SIZE_RATIO * speakers[:, None]))
    )

    def guesses() -> np.ndarray:
        return (log_likelihoods + np.log(priors)).argmax(axis=1)

    priors = priors.copy()
    for _ in range(MOST_HALVINGS):
        taken = np.zeros((len(classes), len(classes)))
        np.add.at(taken, (guesses(), labels), 1)
        priors[((taken > allowed) & yields_to).any(axis=1)] /= 2
    final, dropped = guesses(), set()
    for number in np.flatnonzero(is_new):
        taken = labels[final == number]
        hits, false_alarms = np.sum(taken == number), np.sum((is_common & ~is_new)[taken])
        if hits <= max(
            HITS_PER_FALSE_ALARM * false_alarms, LEAST_RECALL * np.sum(labels == number)
        ):
            dropped.add(classes[number].label)
    return priors, dropped
