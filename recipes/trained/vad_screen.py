"""Fit the threshold under which the classical systems name no language, and print it."""

import argparse
import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import tongues
from tongues.corpus.conditions import noise_sources, parse_condition, parse_conditions
from tongues.corpus.cut import Cut
from tongues.execution.cache import FeatureCache
from tongues.systems.vad_screen import VadFrontEnd

# Few sounds pass the VAD, so each is also tried in these.
VARIANTS = ("speed@0.8..0.95", "speed@1.05..1.25", "telephone")
SPEECH_CLIPS = 150


def log_odds(cuts: Iterable[Cut]) -> np.ndarray:
    cache = FeatureCache()
    windows = (one for cut in cuts for one in VadFrontEnd().window_features(cut, cache))
    return np.concatenate([one.features["log_odds"] for one in windows])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("noise", type=Path, help="a folder or manifest of sounds without speech")
parser.add_argument("speech", type=Path, help="a corpus, to show what the threshold costs")
options = parser.parse_args()

variants = [None, *parse_conditions(VARIANTS, ())]
noise = log_odds(Cut((clip,), one) for clip in noise_sources(options.noise) for one in variants)
threshold = math.ceil(noise.max())
print(f"least_log_odds = {threshold}; {len(noise)} windows of noise reach {noise.max():.2f}")

clips = tongues.read_corpus(options.speech)
clips = clips[:: 1 + len(clips) // SPEECH_CLIPS]
for name, condition in (("clean", None), ("white@0..10", parse_condition("white@0..10"))):
    for seconds in (None, 1):
        lost = log_odds(Cut((clip,), condition, seconds) for clip in clips) <= threshold
        length = "1 s" if seconds else "whole"
        print(f"speech left unnamed, {name}, {length}: {lost.sum()} of {len(lost)}")
