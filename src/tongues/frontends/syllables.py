"""Cutting speech into consonant-vowel units."""

import numpy as np

from tongues.units import Floats, Integers, Seconds

_SHORTEST: Seconds = 0.10
_LONGEST: Seconds = 0.15
_CONSONANT: Seconds = 0.05
# A vowel begins where loudness climbs by at least this much, to near the loudest.
_RISE_SECONDS: Seconds = 0.05
_RISE_DECIBELS = 3.0
_QUIETEST_VOWEL_DECIBELS = 25.0
_PARTS = 3


def cut_units(loudness: Floats, step: Seconds) -> Integers:
    """`(units, 2)`: the first frame and the stop of 100 to 150 ms around each vowel's onset."""
    from scipy.signal import find_peaks

    reach, shortest = max(1, round(_RISE_SECONDS / step / 2)), max(1, round(_SHORTEST / step))
    # Changes far below the speech are the background's, not syllables.
    audible = np.pad(loudness.clip(loudness.max() - _QUIETEST_VOWEL_DECIBELS), reach, mode="edge")
    onsets, _ = find_peaks(
        audible[2 * reach :] - audible[: -2 * reach], _RISE_DECIBELS, distance=shortest
    )
    firsts = (onsets - round(_CONSONANT / step)).clip(0)
    stops = np.minimum(firsts + round(_LONGEST / step), np.append(firsts[1:], len(loudness)))
    return np.asarray(np.column_stack([firsts, stops])[stops - firsts >= shortest])


def unit_means(values: Floats, units: Integers) -> Floats:
    """`(units, values)`: the mean of each unit's frames."""
    sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0, dtype=np.float64)])
    return np.asarray((sums[units[:, 1]] - sums[units[:, 0]]) / np.diff(units).clip(1))


def unit_shapes(frames: Floats, units: Integers) -> Floats:
    """A vector that says how each unit sounds: the means of its start, middle and end."""
    edges = np.linspace(units[:, 0], units[:, 1], _PARTS + 1, axis=1).round().astype(int)
    return np.hstack([unit_means(frames, edges[:, part : part + 2]) for part in range(_PARTS)])
