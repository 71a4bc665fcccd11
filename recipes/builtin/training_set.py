"""What the built-in models are fitted on: each clip, and short, noisy copies of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tongues.corpus.clip import Clip
from tongues.corpus.conditions import parse_condition
from tongues.corpus.cut import Cut
from tongues.corpus.folds import assign_folds, speaker_groups
from tongues.corpus.survey import survey
from tongues.frontends.whisper.checkpoints import CHECKPOINTS
from tongues.languages.classes import Class
from tongues.training.training_set import TrainingSet

FOLDS = 4
UNKNOWN = -1
"""The label of speech in none of a system's classes."""
WHISPERS = set(CHECKPOINTS["small"].spoken_languages)
COPY_SECONDS = (1, 1.5, 2, 3, 5, 8)
# A corpus of longer clips than this gives two copies of each.
LONG_CLIP_SECONDS = 8


@dataclass(frozen=True)
class Item:
    corpus: str
    cut: Cut
    fold: int
    """Holds its speaker out, or failing that its clip."""
    corpus_fold: int | None
    """Holds out all that its corpus has of its language, if another corpus has that language."""

    @property
    def label(self) -> str:
        return self.cut.clip.label

    @property
    def is_whole(self) -> bool:
        return self.cut.seconds is None


def plan_items(corpora: dict[str, list[Clip]], noise: Path) -> list[Item]:
    everyone = [clip for clips in corpora.values() for clip in clips]
    folds = assign_folds([clip.label for clip in everyone], speaker_groups(everyone), FOLDS, seed=0)
    fold_of = dict(zip(everyone, folds.tolist(), strict=True))
    corpus_folds = _corpus_folds(corpora)
    return [
        Item(name, cut, fold_of[cut.clip], corpus_folds.get((name, cut.clip.label)))
        for name, clips in corpora.items()
        for cut in [*(Cut((clip,)) for clip in clips), *_degraded_copies(clips, noise)]
    ]


def subset(items: list[Item], each: int) -> list[Item]:
    """So many cuts of each language in each corpus, for a network too slow to run on them all."""
    cells = defaultdict(list)
    for item in sorted(items, key=lambda item: item.cut.fingerprint):
        cells[item.corpus, item.label].append(item)
    return [item for cell in cells.values() for item in cell[:each]]


def in_widest_corpus(items: list[Item]) -> np.ndarray:
    """Whether each is from the corpus that has the most languages."""
    cells = {(item.corpus, item.label) for item in items}
    ((widest, _),) = Counter(corpus for corpus, _ in cells).most_common(1)
    return np.array([item.corpus == widest for item in items])


def as_training_set(items: list[Item], classes: tuple[Class, ...]) -> TrainingSet:
    index = {one.label: number for number, one in enumerate(classes)}
    return TrainingSet(
        classes,
        [item.cut for item in items],
        labels=np.array([index.get(item.label, UNKNOWN) for item in items]),
        folds=np.array([item.fold for item in items]),
        unseen_speakers=np.array([item.cut.clip.speaker is not None for item in items]),
    )


def _corpus_folds(corpora: dict[str, list[Clip]]) -> dict[tuple[str, str], int]:
    holders = defaultdict(list)
    for name, clips in corpora.items():
        for label in {clip.label for clip in clips}:
            holders[label].append(name)
    shared = sorted(label for label, names in holders.items() if len(names) > 1)
    return {
        (name, label): (number + place) % FOLDS
        for number, label in enumerate(shared)
        for place, name in enumerate(holders[label])
    }


def _degraded_copies(clips: list[Clip], noise: Path) -> list[Cut]:
    """Babble is mixed from the clips themselves."""
    recorded = f"recorded={noise}"
    names = ["white@0..20", "babble@0..20", f"{recorded}@0..20", "telephone"]
    names.append(f"{recorded}@5..20+telephone")
    conditions = [None, None, *(parse_condition(name, clips) for name in names)]
    is_long = np.mean([extent.seconds for extent in survey(clips).values()]) > LONG_CLIP_SECONDS
    cuts = []
    for clip in clips:
        random = np.random.default_rng(int(clip.fingerprint[0], 16))
        for seed in range(2 if is_long else 1):
            condition = conditions[random.integers(len(conditions))]
            seconds = COPY_SECONDS[random.integers(len(COPY_SECONDS))]
            cuts.append(Cut((clip,), condition, seconds, seed))
    return cuts
