"""What a system is fitted on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tongues.classes import Class
from tongues.frontends.base import FrontEnd
from tongues.frontends.excerpts import Excerpt
from tongues.frontends.joint import JointFrontEnd
from tongues.units import Flags, Floats, Integers, Seconds


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled windows. Their features stay on disk, and come one at a time by iterating."""

    classes: tuple[Class, ...]
    load: Callable[[int], Excerpt]
    numbers: Integers
    """What `load` takes for each example."""
    labels: Integers
    """Indices into `classes`."""
    folds: Integers
    seconds: Floats
    unseen_speakers: Flags
    """Whether the other folds are known to lack the example's speaker."""
    is_cut: Flags
    """Whether it is a short copy of other examples, made for calibration."""

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Excerpt]:
        return map(self.load, self.numbers.tolist())

    def where(self, chosen: Flags) -> "Examples":
        return replace(
            self,
            numbers=self.numbers[chosen],
            labels=self.labels[chosen],
            folds=self.folds[chosen],
            seconds=self.seconds[chosen],
            unseen_speakers=self.unseen_speakers[chosen],
            is_cut=self.is_cut[chosen],
        )

    def through(self, joint: JointFrontEnd, part: FrontEnd) -> "Examples":
        """With the features of one of the front ends that were joined."""

        def load(number: int) -> Excerpt:
            whole = self.load(number)
            return Excerpt(joint.share(whole.features, part), whole.seconds)

        return replace(self, load=load)

    def uncut(self) -> "Examples":
        return self.where(~self.is_cut)

    def at_most(self, seconds: Seconds) -> "Examples":
        """About so much of each class, drawn from all over its clips."""
        chosen = np.zeros(len(self), bool)
        order = np.random.default_rng(0).permutation(len(self))
        for label in range(len(self.classes)):
            own = order[self.labels[order] == label]
            chosen[own[self.seconds[own].cumsum() - self.seconds[own] < seconds]] = True
        return self.where(chosen)

    def fold_masks(self) -> list[Flags]:
        return [self.folds == fold for fold in np.unique(self.folds)]

    def balancing_weights(self) -> Floats:
        """Weights that sum to 1 and give each class the same say."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return np.asarray(weights / weights.sum())
