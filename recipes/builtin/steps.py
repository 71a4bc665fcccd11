"""Fitting the LDA that finds turns within a window.

Attention spreads a window's main language over all its states. Fitted on windows of two
languages, this LDA finds the part of the states that stays local.
"""

from collections import defaultdict
from functools import partial

import numpy as np
from training_set import Item

from tongues.audio.noise import add_noise, through_telephone
from tongues.audio.vad import FRAME_SAMPLES, levelled
from tongues.corpus.cut import Cut
from tongues.decide.windows import STEP_FRAMES
from tongues.execution.cache import FeatureCache, cache_key
from tongues.execution.parallel import parallel_map
from tongues.frontends.features import WindowFeatures, pack, unpack
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.languages.classes import Class
from tongues.systems.whisper import WhisperSystem, layer_means
from tongues.units import duration

WINDOWS_EACH = 7
TURNS = 4
# The states are averaged over about a second, and a turn has at most so many of those pieces.
PIECE_SAMPLES = 4 * STEP_FRAMES * FRAME_SAMPLES
MOST_PIECES = 6
NOISY_SHARE, NARROW_SHARE = 0.2, 0.15
SHRINKAGE = 0.4
MEANS_L2 = 5


def fit_step_weights(
    system: WhisperSystem, items: list[Item], classes: tuple[Class, ...]
) -> np.ndarray:
    """`(classes, features)`, in units of the noise in a piece's states."""
    labels, cuts = np.array([one.label for one in classes]), defaultdict(list)
    for item in items:
        if item.is_whole and item.label in labels:
            cuts[item.label].append(item.cut)
    random, languages = np.random.default_rng(0), sorted(cuts)
    pairs = ((first, random.choice(languages)) for first in languages * WINDOWS_EACH)
    windows = [[random.choice(cuts[pair[n % 2]]) for n in range(TURNS)] for pair in pairs]

    states, targets = [], []
    extract = partial(_pieces, system.front_end, FeatureCache())
    for turns, features in zip(windows, parallel_map(extract, windows), strict=True):
        spoken = np.array([cut.clip.label for cut in turns])[features["turns"], None] == labels
        states.append(features["states"] - features["states"].mean(axis=0))
        targets.append(spoken - spoken.mean(axis=0))
    return _contrast_lda(np.vstack(states), np.vstack(targets)).astype(np.float16)


def _pieces(front_end: WhisperFrontEnd, cache: FeatureCache, turns: list[Cut]) -> dict:
    """Of a window that is joined from these: its pieces' `states`, and the `turns` they lie in."""

    def packed() -> bytes:
        random, parts = np.random.default_rng(int(key, 16)), []
        for cut in turns:
            speech = next((window.samples for window in cut.windows()), np.zeros(0, np.float32))
            length = min(random.integers(2, MOST_PIECES + 1), len(speech) // PIECE_SAMPLES)
            first = random.integers(len(speech) - length * PIECE_SAMPLES + 1)
            parts.append(speech[first : first + length * PIECE_SAMPLES])
        speech = np.concatenate(parts)
        if random.random() < NOISY_SHARE:
            speech = add_noise(speech, random.standard_normal(len(speech), np.float32), 15)
        if random.random() < NARROW_SHARE:
            speech = through_telephone(speech)
        owners = np.repeat(range(TURNS), [len(part) // PIECE_SAMPLES for part in parts])
        steps = front_end.extract(levelled(speech), len(owners))["encoder_steps"]
        features = {"states": layer_means(steps), "turns": owners}
        return pack([WindowFeatures(features, duration(speech))])

    key = cache_key("pieces", [cut.fingerprint for cut in turns], front_end.settings())
    return dict(unpack(cache.get(key, packed))[0].features)


def _contrast_lda(states: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Both are centred on their windows, so the class means come by regression."""
    spread = states.std(axis=0)
    states = states / spread
    gram = targets.T @ targets + MEANS_L2 * np.eye(targets.shape[1])
    means = np.linalg.solve(gram, targets.T @ states)
    within = np.cov(states - targets @ means, rowvar=False)
    within += SHRINKAGE * (np.eye(len(within)) * within.diagonal().mean() - within)
    directions = np.linalg.solve(within, means.T).T
    lengths = np.sqrt((directions * means).sum(axis=1, keepdims=True))
    return directions / lengths.clip(1e-3) / spread
