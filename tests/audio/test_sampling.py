from itertools import islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sounds import RATE, speech, write

from tongues.audio.arrays import ArrayTrack
from tongues.audio.sampling import spread_order, spread_windows, windows_in_order
from tongues.audio.source import open_tracks


@given(st.integers(0, 3000))
def test_spread_order_visits_everything_once_and_starts_widely(count):
    order = list(spread_order(count))
    assert sorted(order) == list(range(count))
    assert np.diff([*sorted(order[:13]), count]).max(initial=0) <= count / 10 + 1


class CountingTrack(ArrayTrack):
    seconds_read = 0

    def read(self, start, end):
        self.seconds_read += end - start
        return super().read(start, end)

    def chunks(self):
        raise AssertionError("a long recording must be reached by seeking")


def test_a_long_recording_is_sampled_over_its_length_without_reading_it_all():
    track = CountingTrack(speech("en", 1200), RATE)
    starts = sorted(window.start for window in islice(spread_windows(track), 13))
    assert np.diff([0, *starts, 1200]).max() < 125
    assert track.seconds_read == 130


def test_a_recording_without_seeking_yields_all_its_speech_once_and_spread():
    track = ArrayTrack(speech("en", 600), RATE)
    track.stated_duration = 0
    starts = [window.start for window in spread_windows(track)]
    assert sorted(starts) == [window.start for window in windows_in_order(track)]
    assert max(starts[:4]) > 450


@pytest.mark.parametrize(
    ("name", "codec", "film"),
    [
        ("a.wav", "pcm_s16le", 0),
        ("a.mp3", "libmp3lame", 0),
        ("a.ogg", "libopus", 0),
        ("a.mkv", "aac", 70),
    ],
)
def test_seeking_lands_on_the_audio_that_decoding_reaches(tmp_path, name, codec, film):
    with open_tracks(write(tmp_path / name, speech("fr", 70), codec=codec, film=film)) as (track,):
        assert track.seekable_duration() == pytest.approx(70, abs=1)
        whole = np.hstack(list(track.chunks()))[0]
        for start in (50, 0, 21.5):
            part = track.read(start, start + 5)[0]
            expected = whole[round(start * RATE) :][: 5 * RATE]
            assert len(part) == 5 * RATE
            loudness = [
                np.abs(samples).reshape(10, -1).mean(axis=1) for samples in (part, expected)
            ]
            assert np.corrcoef(loudness)[0, 1] > 0.95
