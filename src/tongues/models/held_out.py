"""What training measured on clips that it had set aside."""

from dataclasses import dataclass


@dataclass(frozen=True)
class HeldOut:
    clips: int
    correct: int
    folds: int
    split_by_clip: tuple[str, ...] = ()
    """Classes with one speaker or unknown ones. For them the figure may measure voices."""

    @property
    def accuracy(self) -> float:
        return self.correct / self.clips
