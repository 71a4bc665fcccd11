"""A track's speech, in an order whose every beginning is spread over the whole recording."""

from collections.abc import Iterator

import numpy as np

from tongues.audio.channels import are_unrelated
from tongues.audio.echo import without_echo
from tongues.audio.track import Track
from tongues.audio.windows import Window, speech_windows
from tongues.units import Samples, Seconds

BLOCK_SECONDS: Seconds = 30.0
_PROBE_SECONDS: Seconds = 10.0
# A shorter recording is decoded whole.
_SEEK_ABOVE: Seconds = 120.0
# How many windows are held of a recording that cannot be sought in.
_HELD_WINDOWS = 48
_GOLDEN_STEP = (5**0.5 - 1) / 2


def spread_windows(track: Track, channel: int | None = None) -> Iterator[Window]:
    """All speech of a track or one channel, lazily: a caller that stops early saves the rest."""
    if track.stated_duration > _SEEK_ABOVE and (duration := track.seekable_duration()):
        found = False
        for window in _by_seeking(track, channel, duration):
            found = True
            yield window
        if found:
            return
        # Wrong timestamps may have hidden something from the probes.
    yield from _by_scanning(track, channel)


def windows_in_order(track: Track, channel: int | None = None) -> Iterator[Window]:
    for number, block in enumerate(track.blocks(BLOCK_SECONDS)):
        yield from speech_windows(heard(block, channel), number * BLOCK_SECONDS)


def _by_seeking(track: Track, channel: int | None, duration: Seconds) -> Iterator[Window]:
    count = round(duration / _PROBE_SECONDS)
    for number in spread_order(count):
        start, end = duration * number / count, duration * (number + 1) / count
        yield from speech_windows(heard(track.read(start, end), channel), start)


def _by_scanning(track: Track, channel: int | None) -> Iterator[Window]:
    held: list[Window] = []
    stride = 1
    for number, window in enumerate(windows_in_order(track, channel)):
        if number % stride == 0:
            held.append(window)
        if len(held) > _HELD_WINDOWS:
            held, stride = held[::2], stride * 2
    yield from (held[index] for index in spread_order(len(held)))
    if stride > 1:
        again = enumerate(windows_in_order(track, channel))
        yield from (window for number, window in again if number % stride)


def spread_order(count: int) -> Iterator[int]:
    """Each of `range(count)` once, in golden-ratio steps: the first 13 touch every tenth."""
    seen: set[int] = set()
    position = 0.0
    while len(seen) < count:
        if (index := int(position * count)) not in seen:
            seen.add(index)
            yield index
        position = (position + _GOLDEN_STEP) % 1


def one_channel(block: Samples, channel: int | None) -> Samples:
    """All of them, if `channel` is None."""
    return block if channel is None else block[channel : channel + 1]


def heard(block: Samples, channel: int | None) -> Samples:
    """As `one_channel`, but each side of a call is without its echo of the other."""
    if len(block) != 2 or (channel is None and not are_unrelated(block)):
        return one_channel(block, channel)
    sides = (0, 1) if channel is None else (channel,)
    return np.stack([without_echo(block[side], block[1 - side]) for side in sides])
