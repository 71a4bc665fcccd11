"""Ways to degrade mono speech."""

import numpy as np

from tongues.audio.resample import change_rate
from tongues.units import SAMPLE_RATE, TELEPHONE_RATE, Decibels, Samples

_TELEPHONE_BAND = (300, 3400)
_MU = 255


def rms(samples: Samples) -> float:
    return float(np.sqrt(np.mean(np.square(samples, dtype=np.float64)))) if len(samples) else 0.0


def add_noise(
    speech: Samples, noise: Samples, level: Decibels, *, absolute: bool = False
) -> Samples:
    """`level` is the signal-to-noise ratio or, if `absolute`, the noise's RMS in dBFS."""
    wanted = 10 ** (level / 20) if absolute else rms(speech) / 10 ** (level / 20)
    return speech + noise * np.float32(wanted / (rms(noise) or 1))


def looped(samples: Samples, length: int, random: np.random.Generator) -> Samples:
    """`length` samples from a random point, repeating if need be."""
    if not len(samples):
        return np.zeros(length, np.float32)
    first = random.integers(len(samples) - length if len(samples) > length else len(samples))
    return samples.take(np.arange(first, first + length), mode="wrap")


def through_telephone(speech: Samples) -> Samples:
    """300 to 3400 Hz, at 8 kHz, in 8-bit mu-law."""
    from scipy.signal import butter, sosfilt

    if not speech.any():
        return speech
    band = butter(4, _TELEPHONE_BAND, "bandpass", fs=SAMPLE_RATE, output="sos")
    narrow = change_rate(sosfilt(band, speech).astype(np.float32), SAMPLE_RATE, TELEPHONE_RATE)
    full_scale = 2 * np.abs(narrow).max(initial=1e-9)
    codes = np.rint(127 * np.log1p(_MU * np.abs(narrow) / full_scale) / np.log1p(_MU))
    heard = np.sign(narrow) * np.expm1(codes / 127 * np.log1p(_MU)) / _MU * full_scale
    wide = change_rate(heard.astype(np.float32), TELEPHONE_RATE, SAMPLE_RATE)[: len(speech)]
    return np.pad(wide, (0, len(speech) - len(wide)))


def played_at(speech: Samples, speed: float) -> Samples:
    """Faster and higher, or slower and lower, as another speaker would be."""
    # In fortieths, since a resampler for an awkward ratio is slow to build.
    return change_rate(speech, round(speed * 40) * SAMPLE_RATE // 40, SAMPLE_RATE)
