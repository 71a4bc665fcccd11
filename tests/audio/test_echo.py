import numpy as np
import pytest
from calling import FOUR, GREETING, sides
from sounds import RATE, run, speech, write

from tongues.audio.echo import without_echo
from tongues.audio.live import LiveAudio


def streamed(near, far):
    audio = LiveAudio(RATE, "f32le", 2, channel=1)
    return np.concatenate([*audio.steps(np.stack([far, near], axis=1)), *audio.last_steps()])


def kept(after, before, start, end):
    part = slice(round(start * RATE), round(end * RATE))
    return after[part].var() / before[part].var()


@pytest.mark.parametrize("suppress", [without_echo, streamed])
@pytest.mark.parametrize(
    ("decibels", "delay", "room"),
    [(-15, 0.02, False), (-40, 0.4, False), (-15, 0.6, True), (-35, 0.1, True), (-25, 0, False)],
)
def test_echo_goes_and_a_caller_who_talks_over_it_stays(suppress, decibels, delay, room):
    near, far = sides(speech("fr", 4), decibels, delay, start=3.5, room=room)
    heard = suppress(near, far)
    assert kept(heard, near, 1.5, 3.4) < 0.02
    assert kept(heard, near, 3.5, 5) > 0.9
    assert kept(heard, near, 6, 7.5) > 0.999


@pytest.mark.parametrize("suppress", [without_echo, streamed])
def test_a_delay_may_jump(suppress):
    near, far = np.hstack([sides(GREETING[:1], -20, delay) for delay in (0.05, 0.35)])
    assert kept(suppress(near, far), near, 9, 12) < 0.02


@pytest.mark.parametrize("suppress", [without_echo, streamed])
@pytest.mark.parametrize("near", [speech("fr", 5) / 30, GREETING, -GREETING / 2])
def test_a_quiet_other_voice_and_plain_stereo_are_left_alone(suppress, near):
    np.testing.assert_array_equal(suppress(near, GREETING), near)


def test_a_file_is_heard_without_its_echo(model, tmp_path):
    call = sides(speech("ru", 3), -15, 0.2, room=True)
    path = write(tmp_path / "call.wav", call, codec="pcm_mulaw", rate=8000)
    assert "en" in model.identify(call[0], sample_rate=RATE, languages=FOUR).shares
    assert model.identify(path, channel=0, languages=FOUR).shares == {"ru": 1}
    assert model.timeline(path, channel=0, languages=FOUR).segments[0].start > 5.4
    assert model.identify(path, languages=FOUR).speech_seconds < 10
    assert model.identify(sides(GREETING[:1]), sample_rate=RATE, channel=0).status == "no-speech"

    status, printed, _ = run("identify", path, "--channel", 0, "-l", FOUR, "-m", "fast")
    assert (status, "Russian" in printed, "English" in printed) == (0, True, False)
