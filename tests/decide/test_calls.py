"""What a stream does with prompts, their echo, and callers who stop."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from calling import FOUR, GREETING, encoded, sides, then_silence
from sounds import RATE, ring_tone, run, silence, speech, tone, write

import tongues

QUIET = speech("fr", 4) / 30
WORD = speech("it", 0.8)[round(0.58 * RATE) :]
# No answer from a second of speech reaches it.
CERTAINTY = 0.999999


@pytest.fixture(scope="module")
def opened():
    model = tongues.load("fast")
    return lambda **options: model.stream(languages=FOUR, **options)


def named(updates):
    return [(u.event, u.language) for u in updates if u.language]


@pytest.mark.parametrize(("channels", "decibels"), [(2, -15), (2, -40), (1, -25), (1, -40)])
def test_the_caller_is_decided_on_and_not_the_echo(opened, channels, decibels):
    stream = opened(encoding="mulaw", channels=channels, channel=0)
    updates = stream.push(encoded(sides(speech("fr", 4), decibels)[:channels])) + stream.close()
    assert named(updates) == [("decision", "fr"), ("end", "fr")]
    assert updates[-1].time == pytest.approx(10.8, abs=0.01)
    assert updates[-1].speech_seconds < 4.5


def test_tones_do_not_lend_an_echo_their_level(opened):
    call = sides(speech("fr", 4))[0]
    for second in (1, 2, 3):
        call[second * RATE :][: RATE // 5] += tone(770, 0.2) + tone(1336, 0.2)
    assert named(opened().push(np.concatenate([ring_tone(3), call]))) == [("decision", "fr")]


def test_faint_speech_settles_nothing_but_is_named_if_nobody_else_speaks(opened):
    stream = opened()
    at_once = stream.push(then_silence(QUIET, 3))
    assert {(u.event, u.reason, u.status) for u in at_once} == {("guess", "pause", "uncertain")}
    assert named(stream.push(silence(4))) == [("guess", "fr")]
    assert named(stream.push(speech("ru", 4))) == [("decision", "ru")]


def test_a_quiet_caller_is_decided_on_where_there_can_be_no_echo(opened):
    both = opened(channels=2, channel=0).push(sides(QUIET, -15).T)
    assert named(both) == named(opened(start=0).push(QUIET)) == [("decision", "fr")]


def test_what_came_before_the_start_does_not_count(opened):
    call = sides(QUIET, decibels=-6, delay=0.3)[0]
    prompt, rest = np.split(call, [len(GREETING)])
    stream, waiting = opened(), opened(start=math.inf)
    assert (named(stream.push(prompt)), waiting.push(prompt)) == ([("decision", "en")], [])
    for one in (stream, waiting):
        one.start()
        assert named(one.push(rest) + one.close()) == [("decision", "fr"), ("end", "fr")]
    assert named(opened(start=5).push(call)) == [("decision", "fr")]


def test_a_pause_takes_a_lower_bar():
    model = tongues.load("fast")
    strict = replace(model, decoder=replace(model.decoder, stream_confidence=CERTAINTY))
    last = strict.stream(languages=FOUR).push(then_silence(speech("fr", 2)))[-1]
    assert (last.event, last.reason, last.language) == ("decision", "pause", "fr")
    assert 2 < last.time < 2.8


def test_a_last_word_after_a_pause_gets_an_update_of_its_own(opened):
    stream = opened(confidence=CERTAINTY)
    assert stream.push(then_silence(speech("it", 1.2)))[-1].reason == "pause"
    (again,) = (u for u in stream.push(then_silence(WORD)) if u.reason == "pause")
    assert opened().push(then_silence(WORD)) == []
    assert again.status == "uncertain"


def test_an_uncertain_reply_is_kept_for_the_second_try_and_the_prompt_between_is_not(opened):
    stream = opened(confidence=CERTAINTY)
    first = stream.push(then_silence(speech("it", 1.2)))[-1]
    assert (first.event, first.reason, first.status) == ("guess", "pause", "uncertain")
    assert stream.push(GREETING / 30) == []
    stream.start()
    second = stream.push(then_silence(speech("it", 2.5)[round(1.2 * RATE) :]))[-1]
    assert (second.reason, second.ranking[0].language) == ("pause", "it")
    assert first.speech_seconds + 0.7 < second.speech_seconds < 2.8
    assert stream.close()[-1].status == "uncertain"


def test_a_deadline_forces_one_update_for_each_start(opened):
    stream = opened(deadline=2, confidence=CERTAINTY)
    (silent,) = stream.push(silence(5))
    stream.start()
    (spoken,) = (u for u in stream.push(speech("fr", 3)) if u.reason == "deadline")
    assert (silent.reason, silent.status, spoken.status) == ("deadline", "no-speech", "uncertain")
    assert [silent.time, spoken.time] == pytest.approx([2, 7], abs=0.13)
    assert named(opened(deadline=2).push(GREETING / 30)) == []


def test_a_hurried_stream_scores_less_often_but_answers_a_pause(opened):
    stream = opened()
    stream.is_hurried = True
    (only,) = stream.push(then_silence(speech("fr", 2.5)))
    assert (only.reason, only.language) == ("pause", "fr")


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"channel": 1}, "no channel 1"),
        ({"confidence": 95}, "between 0 and 1"),
        ({"deadline": 0}, "over 0"),
        ({"start": math.nan}, "0 seconds or later"),
    ],
)
def test_wrong_options_are_named(opened, option, cause):
    with pytest.raises(tongues.UsageError, match=cause):
        opened(**option)


@pytest.mark.parametrize("is_raw", [False, True])
def test_listen_takes_the_callers_channel(tmp_path, is_raw):
    call = sides(speech("fr", 4), -15)[::-1]
    data = encoded(call, "pcm_alaw") if is_raw else write(tmp_path / "a.wav", call).read_bytes()
    flags = ["--encoding", "alaw", "--channels", 2] * is_raw + ["--channel", 1, "--deadline", 2]
    status, printed, _ = run("listen", "-m", "fast", "-l", FOUR, "--json", *flags, stdin=data)
    first, *rest = map(json.loads, printed.splitlines())
    assert (status, first["reason"], first["language"]) == (0, "deadline", None)
    assert [u["language"] for u in rest if u["language"]] == ["fr", "fr"]
