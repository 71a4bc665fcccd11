"""Telephone calls made from clips: a greeting, its echo, and the caller's reply."""

import io
from dataclasses import dataclass
from functools import cache

import av
import numpy as np
from joined import ASTERISK, trimmed
from scipy.signal import butter, fftconvolve, lfilter

from tongues import Clip
from tongues.audio.noise import looped, rms, through_telephone
from tongues.audio.resample import change_rate, frame_of
from tongues.audio.vad import FRAME_SAMPLES, FRAME_SECONDS, detect_speech
from tongues.units import SAMPLE_RATE
from tongues.units import TELEPHONE_RATE as RATE

GREETING_SECONDS = 7
PATHS = ("plain", "hybrid", "room", "mobile")
"""Of an echo. `mobile` is a room behind a speech codec at 8 kbit/s, in both directions."""


@dataclass(frozen=True)
class Call:
    sides: np.ndarray
    """`(time, 2)` at 8 kHz: the caller's channel, and the greeting's."""
    start: float
    """When the reply begins."""
    end: float


def on_the_line(samples):
    return change_rate(through_telephone(samples), SAMPLE_RATE, RATE)


def encoded(samples, codec="pcm_mulaw") -> bytes:
    """Of `(time,)` or `(time, channels)` at 8 kHz, interleaved."""
    context = av.CodecContext.create(codec, "w")
    context.sample_rate, context.layout, context.format = RATE, "mono", "s16"
    return b"".join(map(bytes, context.encode(frame_of(samples.reshape(1, -1), RATE))))


def through_speech_codec(samples):
    with av.open(file := io.BytesIO(), "w", "ogg") as container:
        options = {"application": "voip", "b": "8000"}
        stream = container.add_stream("libopus", RATE, options, layout="mono")
        container.mux([*stream.encode(frame_of(samples[None], RATE)), *stream.encode(None)])
    with av.open(io.BytesIO(file.getvalue())) as container:
        decoded = np.concatenate([frame.to_ndarray()[0] for frame in container.decode()])
    return np.resize(change_rate(decoded, 48_000, RATE), len(samples))


@cache
def prompts() -> list[Clip]:
    paths = sorted((ASTERISK / "sounds/en_US_f_Allison").glob("vm-*.wav"))
    return [Clip(path, "en") for path in paths if path.stat().st_size > 30_000]


def greeting(random):
    """English prompts, at the level at which Asterisk plays them."""
    chosen = random.choice(prompts(), 4, replace=False)
    return on_the_line(np.concatenate([p.mono() for p in chosen])[: GREETING_SECONDS * SAMPLE_RATE])


def echo_of(far, path, decibels, delay, random):
    """`decibels` is its power against the greeting's."""
    echo = through_speech_codec(far) if path == "mobile" else far
    if path == "hybrid":
        # A line's mismatch rings for some milliseconds, and passes high tones best.
        response = random.standard_normal(64) * np.exp(-np.arange(64) / 12)
        echo = lfilter(*butter(1, 1000, "highpass", fs=RATE), fftconvolve(echo, response))
    elif path != "plain":
        # Its reverberation lasts 0.2 to 0.6 s, and is up to twice as strong as the direct sound.
        ring = random.uniform(0.2, 0.6) * RATE
        response = random.standard_normal(int(ring)) * 1e-3 ** (np.arange(int(ring)) / ring)
        response[0] = np.linalg.norm(response) * random.uniform(0.7, 2)
        echo = fftconvolve(np.tanh(3 * echo), response)
    echo = echo * rms(far) / rms(echo) * 10 ** (decibels / 20)
    return np.pad(echo, (round(delay * RATE), 0)).astype(np.float32)


def reply_of(clip: Clip, seconds: float):
    """From its first speech, at the level at which it was recorded."""
    samples = clip.mono(at_most=30)
    first = detect_speech(samples).spoken().argmax()
    length = min(len(trimmed(clip)[0]), round(seconds / FRAME_SECONDS))
    return on_the_line(samples[first * FRAME_SAMPLES :][: length * FRAME_SAMPLES])


def speaks_for(clip: Clip, seconds: float) -> bool:
    return len(trimmed(clip)[0]) * FRAME_SECONDS >= seconds


def made_call(clip: Clip, seconds: float, random, *setting, **echo) -> Call:
    return call_around(reply_of(clip, seconds), random, *setting, **echo)


def call_around(reply, random, path="plain", noise=None, *, decibels=None) -> Call:
    """With `decibels`, a greeting echoes 20 to 400 ms late, and a quarter of callers interrupt it.

    The line hisses at -70 to -55 dBFS, and `noise` lies 20 dB under the reply.
    """
    start, far = 0.5, np.zeros(0)
    if decibels is not None:
        far, interrupts = greeting(random), random.random() < 0.25
        start = GREETING_SECONDS + random.uniform(*((-3, 0) if interrupts else (0.3, 1.5)))
    sides = np.zeros((max(round(start * RATE) + len(reply), len(far)) + 2 * RATE, 2), np.float32)
    sides[round(start * RATE) :, 0][: len(reply)] = reply
    sides[: len(far), 1] = far
    if decibels is not None:
        echo = echo_of(far, path, decibels, random.uniform(0.02, 0.4), random)
        sides[: len(echo), 0] += echo
    sides[:, 0] += random.standard_normal(len(sides)) * 10 ** (random.uniform(-70, -55) / 20)
    if noise:
        sound = looped(on_the_line(noise.mono(at_most=10)), len(sides), random)
        sides[:, 0] += sound * 0.1 * rms(reply) / (rms(sound) or 1)
    if path == "mobile":
        sides[:, 0] = through_speech_codec(sides[:, 0])
    return Call(sides, start, start + len(reply) / RATE)
