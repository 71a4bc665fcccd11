import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sounds import prompts

from tongues import Clip
from tongues.corpus.folds import assign_folds, labels_without_speakers, speaker_groups


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 9)), min_size=1), st.integers(0, 99)
)
def test_groups_stay_whole_and_folds_are_seeded(items, seed):
    labels, groups = zip(*items, strict=True)
    folds = assign_folds(labels, groups, 4, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert list(folds) == list(assign_folds(labels, groups, 4, seed))


def test_each_label_is_spread_evenly_and_the_seed_matters():
    labels, groups = np.repeat(list("abc"), 20), np.arange(60) // 2
    first, second = (assign_folds(labels, groups, 5, seed) for seed in (0, 1))
    assert all(list(np.bincount(first[labels == label])) == [4] * 5 for label in "abc")
    assert list(first) != list(second)


def test_blank_and_lone_speakers_fall_back_to_clips():
    speakers = {"en": ["a", "a", "b", "b"], "fr": ["c"] * 4, "it": [None] * 4}
    clips = [
        Clip(path, label, speaker)
        for label, heard in speakers.items()
        for path, speaker in zip(prompts(label), heard, strict=False)
    ]
    groups = speaker_groups(clips)
    assert [len(set(groups[first : first + 4])) for first in (0, 4, 8)] == [2, 4, 4]
    assert labels_without_speakers(clips) == ["fr", "it"]
