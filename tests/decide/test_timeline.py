import json
import tracemalloc
from dataclasses import replace

import av
import numpy as np
import pytest
from sounds import DATA, RATE, music, run, silence, speech, write

import tongues
from tongues.audio.track import Track
from tongues.decide.timeline import track_timeline
from tongues.execution.threads import limit_threads
from tongues.exports.texts import timeline_text


def language_at(timeline, seconds):
    return next((s.language for s in timeline.segments if s.start <= seconds < s.end), "nothing")


def changes(timeline):
    pairs = zip(timeline.segments, timeline.segments[1:], strict=False)
    return [(a.end + b.start) / 2 for a, b in pairs if a.language != b.language]


def test_turns_are_found_where_they_change_without_any_pause(model):
    audio = np.concatenate([speech("fr", 9), speech("ru", 8), speech("it", 9)])
    timeline = model.timeline(audio, sample_rate=RATE)
    assert [language_at(timeline, at) for at in (4, 13, 22)] == ["fr", "ru", "it"]
    assert changes(timeline) == [pytest.approx(9, abs=0.5), pytest.approx(17, abs=0.5)]
    assert timeline.shares == pytest.approx({"fr": 0.35, "ru": 0.3, "it": 0.35}, abs=0.1)
    assert timeline.seconds == 26


def test_silence_and_music_belong_to_no_segment(model):
    parts = silence(35), speech("fr", 8), music(9), speech("ru", 8), silence(4)
    timeline = model.timeline(np.concatenate(parts), sample_rate=RATE)
    heard = [language_at(timeline, at) for at in (20, 37, 47.5, 54, 62)]
    assert heard == ["nothing", "fr", "nothing", "ru", "nothing"]
    nothing = model.timeline(music(12), sample_rate=RATE)
    assert (nothing.status, nothing.segments, nothing.shares) == ("no-speech", (), {})
    assert model.timeline(silence(0), sample_rate=RATE).status == "no-speech"


def test_one_voice_in_two_languages_is_two_and_a_long_monologue_is_one(model):
    both = model.timeline(np.concatenate([speech("en", 12), speech("es", 14)]), sample_rate=RATE)
    assert (language_at(both, 5), language_at(both, 22)) == ("en", "es")
    long = model.timeline(speech("fr", 150), sample_rate=RATE)
    assert long.shares == {"fr": 1}
    times = [time for s in long.segments for time in (s.start, s.end)]
    assert times == sorted(times)
    assert sum(s.end - s.start for s in long.segments) > 140


def test_candidates_force_no_answer_and_groups_join(model):
    audio = np.concatenate([speech("fr", 9), speech("ru", 9)])
    timeline = model.timeline(audio, sample_rate=RATE, languages="fr,it")
    assert (language_at(timeline, 4), language_at(timeline, 14)) == ("fr", None)
    assert timeline.unnamed_share == pytest.approx(0.5, abs=0.1)
    assert model.timeline(audio, sample_rate=RATE, groups=["fr+ru"]).shares == {"fr+ru": 1}


def test_what_identify_would_not_stand_behind_is_marked(model, tmp_path):
    # A timeline gives each window one thread, and ONNX Runtime's rounding depends on how many.
    model, word = replace(model, threads=1), speech("es", 0.6)
    answer, timeline = (
        model.identify(word, sample_rate=RATE),
        model.timeline(word, sample_rate=RATE),
    )
    (segment,) = timeline.segments
    assert (answer.status, segment.status) == ("uncertain", "uncertain")
    assert (segment.language, segment.confidence) == (answer.ranking[0].language, answer.confidence)
    assert (timeline.shares, timeline.unnamed_share) == ({}, 1)
    for kind in ("srt", "vtt"):
        assert f"Uncertain, perhaps {segment.name}" in timeline_text(timeline, kind)
    (part,) = tongues.split_audio(timeline, word, tmp_path, sample_rate=RATE)
    assert part.name == "recording.und.wav"


def alternating(first, second, count):
    sources = [np.split(speech(language, 20), 4) for language in (first, second)]
    return np.concatenate([sources[n % 2][n // 2] for n in range(count)])


@pytest.mark.parametrize(("first", "second"), [("en", "es"), ("it", "fr"), ("ru", "en")])
def test_identify_gives_the_shares_of_turns_within_its_windows(model, first, second):
    found = model.identify(alternating(first, second, 8), sample_rate=RATE)
    assert found.shares == pytest.approx({first: 0.5, second: 0.5}, abs=0.15)


def test_windows_that_are_named_differently_are_searched_for_turns(model):
    audio = np.concatenate([speech("fr", 9), speech("it", 8), speech("ru", 9)])
    timeline = model.timeline(audio, sample_rate=RATE)
    assert [language_at(timeline, at) for at in (4, 13, 22)] == ["fr", "it", "ru"]


@pytest.mark.parametrize(("first", "second"), [("en", "es"), ("it", "fr"), ("fr", "it")])
def test_a_timeline_finds_the_turns_of_a_single_window(model, first, second):
    timeline = model.timeline(alternating(first, second, 3), sample_rate=RATE)
    assert [language_at(timeline, at) for at in (2, 7, 12)] == [first, second, first]


def test_the_sides_of_a_call_are_followed_together_or_apart(model):
    call = np.array([[*speech("fr", 8), *silence(8)], [*silence(8), *speech("ru", 8)]])
    together = model.timeline(call, sample_rate=RATE)
    assert (language_at(together, 4), language_at(together, 12)) == ("fr", "ru")
    assert model.timeline(call, sample_rate=RATE, channel=1).shares == {"ru": 1}


def test_times_are_the_films_own_when_its_sound_starts_late_or_drops_out(model, tmp_path):
    source = write(tmp_path / "plain.mkv", speech("fr", 12), codec="flac", film=40)
    with av.open(source) as given, av.open(tmp_path / "late.mkv", "w") as late:
        streams = {one: late.add_stream_from_template(one) for one in given.streams}
        packets = [packet for packet in given.demux() if packet.dts is not None]
        for packet in packets:
            if packet.stream.type == "audio":
                delay = 5 if packet.pts * packet.time_base < 6 else 15
                packet.pts = packet.dts = packet.pts + int(delay / packet.time_base)
            packet.stream = streams[packet.stream]
        late.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    timeline = model.timeline(tmp_path / "late.mkv")
    heard = [language_at(timeline, at) for at in (3, 7, 16, 23)]
    assert heard == ["nothing", "fr", "nothing", "fr"]


@pytest.mark.parametrize("system", ["gmm", "vq", "pca-lda", "prlm", "transcript", "fusion"])
def test_every_system_gives_timelines_and_streams(system):
    model = tongues.load(DATA / "models" / f"{system}-1.tongues")
    audio = np.concatenate([silence(2), speech("fr", 6), silence(2), speech("ru", 6)])
    timeline = model.timeline(audio, sample_rate=RATE)
    assert [language_at(timeline, at) == "nothing" for at in (1, 4, 9, 12)] == [True, False] * 2
    if system in ("gmm", "vq"):
        assert (language_at(timeline, 4), language_at(timeline, 12)) == ("fr", "ru")
    stream = model.stream()
    assert [*stream.push(audio), *stream.close()][-1].speech_seconds > 9


class Endless(Track):
    channels, stated_duration = 1, 0

    def __init__(self, minutes):
        self.minutes = minutes

    def chunks(self):
        return (speech("fr", 30)[None] for _ in range(2 * self.minutes))

    def seekable_duration(self):
        return None

    def read(self, start, end):
        raise NotImplementedError


def test_memory_does_not_grow_with_the_recording():
    cascade, peaks = tongues.load(DATA / "models" / "vq-1.tongues").cascade(), []
    # The first call imports and loads what later ones share.
    track_timeline(cascade, Endless(1), None)
    for minutes in (8, 24):
        tracemalloc.start()
        with limit_threads(2):
            assert track_timeline(cascade, Endless(minutes), None).seconds == 60 * minutes
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_command_prints_saves_and_splits(tmp_path):
    tracks = np.concatenate([speech("fr", 8), silence(2), speech("ru", 8)]), speech("it", 6)
    film = write(tmp_path / "film.mkv", *tracks)
    status, out, _ = run("timeline", film, "--json", "--split", tmp_path / "parts")
    first, second = map(json.loads, out.splitlines())
    assert (status, set(first["shares"]), second["shares"]) == (0, {"fr", "ru"}, {"it": 1})
    assert {"start", "end", "language", "confidence"} <= first["segments"][0].keys()
    parts = {path.name: tongues.identify(path) for path in (tmp_path / "parts").iterdir()}
    languages = {name: answer.language for name, answer in parts.items()}
    assert languages == {"film.fr.wav": "fr", "film.ru.wav": "ru", "film-track1.it.wav": "it"}
    assert parts["film.ru.wav"].seconds == pytest.approx(8, abs=1)

    status, _, said = run("timeline", film, "--format", "srt")
    assert (status, "--track" in said) == (2, True)
    status, out, _ = run("timeline", film, "--track", "0", "--out", tmp_path / "film.srt")
    assert (status, "French 5" in out or "French 4" in out) == (0, True)
    subtitles = (tmp_path / "film.srt").read_text()
    assert "Russian (ru)" in subtitles
    for taken in (["--out", tmp_path / "film.srt"], ["--split", tmp_path / "parts"]):
        assert run("timeline", film, "--track", "1", *taken)[0] == 2
    assert (tmp_path / "film.srt").read_text() == subtitles
