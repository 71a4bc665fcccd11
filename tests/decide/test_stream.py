import itertools
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import RATE, music, run, silence, speech, write

import tongues
from tongues.audio.resample import change_rate

FOUR = "en,fr,it,ru"
CALL = np.concatenate([silence(1), speech("fr", 8), speech("ru", 8)])


def heard(model, *chunks, **options):
    stream = model.stream(**options)
    return [*(update for chunk in chunks for update in stream.push(chunk)), *stream.close()]


def firm(updates):
    return [(u.event, u.language) for u in updates if u.event != "guess"]


def pcm(samples, rate):
    return (change_rate(samples, RATE, rate) * 32767).astype("<i2").tobytes()


def test_it_decides_early_and_reports_a_change(model):
    updates = heard(model, pcm(CALL, 8000), sample_rate=8000, languages=FOUR)
    assert firm(updates) == [("decision", "fr"), ("change", "ru"), ("end", "ru")]
    decision, change, end = (u for u in updates if u.event != "guess")
    assert decision.speech_seconds < 3
    assert 9 < change.time < 14
    assert end.time == pytest.approx(17, abs=0.05)
    assert all(u.language is None for u in updates if u.event == "guess")


def test_a_window_that_is_clearly_another_language_changes_the_decision_at_once(model):
    patient = replace(model, decoder=replace(model.decoder, stream_change_below=1e-30))

    def change_time(model, audio):
        updates = model.stream(languages=FOUR).push(audio)
        assert firm(updates) == [("decision", "fr"), ("change", "ru")]
        return updates[-1].time

    # The change falls at three places in the window that watches for it.
    calls = [np.concatenate([speech("fr", first), speech("ru", 6)]) for first in (3, 3.8, 4.6)]
    gains = [change_time(patient, call) - change_time(model, call) for call in calls]
    assert min(gains) >= 0
    assert max(gains) > 0.4


def test_without_a_change_the_end_is_the_answer_of_identify(model):
    audio = np.concatenate([speech("fr", 4), speech("ru", 9)])
    never = replace(model.decoder, stream_rescore_below=1e-30)
    assert firm(heard(replace(model, decoder=never), audio)) == [("decision", "fr"), ("end", "ru")]


@settings(max_examples=6)
@given(
    st.sampled_from([8000, 16000, 44100]), st.lists(st.integers(0, 9001), min_size=1, max_size=9)
)
def test_updates_do_not_depend_on_the_chunks(model, rate, sizes):
    data = pcm(CALL[6 * RATE : 14 * RATE], rate)
    cuts = np.cumsum(np.resize([*sizes, 701], len(data)))
    cuts = [0, *cuts[cuts < len(data)], len(data)]
    chunks = [data[first:stop] for first, stop in itertools.pairwise(cuts)]
    whole = heard(model, np.frombuffer(data, "<i2"), sample_rate=rate, languages=FOUR)
    assert heard(model, *chunks, sample_rate=rate, languages=FOUR) == whole
    assert len(whole) > 1


def test_the_rate_may_change_midway(model):
    stream = model.stream(sample_rate=8000, languages=FOUR)
    updates = stream.push(pcm(speech("it", 6), 8000))
    updates += stream.push(pcm(speech("fr", 7), 48000), sample_rate=48000) + stream.close()
    assert firm(updates) == [("decision", "it"), ("change", "fr"), ("end", "fr")]
    assert updates[-1].time == pytest.approx(13, abs=0.05)


def test_music_gets_no_language_and_candidates_force_none(model):
    assert [(u.event, u.status) for u in heard(model, music(10))] == [("end", "no-speech")]
    updates = heard(model, speech("ru", 10), languages="en,fr,es")
    assert {u.language for u in updates} == {None}
    assert updates[-1].status == "other-language"


def test_memory_is_flat():
    stream = tongues.load("fast").stream(languages=FOUR)
    stream.push(np.concatenate([speech("fr", 40), silence(300)]))
    assert max(len(one._frames) for one in (stream._speech.own, stream._speech.any)) < 400
    assert stream._held is None


def test_wrong_chunks_are_named(model):
    stream = model.stream()
    with pytest.raises(tongues.AudioError, match="NaN"):
        stream.push(np.array([np.nan]))
    with pytest.raises(tongues.AudioError, match=r"shape \(2, 500\)"):
        stream.push(np.zeros((2, 500)))
    stream.close()
    with pytest.raises(tongues.UsageError, match="closed"):
        stream.push(b"")
    with pytest.raises(tongues.UsageError, match="sample rate is 8 Hz"):
        model.stream(sample_rate=8)


@pytest.mark.parametrize(
    ("name", "options", "flags"),
    [
        ("call.wav", {}, []),
        ("call.ogg", {"codec": "libopus"}, []),
        ("call.mp3", {"codec": "mp3"}, []),
        (
            "call.ul",
            {"codec": "pcm_mulaw", "rate": 8000, "format": "mulaw"},
            ["--encoding", "mu-law"],
        ),
        ("call.raw", {"format": "s16le"}, ["--rate", "16000"]),
    ],
)
def test_listen_answers_while_the_pipe_is_still_open(tmp_path, name, options, flags):
    data = write(tmp_path / name, speech("fr", 6), **options).read_bytes()
    command = [sys.executable, "-m", "tongues", "listen", "--json", "--first", "-l", FOUR, *flags]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        process.stdin.write(data[:130_000])
        assert process.wait(60) == 0
        assert json.loads(process.stdout.readlines()[-1])["language"] == "fr"


def test_listen_does_not_guess_the_rate_of_raw_audio():
    status, _, said = run("listen", stdin=pcm(speech("fr"), 8000))
    assert (status, "--rate" in said) == (1, True)
