"""Audio that arrives in chunks, as mono steps that do not depend on how it was cut."""

import re
from collections.abc import Iterator
from typing import Any, cast

import av
import numpy as np
from numpy.typing import NDArray

from tongues.audio.channels import StreamingMixer
from tongues.audio.echo import EchoSuppressor
from tongues.audio.resample import frame_of, samples_of
from tongues.audio.track import check_finite, check_shape
from tongues.audio.vad import STEP_SAMPLES
from tongues.errors import AudioError, UsageError
from tongues.units import SAMPLE_RATE, TELEPHONE_RATE, Samples

Chunk = bytes | bytearray | memoryview | NDArray[Any]

ENCODINGS = {"s16le": 2, "f32le": 4, "mulaw": 1, "alaw": 1}
"""The bytes of a sample."""

_PIECE_SAMPLES = 65_536


def encoding_named(text: str) -> str:
    plain = re.sub(r"[-_]|^pcm_", "", text.lower())
    plain = {"ulaw": "mulaw", "pcmu": "mulaw", "pcma": "alaw"}.get(plain, plain)
    if plain not in ENCODINGS:
        raise UsageError(f"the encoding is one of {', '.join(ENCODINGS)}, not {text!r}")
    return plain


def implied_rate(encoding: str) -> int | None:
    """G.711 is telephone audio. The other encodings come at any rate."""
    return TELEPHONE_RATE if encoding_named(encoding) in ("mulaw", "alaw") else None


class LiveAudio:
    """Chunks to mono steps of one length at 16 kHz: one channel without its echo, or a mix."""

    def __init__(
        self, sample_rate: float, encoding: str, channels: int, channel: int | None = None
    ) -> None:
        encoding = encoding_named(encoding)
        self._channels, self._channel, self._width = channels, channel, ENCODINGS[encoding]
        self._codec = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{encoding}", "r"))
        self._codec.sample_rate, self._codec.layout = SAMPLE_RATE, "mono"
        self._begin(sample_rate)
        if channel is not None and not 0 <= channel < channels:
            raise UsageError(
                f"there is no channel {channel}: the stream has {channels}, counted from 0"
            )
        self._bytes, self._held = b"", np.empty((channels, 0), np.float32)
        self._waiting: list[Samples] = []
        self._mixer = StreamingMixer(channels)
        self._echo = EchoSuppressor() if channels == 2 and channel is not None else None

    @property
    def bytes_a_second(self) -> int:
        return self._rate * self._width * self._channels

    def bytes_wanted(self, steps: int) -> int:
        """Fewer bytes than these do not complete so many steps."""
        return self._samples_wanted(steps) * self._width - len(self._bytes)

    @property
    def may_hold_echo(self) -> bool:
        """Of the latest step. Only a silent other side rules it out."""
        return not self._echo or self._echo.is_far_active

    def steps(self, chunk: Chunk, sample_rate: float | None = None) -> Iterator[Samples]:
        if sample_rate is not None and round(sample_rate) != self._rate:
            yield from self._resampled(is_last=True)
            self._begin(sample_rate)
        for piece in self._pieces(chunk):
            self._waiting.append(check_finite(piece.reshape(-1)))
            # A call to the resampler costs more than a telephone's frame of audio does.
            if self._samples_wanted() <= 0:
                yield from self._resampled()

    def last_steps(self) -> Iterator[Samples]:
        yield from self._resampled(is_last=True)
        if length := self._held.shape[1]:
            yield self._mono(np.pad(self._held, ((0, 0), (0, STEP_SAMPLES - length))))[:length]

    def _begin(self, sample_rate: float) -> None:
        try:
            check_shape(self._channels, sample_rate)
        except AudioError as error:
            raise UsageError(f"the stream cannot be heard: {error}") from error
        self._rate = round(sample_rate)
        self._resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, threads=1)

    def _pieces(self, chunk: Chunk) -> Iterator[Samples]:
        """Interleaved, and of bounded size."""
        size = _PIECE_SAMPLES * self._channels
        if isinstance(chunk, bytes | bytearray | memoryview):
            data = self._bytes + bytes(chunk)
            whole = len(data) - len(data) % (self._width * self._channels)
            self._bytes, size = data[whole:], size * self._width
            for first in range(0, whole, size):
                frames = self._codec.decode(av.Packet(data[first : min(whole, first + size)]))
                yield _floats(np.concatenate([frame.to_ndarray()[0] for frame in frames]))
            return
        array = np.asarray(chunk)
        shapes = [(self._channels,), ()] if self._channels == 1 else [(self._channels,)]
        if array.dtype.kind not in "iuf" or not array.ndim or array.shape[1:] not in shapes:
            raise AudioError(
                f"a chunk is bytes, or numbers as (time, {self._channels}): "
                f"not {array.dtype} of shape {array.shape}"
            )
        for first in range(0, len(array), _PIECE_SAMPLES):
            yield _floats(array[first : first + _PIECE_SAMPLES])

    def _samples_wanted(self, steps: int = 1) -> int:
        missing = (steps * STEP_SAMPLES - self._held.shape[1]) * self._rate // SAMPLE_RATE
        return missing * self._channels - sum(map(len, self._waiting))

    def _resampled(self, *, is_last: bool = False) -> Iterator[Samples]:
        frames, waiting, self._waiting = [], self._waiting, []
        if waiting:
            samples = np.concatenate(waiting).reshape(-1, self._channels).T
            frames = self._resampler.resample(frame_of(samples, self._rate))
        for frame in frames + (self._resampler.resample(None) if is_last else []):
            self._held = np.concatenate([self._held, samples_of(frame)], axis=1)
            while self._held.shape[1] >= STEP_SAMPLES:
                step, self._held = self._held[:, :STEP_SAMPLES], self._held[:, STEP_SAMPLES:]
                yield self._mono(step)

    def _mono(self, step: Samples) -> Samples:
        if self._channel is None:
            return self._mixer.mono(step)
        near: Samples = step[self._channel]
        return self._echo.near_speech(near, step[1 - self._channel]) if self._echo else near


def _floats(array: NDArray[Any]) -> Samples:
    """Wide integers are taken to hold 16 bits, so that no speech seems fainter than it is."""
    if array.dtype.kind == "f":
        return array.astype(np.float32)
    half = np.float32(2 ** (8 * min(array.dtype.itemsize, 2) - 1))
    silence = 2.0 ** (8 * array.dtype.itemsize - 1) if array.dtype.kind == "u" else 0.0
    return np.asarray((array - silence) / half, np.float32)
