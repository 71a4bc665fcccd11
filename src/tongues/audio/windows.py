"""Cutting speech into the windows that systems score."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tongues.audio.channels import channel_activities, dominant_activity
from tongues.audio.vad import FRAME_SAMPLES, FRAME_SECONDS, SpeechActivity, levelled, with_margins
from tongues.units import Floats, Integers, Samples, Seconds, duration

# Raise it whenever the same audio would give other windows, so that cached features are dropped.
WINDOWS_VERSION = 2
# One long window tells more than its halves pooled.
WINDOW_SECONDS: Seconds = 20.0
# A cut moves up to this many frames to land in a pause.
_CUT_REACH = 30


@dataclass(frozen=True, eq=False)
class Window:
    """Levelled speech without its long pauses, and where in the recording it lies."""

    samples: Samples
    frame_times: Floats
    """When each of its frames begins in the recording."""
    probabilities: Floats
    """Of speech, in each frame."""

    @property
    def start(self) -> Seconds:
        return float(self.frame_times[0])

    def recording_times(self, offsets: Floats) -> Floats:
        """From seconds into `samples` to seconds into the recording."""
        frames = (offsets // FRAME_SECONDS).astype(int).clip(0, len(self.frame_times) - 1)
        return np.asarray(self.frame_times[frames] + offsets - frames * FRAME_SECONDS)

    def split(self, cuts: Integers) -> list[Window]:
        """Its parts between these frames, or none if there are no cuts."""
        parts = zip(
            map(levelled, np.split(self.samples, cuts * FRAME_SAMPLES)),
            np.split(self.frame_times, cuts),
            np.split(self.probabilities, cuts),
            strict=True,
        )
        return [Window(*part) for part in parts] if len(cuts) else []


def speech_windows(block: Samples, start: Seconds = 0.0) -> list[Window]:
    """The speech in `(channels, time)` audio that begins at `start`."""
    if not block.shape[1]:
        return []
    return [window for activity in channel_activities(block) for window in _cut(activity, start)]


def dominant_windows(block: Samples, start: Seconds) -> list[Window]:
    """As `speech_windows`, but none overlap: of unrelated channels, the clearest is followed."""
    return _cut(dominant_activity(block), start)


def joined_windows(parts: Sequence[Window]) -> list[Window]:
    """The speech of all these, in as few windows as will hold it."""
    columns = zip(*((p.samples, p.frame_times, p.probabilities) for p in parts), strict=True)
    whole = Window(*map(np.concatenate, columns))
    count = int(np.ceil(duration(whole.samples) / WINDOW_SECONDS))
    return whole.split(np.arange(1, count) * len(whole.frame_times) // count) or [whole]


def _cut(activity: SpeechActivity, start: Seconds) -> list[Window]:
    kept = np.flatnonzero(with_margins(activity.spoken()))
    if not len(kept):
        return []
    count = int(np.ceil(len(kept) * FRAME_SECONDS / WINDOW_SECONDS))
    cuts = []
    for number in range(1, count):
        earliest = len(kept) * number // count - _CUT_REACH
        nearby = kept[earliest : earliest + 2 * _CUT_REACH]
        cuts.append(earliest + int(activity.probabilities[nearby].argmin()))

    frames = activity.frames()
    return [
        Window(
            levelled(frames[part].reshape(-1)),
            start + part * FRAME_SECONDS,
            activity.probabilities[part],
        )
        for part in np.split(kept, cuts)
    ]
