"""Seeded folds that keep each speaker on one side."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from tongues.corpus.clip import Clip
from tongues.units import Integers


def labels_without_speakers(clips: Sequence[Clip]) -> list[str]:
    """The labels that cannot be split by speaker: they have only one, or too many unknown."""
    speakers: dict[str, list[str | None]] = defaultdict(list)
    for clip in clips:
        speakers[clip.label].append(clip.speaker)
    return sorted(
        label
        for label, heard in speakers.items()
        if len(set(heard) - {None}) < 2 or heard.count(None) > len(heard) / 10
    )


def speaker_groups(clips: Sequence[Clip]) -> list[Hashable]:
    """What must stay together: a speaker or, where a label has too few, a file or else a clip."""
    speakers = Counter(label for label, speaker in {(c.label, c.speaker) for c in clips} if speaker)
    files = Counter(label for label, _ in {(clip.label, clip.fingerprint[0]) for clip in clips})

    def group(clip: Clip) -> Hashable:
        if clip.speaker and speakers[clip.label] > 1:
            return clip.speaker
        return clip.fingerprint[:1] if files[clip.label] > 1 else clip.fingerprint

    return [group(clip) for clip in clips]


def assign_folds(
    labels: Sequence[str], groups: Sequence[Hashable], count: int, seed: int
) -> Integers:
    """A fold for each item, such that groups stay whole and each label is spread evenly."""
    members: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for label, group in zip(labels, groups, strict=True):
        members[group][label] += 1
    listed = list(members)
    order = [listed[index] for index in np.random.default_rng(seed).permutation(len(listed))]

    totals = Counter(labels)
    filled = {label: np.zeros(count) for label in totals}
    sizes = np.zeros(count)
    fold_of = {}
    for group in sorted(order, key=lambda group: -members[group].total()):
        crowding = np.sum([filled[label] / totals[label] for label in members[group]], axis=0)
        fold_of[group] = fold = np.lexsort((sizes, crowding))[0]
        for label, items in members[group].items():
            filled[label][fold] += items
            sizes[fold] += items
    return np.array([fold_of[group] for group in groups], int)
