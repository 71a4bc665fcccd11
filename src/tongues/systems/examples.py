"""What a system is fitted on."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tongues.frontends.base import FrontEnd
from tongues.frontends.features import WindowFeatures
from tongues.frontends.joint import JointFrontEnd
from tongues.languages.classes import Class
from tongues.units import Flags, Floats, Integers, Seconds


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled windows. Their features stay on disk, and come one at a time by iterating."""

    classes: tuple[Class, ...]
    load: Callable[[int], WindowFeatures]
    numbers: Integers
    """What `load` takes for each example."""
    labels: Integers
    """Indices into `classes`."""
    folds: Integers
    seconds: Floats
    unseen_speakers: Flags
    """Whether the other folds are known to lack the example's speaker."""
    is_crop: Flags
    """Whether it is a short copy of other examples, made for calibration."""

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[WindowFeatures]:
        return map(self.load, self.numbers.tolist())

    def where(self, chosen: Flags) -> Examples:
        arrays: dict[str, Any] = {k: v for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **{name: array[chosen] for name, array in arrays.items()})

    def select(self, joint: JointFrontEnd, part: FrontEnd) -> Examples:
        """With the features of one of the front ends that were joined."""

        def load(number: int) -> WindowFeatures:
            whole = self.load(number)
            return WindowFeatures(joint.select(whole.features, part), whole.seconds)

        return replace(self, load=load)

    def uncropped(self) -> Examples:
        return self.where(~self.is_crop)

    def of_class(self, label: int) -> Examples:
        return self.where(self.labels == label)

    def at_most(self, seconds: Seconds) -> Examples:
        """About so much of each class, drawn from all over its clips."""
        chosen = np.zeros(len(self), bool)
        order = np.random.default_rng(0).permutation(len(self))
        for label in range(len(self.classes)):
            own = order[self.labels[order] == label]
            chosen[own[self.seconds[own].cumsum() - self.seconds[own] < seconds]] = True
        return self.where(chosen)

    def balancing_weights(self) -> Floats:
        """Weights that sum to 1, and to the same for each class."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return np.asarray(weights / weights.sum())

    def most_accurate(self, scores: Floats) -> int:
        """The setting whose `(examples, settings, classes)` scores have the best mean recall."""
        weights = self.balancing_weights()
        return int(np.argmax([weights @ (top == self.labels) for top in scores.argmax(axis=2).T]))


def out_of_fold[T](folds: Integers, predict: Callable[[Flags, Flags], Iterable[T]]) -> list[T]:
    """Cross-validation: each item's result from the fold that held it out.

    `predict(train, test)` fits on the first mask, and gives a result for each item of the second.
    """
    results: dict[int, T] = {}
    for fold in np.unique(folds):
        test = folds == fold
        results.update(zip(np.flatnonzero(test).tolist(), predict(~test, test), strict=True))
    return [results[index] for index in range(len(folds))]
