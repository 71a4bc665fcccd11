"""A stream finds the speech in its channels as a file does."""

import os

import numpy as np
import pytest
from sounds import RATE, music, noise, silence, speech, write

import tongues
from tongues import AudioError
from tongues.audio.live import LiveAudio
from tongues.audio.piped import piped_chunks

MIXES = {
    "opposed": lambda: [speech("fr"), -speech("fr")],
    "one silent": lambda: [silence(6), speech("fr")],
    "beside loud noise": lambda: [4 * noise(6), speech("fr") / 2],
    "surround": lambda: [music(6), music(6), speech("fr") / 4, silence(6), music(6), -music(6)],
    "taking turns": lambda: [[*speech("fr", 3), *silence(3)], [*silence(3), *speech("fr")[48000:]]],
}


def mixed(samples, size, rate=RATE):
    audio = LiveAudio(rate, "f32le", samples.shape[1])
    chunks = (samples[first : first + size] for first in range(0, len(samples), size))
    return np.concatenate([*(s for c in chunks for s in audio.steps(c)), *audio.last_steps()])


def likeness(samples):
    return abs(np.corrcoef(samples[RATE:], speech("fr")[RATE : len(samples)])[0, 1])


@pytest.mark.parametrize("mix", MIXES)
def test_speech_survives_its_channels_whatever_the_chunks(mix):
    samples = np.array(MIXES[mix](), np.float32).T
    assert likeness(mixed(samples, 10**6)) > 0.9
    for rate in (RATE, 22050):
        np.testing.assert_array_equal(mixed(samples, 333, rate), mixed(samples, 10**6, rate))


def test_opposed_stereo_gives_the_updates_of_mono():
    model, samples = tongues.load("fast"), speech("fr")
    mono, stereo = model.stream(), model.stream(channels=2)
    expected = [*mono.push(samples), *mono.close()]
    assert [*stereo.push(np.stack([samples, -samples], axis=1)), *stereo.close()] == expected
    assert expected[-1].language == "fr"


def piped(path):
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        return np.concatenate(list(piped_chunks(descriptor, is_raw=False)))
    finally:
        os.close(descriptor)


@pytest.mark.parametrize("mix", ["opposed", "surround"])
def test_a_piped_container(tmp_path, mix):
    assert likeness(mixed(piped(write(tmp_path / "a.wav", np.array(MIXES[mix]()))), 999)) > 0.9


def test_a_pipe_whose_codec_changes_is_not_taken_for_silent(tmp_path):
    first = write(tmp_path / "a.ts", speech("ru"), codec="ac3", rate=48000)
    second = write(tmp_path / "b.ts", speech("fr", 20), codec="aac")
    (tmp_path / "both.ts").write_bytes(first.read_bytes() + second.read_bytes())
    with pytest.raises(AudioError, match="codec changed"):
        piped(tmp_path / "both.ts")
