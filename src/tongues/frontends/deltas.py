"""How cepstra change in time. Frames past either end repeat the end's."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from tongues.errors import UsageError
from tongues.units import Floats


def deltas(values: Floats) -> Floats:
    """The slope of a line through five frames."""
    padded = np.pad(values, ((2, 2), (0, 0)), mode="edge")
    return (padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10


@dataclass(frozen=True)
class ShiftedDeltas:
    """For each of k blocks i, `c(t + iP + d) - c(t + iP - d)` over the first N cepstra."""

    cepstra: int
    spread: int
    shift: int
    blocks: int

    @classmethod
    def parse(cls, text: str) -> Self:
        if not re.fullmatch(r"[1-9]\d{0,2}(-[1-9]\d?){3}", text):
            raise UsageError(f"shifted deltas are written N-d-P-k, such as 7-1-3-7, not {text!r}")
        return cls(*map(int, text.split("-")))

    def __call__(self, values: Floats) -> Floats:
        reach = self.shift * (self.blocks - 1)
        padded = np.pad(
            values[:, : self.cepstra], ((self.spread, reach + self.spread), (0, 0)), mode="edge"
        )
        changes = padded[2 * self.spread :] - padded[: -2 * self.spread]
        return np.hstack(
            [changes[first : first + len(values)] for first in range(0, reach + 1, self.shift)]
        )
