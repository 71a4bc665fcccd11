import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import solve_toeplitz
from sounds import RATE, noise, silence, speech, tone

from tongues import UsageError
from tongues.audio.resample import change_rate
from tongues.frontends.cepstra import CepstraFrontEnd
from tongues.frontends.deltas import ShiftedDeltas
from tongues.frontends.syllables import cut_units

SPEECH = speech("fr", 3) + noise(3) / 20


def frames_of(samples=SPEECH, **settings):
    return CepstraFrontEnd(**settings).extract(samples)["frames"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sample_rate": 16000, "fft_size": 512, "filters": 40, "high_hertz": 7600, "cepstra": 22},
        {
            "window": "hann",
            "spectrum": "power",
            "zeroth": True,
            "pre_emphasis": 0,
            "hop_seconds": 0.01,
        },
    ],
)
def test_mel_cepstra_match_librosa(settings):
    ours = CepstraFrontEnd(**settings)
    rate, length = ours.sample_rate, round(ours.frame_seconds * ours.sample_rate)
    samples = librosa.effects.preemphasis(
        change_rate(SPEECH, RATE, rate), coef=ours.pre_emphasis, zi=0
    )
    bands = librosa.feature.melspectrogram(
        # librosa centres a short window in its FFT's frame.
        y=np.pad(samples, (ours.fft_size - length) // 2),
        sr=rate,
        n_fft=ours.fft_size,
        hop_length=round(ours.hop_seconds * rate),
        win_length=length,
        window={"hamming": np.hamming, "hann": np.hanning}[ours.window],
        center=False,
        power=2 if ours.spectrum == "power" else 1,
        n_mels=ours.filters,
        fmin=ours.low_hertz,
        fmax=ours.high_hertz,
        htk=True,
        norm=None,
    )
    first = 0 if ours.zeroth else 1
    expected = librosa.feature.mfcc(S=np.log(bands + ours.floor), n_mfcc=first + ours.cepstra)[
        first:
    ]
    np.testing.assert_allclose(frames_of(**settings), expected.T, atol=2e-3)


def test_deltas_match_librosa_and_normalising_ignores_gain():
    values = frames_of(deltas=2, normalise="mean-variance")
    static, first, second = np.split(values, 3, axis=1)
    for slopes, of in ((first, static), (second, first)):
        np.testing.assert_allclose(
            slopes, librosa.feature.delta(of, width=5, axis=0, mode="nearest"), atol=1e-4
        )
    np.testing.assert_allclose([static.mean(axis=0), static.std(axis=0) - 1], 0, atol=1e-4)

    quiet, loud = (frames_of(SPEECH * gain, zeroth=True, normalise="mean") for gain in (1, 9))
    np.testing.assert_allclose(quiet, loud, atol=0.01)


def test_prediction_cepstra_are_those_of_the_all_pole_spectrum():
    ours = frames_of(
        method="lpc", sample_rate=RATE, fft_size=512, pre_emphasis=0, cepstra=22, zeroth=True
    )
    for number in (40, 100, 170):
        frame = SPEECH[200 * number :][:400] * np.hamming(400)
        lags = np.correlate(frame, frame, "full")[399:][:13]
        predictor = solve_toeplitz(lags[:-1], lags[1:])
        spectrum = np.sqrt(lags[0] - predictor @ lags[1:]) / np.abs(
            np.fft.rfft([1, *-predictor], 8192)
        )
        cepstrum = np.fft.irfft(np.log(spectrum))
        np.testing.assert_allclose(ours[number], [cepstrum[0], *2 * cepstrum[1:22]], atol=1e-3)


@given(*(st.integers(1, most) for most in (5, 4, 5, 7, 30)))
def test_shifted_deltas_follow_their_definition(count, spread, shift, blocks, length):
    values = np.random.default_rng(0).normal(size=(length, 5))

    def at(time):
        return values[np.clip(time, 0, length - 1), :count]

    expected = [
        np.hstack([at(t + i * shift + spread) - at(t + i * shift - spread) for i in range(blocks)])
        for t in range(length)
    ]
    np.testing.assert_allclose(ShiftedDeltas(count, spread, shift, blocks)(values), expected)


@pytest.mark.parametrize(
    ("settings", "size"),
    [
        ({"static": False, "shifted_deltas": "12-1-3-7"}, 84),
        ({"cepstra": 7, "shifted_deltas": "7-1-3-7"}, 56),
        ({"dct": False, "compression": "cube-root"}, 23),
        ({"method": "lpc", "normalise": "mean-variance"}, 12),
    ],
)
def test_sizes_and_finite_values_even_for_silence(settings, size):
    for samples in (silence(0.01), silence(1), tone(440, 1)):
        values = frames_of(samples, **settings)
        assert values.shape[1] == size
        assert np.isfinite(values).all()


@pytest.mark.parametrize(
    "settings",
    [
        {"fft_size": 128},
        {"high_hertz": 5000},
        {"cepstra": 23},
        {"shifted_deltas": "13-1-3-7"},
        {"shifted_deltas": "7"},
    ],
)
def test_settings_that_do_not_fit_together(settings):
    with pytest.raises(UsageError):
        CepstraFrontEnd(**settings)


def test_units_straddle_the_onsets_of_vowels():
    syllable = np.concatenate([noise(0.08) / 10, tone(300, 0.14), silence(0.03)])
    loudness = CepstraFrontEnd(hop_seconds=0.01).extract(np.tile(syllable, 8))["loudness"]
    units = cut_units(loudness, 0.01) * 0.01
    np.testing.assert_allclose(units[:, 0] + 0.05, 0.08 + 0.25 * np.arange(8), atol=0.045)
    assert ((np.diff(units) > 0.099) & (np.diff(units) < 0.151)).all()
