"""From many channels to the speech in them. A plain downmix would cancel or bury it."""

import numpy as np

from tongues.audio.vad import SpeechActivity, StreamingVad, detect_speech
from tongues.numerics import best_path
from tongues.units import SAMPLE_RATE, Floats, Integers, Samples, Seconds

# Correlations: above the first, channels carry one sound; above the second, nothing else.
_RELATED = 0.3
_IDENTICAL = 0.95
# A channel this far below the loudest in power holds only its crosstalk or hiss.
_NEGLIGIBLE = 1e-5
# One channel replaces a mix only if its speech is this much clearer.
_CLEARER = 1.1
# Following other channels must gain so many frames of speech.
_SWITCH_PENALTY = 4.0
_CORRELATION_HALF_LIFE: Seconds = 1.0


def channel_activities(block: Samples) -> list[SpeechActivity]:
    """One for each set of related channels in `(channels, time)`, such as a call's sides."""
    if len(block) == 1:
        return [detect_speech(block[0])]
    centred = block - block.mean(axis=1, keepdims=True, dtype=np.float64)
    found = []
    for members, likeness in _related_sets(np.einsum("it,jt->ij", centred, centred)):
        mix = detect_speech(np.einsum("i,it->t", np.sign(likeness), centred[members]))
        if np.abs(likeness).min() < _IDENTICAL:
            clearest = max((detect_speech(block[member]) for member in members), key=_clarity)
            if _clarity(clearest) > _CLEARER * _clarity(mix):
                mix = clearest
        found.append(mix)
    return found


def dominant_activity(block: Samples) -> SpeechActivity:
    """At each moment, the set of related channels that holds the clearest speech."""
    found = channel_activities(block) or [detect_speech(block[0])]
    if len(found) == 1:
        return found[0]
    chances = np.array([activity.probabilities for activity in found])
    chosen, every = best_path(chances.T, _SWITCH_PENALTY), np.arange(chances.shape[1])
    frames = np.array([activity.frames() for activity in found])[chosen, every]
    return SpeechActivity(frames.reshape(-1), chances[chosen, every])


class StreamingMixer:
    """`dominant_activity` for audio that comes in steps, from what has been heard so far."""

    def __init__(self, channels: int) -> None:
        self._products = np.zeros((channels, channels))
        # The candidates are the mix of the loudest channel's set, and then each channel alone.
        self._vads = [StreamingVad() for _ in range(1 + channels)]
        self._scores = np.zeros(1 + channels)

    def mono(self, step: Samples) -> Samples:
        """From whole frames as `(channels, time)`."""
        if len(step) == 1:
            return np.asarray(step[0])
        centred = step - step.mean(axis=1, keepdims=True, dtype=np.float64)
        self._products *= 0.5 ** (step.shape[1] / SAMPLE_RATE / _CORRELATION_HALF_LIFE)
        self._products += np.einsum("it,jt->ij", centred, centred)
        # After long silence the products would fade into numbers too small to divide by.
        self._products *= self._products.max() > 1e-30
        if not (sets := _related_sets(self._products)):
            return np.asarray(step[0])
        members, likeness = sets[0]
        # The lowest channel keeps its polarity, however the loudest changes.
        weights = np.sign(likeness * likeness[members.argmin()]) / len(members)
        mix = np.einsum("i,it->t", weights, step[members]).astype(np.float32)
        if len(sets) == 1 and np.abs(likeness).min() > _IDENTICAL:
            return np.asarray(mix)
        candidates = [mix, *step]
        pairs = zip(self._vads, candidates, strict=True)
        clarities = np.array([vad.probabilities(samples).sum() for vad, samples in pairs])
        clarities[1:] /= _CLEARER
        # Viterbi's forward pass, since a stream cannot go back on a choice.
        self._scores = (self._scores - self._scores.max()).clip(-_SWITCH_PENALTY) + clarities
        return np.asarray(candidates[self._scores.argmax()])


def mono(block: Samples) -> Samples:
    """The mean of the channels, with any that opposes the loudest turned over."""
    if len(block) == 1:
        return np.asarray(block[0])
    loudest = block[np.einsum("it,it->i", block, block).argmax()]
    signs = np.where(np.einsum("it,t->i", block, loudest) < 0, -1, 1).astype(np.float32)
    return np.asarray(np.einsum("i,it->t", signs, block) / len(block))


def are_unrelated(block: Samples) -> bool:
    """Whether the channels carry several sounds, as a call's sides do."""
    return block.shape[1] > 1 and len(_related_sets(np.cov(block))) > 1


def _related_sets(products: Floats) -> list[tuple[Integers, Floats]]:
    """Each set's channels and their correlations with its loudest, from the loudest set down."""
    powers = products.diagonal()
    waiting = np.argsort(-powers, kind="stable")
    waiting, found = waiting[powers[waiting] > _NEGLIGIBLE * powers.max()], []
    while len(waiting):
        roots = np.sqrt(powers[waiting])
        likeness = products[waiting[0], waiting] / roots[0] / roots
        related = np.abs(likeness) > _RELATED
        found.append((waiting[related], likeness[related]))
        waiting = waiting[~related]
    return found


def _clarity(activity: SpeechActivity) -> float:
    return float(activity.probabilities.sum())
