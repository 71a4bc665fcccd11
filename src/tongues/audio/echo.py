"""An echo suppressor: it mutes one side of a call wherever the other side explains its sound.

The side that is heard is the near end, and the other the far end. Echo is found by the waveforms,
which cannot match by chance, and muted by powers in bands, which survive codecs and rooms.
"""

import numpy as np

from tongues.audio.vad import FRAME_SAMPLES, STEP_SAMPLES
from tongues.units import SAMPLE_RATE, Flags, Floats, Samples

# A step, and the 0.64 s by which its echo may be late.
_FAR_SAMPLES = 6 * STEP_SAMPLES
_TELEPHONE_BINS = slice(200 * _FAR_SAMPLES // SAMPLE_RATE, 3600 * _FAR_SAMPLES // SAMPLE_RATE)
_STEP_TAPER = np.hanning(STEP_SAMPLES).astype(np.float32) ** 0.5
# Of the cross-spectrum at each step, so that a delay may drift or jump.
_FORGETTING = 0.93
# The correlation's peak, in standard deviations of the 50 ms on each side. Unrelated speech
# stays below it, though its pitch may match for a while.
_SIGNIFICANT, _NEARBY_LAGS = 6.0, 400
# Under -50 dBFS the far end leaves no echo that could be heard.
_ACTIVE_POWER = 1e-5
# Products of larger samples would overflow.
_LARGEST = 1e10

_BAND_EDGES = np.array([200, 450, 750, 1100, 1600, 2300, 3600]) * FRAME_SAMPLES // SAMPLE_RATE
_FRAME_TAPER = np.hanning(FRAME_SAMPLES).astype(np.float32) ** 0.5
# How much of its power an echo keeps from frame to frame, as in a room that rings for 0.7 s.
_REVERBERATION = 0.55 ** np.arange(10)
# The near end must exceed the expected echo by 9 dB and the noise by 6, in a third of its power.
_ECHO_MARGIN, _NOISE_MARGIN, _UNEXPLAINED = 8.0, 4.0, 1 / 3
_HANGOVER_FRAMES = 5
_HELD_FRAMES = 192
# A copy that is neither 15 ms late nor 12 dB down is one sound in stereo, and no echo.
_STEREO_DELAY, _STEREO_GAIN = 240, 0.06


class DelayEstimator:
    """By the generalised cross-correlation with the phase transform (GCC-PHAT)."""

    def __init__(self) -> None:
        self.delay: int | None = None
        """In samples, once an echo has been found."""
        self.is_far_active = False
        """Whether the latest step could hold an echo."""
        self._far = np.zeros(_FAR_SAMPLES, np.float32)
        self._cross = np.zeros(_TELEPHONE_BINS.stop, np.complex64)

    def add(self, near: Samples, far: Samples) -> None:
        """A whole step of each."""
        near, far = near.clip(-_LARGEST, _LARGEST), far.clip(-_LARGEST, _LARGEST)
        self._far = np.concatenate([self._far[STEP_SAMPLES:], far - far.mean()])
        self.is_far_active = bool(np.square(self._far).mean() > _ACTIVE_POWER)
        if not self.is_far_active:
            return
        heard = np.fft.rfft(near * _STEP_TAPER, _FAR_SAMPLES)[_TELEPHONE_BINS]
        cross = heard.conj() * np.fft.rfft(self._far)[_TELEPHONE_BINS]
        # Each step counts alike, so that a loud caller does not drown a faint echo.
        self._cross *= _FORGETTING
        self._cross[_TELEPHONE_BINS] += cross / (np.abs(cross) + 1e-20)
        # The band ends under 4 kHz, so every second lag is enough.
        by_lag = np.fft.irfft(self._cross, _FAR_SAMPLES // 2)
        strength = np.square(by_lag[(_FAR_SAMPLES - STEP_SAMPLES) // 2 :: -1])
        peak = int(strength.argmax())
        nearby = strength[max(0, peak - _NEARBY_LAGS) : peak + _NEARBY_LAGS]
        if strength[peak] > _SIGNIFICANT**2 * nearby.mean():
            self.delay = 2 * peak

    def delayed(self, delay: int) -> Samples:
        """The step of the far end whose echo would be in the latest step."""
        return self._far[-STEP_SAMPLES - delay :][:STEP_SAMPLES]


class EchoSuppressor:
    """For audio that comes in steps, from what has been heard so far."""

    def __init__(self) -> None:
        self._estimator = DelayEstimator()
        self._powers = np.empty((2, 0, len(_BAND_EDGES) - 1))

    @property
    def is_far_active(self) -> bool:
        return self._estimator.is_far_active

    def near_speech(self, near: Samples, far: Samples) -> Samples:
        """From a whole step of each."""
        earlier = self._estimator.delay
        self._estimator.add(near, far)
        if (delay := self._estimator.delay) is None or not self.is_far_active:
            return near
        kept = self._powers[:, -_HELD_FRAMES:]
        if abs(delay - (earlier or 0)) > FRAME_SAMPLES:
            kept = kept[:, :0]
        fresh = _band_powers(np.stack([near, self._estimator.delayed(delay)]))
        self._powers = np.concatenate([kept, fresh], axis=1)
        return _muted(near, _echo_frames(self._powers, delay))


def without_echo(near: Samples, far: Samples) -> Samples:
    """For a block, whose beginning gains from what its end shows. With no echo, it is unchanged."""
    if not len(near):
        return near
    sides = np.pad([near, far], ((0, 0), (0, -len(near) % STEP_SAMPLES)))
    estimator, delays, is_active = DelayEstimator(), [], []
    for step in np.split(sides, sides.shape[1] // STEP_SAMPLES, axis=1):
        estimator.add(*step)
        delays.append(estimator.delay)
        is_active.append(estimator.is_far_active)
    if not (found := [delay for delay in delays if delay is not None]):
        return near
    by_step = [found[0]] * (len(delays) - len(found)) + found
    sources = np.arange(sides.shape[1]) - np.repeat(by_step, STEP_SAMPLES)
    powers = _band_powers(np.stack([sides[0], sides[1, sources.clip(0)]]))
    # What the far end said before the block is unknown, and may have been loud.
    powers[1, : -(-found[0] // FRAME_SAMPLES)] = powers[1].max(axis=0)
    is_echo = _echo_frames(powers, int(np.median(found)))
    is_echo &= np.repeat(is_active, STEP_SAMPLES // FRAME_SAMPLES)
    return _muted(sides[0], is_echo)[: len(near)]


def _band_powers(sides: Samples) -> Floats:
    """`(sides, frames, bands)`."""
    spectra = np.fft.rfft(sides.reshape(len(sides), -1, FRAME_SAMPLES) * _FRAME_TAPER)
    powers = np.square(np.abs(spectra), dtype=np.float64)
    return np.add.reduceat(powers, _BAND_EDGES, axis=-1)[..., :-1] + 1e-20


def _echo_frames(powers: Floats, delay: int) -> Flags:
    """Which frames hold only echo and noise, from both ends' powers with the delay taken out."""
    near, far = powers
    ringing = far.copy()
    for lag in range(1, min(len(far), len(_REVERBERATION))):
        ringing[lag:] += _REVERBERATION[lag] * far[:-lag]
    # Near speech only raises the ratios, so low ones give the echo's gain even in double talk.
    is_loud = far >= 0.03 * far.max(axis=0)
    ratios = np.sort(np.where(is_loud, near / ringing, np.inf), axis=0)
    echo = ringing * ratios[is_loud.sum(axis=0) * 2 // 5, np.arange(far.shape[1])]
    if delay < _STEREO_DELAY and echo.sum() > _STEREO_GAIN * far.sum():
        return np.zeros(len(near), bool)
    noise = np.sort(near, axis=0)[len(near) // 10]
    excess = (near - _ECHO_MARGIN * echo - _NOISE_MARGIN * noise).clip(0)
    is_near = excess.sum(axis=1) > _UNEXPLAINED * near.sum(axis=1)
    # One frame alone is a click or a poor estimate.
    is_near[:-1] &= is_near[1:]
    is_near[-1] &= is_near[-2]
    opened = np.convolve(is_near, np.ones(2 + _HANGOVER_FRAMES))[1 : 1 + len(near)]
    return np.asarray(opened == 0)


def _muted(samples: Samples, is_echo: Flags) -> Samples:
    """`is_echo` ends with the frames of `samples`. They fade, since a click may pass for speech."""
    middles = len(samples) - FRAME_SAMPLES * (np.arange(len(is_echo), 0, -1) - 0.5)
    return samples * np.interp(np.arange(len(samples)), middles, ~is_echo).astype(np.float32)
