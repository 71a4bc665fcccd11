"""Recordings that trip up other tools, each from file to answer."""

import struct

import numpy as np
import pytest
from sounds import DATA, EXAMPLES, RATE, music, noise, ring_tone, silence, speech, write

from tongues import AudioError


@pytest.mark.parametrize("opening", [silence, ring_tone, music, noise])
def test_speech_is_found_after_a_long_opening(model, tmp_path, opening):
    path = write(tmp_path / "call.wav", np.concatenate([opening(40), speech("it")]))
    answer = model.identify(path)
    assert (answer.language, answer.shares) == ("it", {"it": 1.0})
    assert 4 < answer.speech_seconds < 8


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("seekable.wav", {}),
        ("indexed.m4a", {"codec": "aac"}),
        ("no-duration.mka", {"codec": "flac", "options": {"live": "1"}}),
    ],
)
def test_the_main_language_wins_and_the_other_has_a_share(model, tmp_path, name, options):
    both = np.concatenate([speech("en", 20), speech("fr", 180)])
    answer = model.identify(write(tmp_path / name, both, **options))
    assert answer.language == "fr"
    assert answer.shares.keys() == {"fr", "en"}
    assert 0.04 < answer.shares["en"] < 0.2


def test_a_second_language_at_the_very_end_has_a_share(model):
    both = np.concatenate([speech("fr", 180), speech("en", 20)])
    assert list(model.identify(both, sample_rate=RATE).shares) == ["fr", "en"]


@pytest.mark.parametrize("place", [0, 333, 600])
def test_a_little_speech_is_found_anywhere_in_a_long_recording(model, tmp_path, place):
    samples = np.concatenate([silence(place), speech("it"), silence(600 - place)])
    assert model.identify(write(tmp_path / "long.flac", samples, codec="flac")).language == "it"


@pytest.mark.parametrize(
    "make",
    [
        lambda: silence(10),
        lambda: silence(200),
        lambda: silence(5) + 0.3,
        lambda: noise(10),
        lambda: music(20),
        lambda: ring_tone(20),
        lambda: silence(0),
        lambda: speech("en")[RATE : RATE + 320],
    ],
    ids=["silence", "long", "offset", "noise", "music", "ringing", "empty", "20 ms"],
)
def test_what_is_not_speech_gets_no_language(model, tmp_path, make):
    answer = model.identify(write(tmp_path / "sound.wav", make()))
    assert (answer.status, answer.language, answer.ranking) == ("no-speech", None, ())


def _sixty_channels():
    channels = np.zeros((60, 6 * RATE), np.float32)
    channels[::7] = [noise(6, seed) / 5 for seed in range(9)]
    channels[41] = speech("fr")
    return channels


@pytest.mark.parametrize(
    ("make", "layout"),
    [
        (lambda: [speech("fr"), -speech("fr")], None),
        (lambda: [silence(6), speech("fr")], None),
        (lambda: [music(6), music(6), speech("fr") / 4, silence(6), music(6), -music(6)], "5.1"),
        (_sixty_channels, None),
        (lambda: [speech("fr") / 500], None),
    ],
    ids=["opposed", "one silent", "surround", "sixty", "very quiet"],
)
def test_speech_survives_its_channels(model, tmp_path, make, layout):
    answer = model.identify(write(tmp_path / "mix.wav", np.array(make()), layout=layout))
    assert answer.shares == {"fr": 1.0}


def test_a_language_a_channel(model, tmp_path):
    path = write(tmp_path / "call.wav", np.array([speech("en"), speech("ru")]))
    apart = list(model.identify_all(path, channels=True))
    assert [(answer.channel, answer.language) for answer in apart] == [(0, "en"), (1, "ru")]
    assert model.identify(path, channel=1) == apart[1]
    assert model.identify(path).shares.keys() == {"en", "ru"}


@pytest.mark.parametrize("name", ["film.mkv", "film.mp4", "film.ts"])
@pytest.mark.parametrize("seconds", [8, 130])
def test_each_track_of_a_film_has_its_own_answer(model, tmp_path, name, seconds):
    tracks = [np.concatenate([silence(seconds - 8), speech(code, 8)]) for code in ("it", "ru")]
    path = write(tmp_path / name, *tracks, codec="aac", tags=["ita", "eng"], film=seconds)
    answers = [(a.track, a.language, a.tag) for a in model.identify_all(path)]
    assert answers == [(0, "it", "ita"), (1, "ru", "eng")]
    assert model.identify(path, track=1).language == "ru"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("mu-law.wav", {"codec": "pcm_mulaw", "rate": 8000}),
        ("a-law.wav", {"codec": "pcm_alaw", "rate": 8000}),
        ("raw.ulaw", {"codec": "pcm_mulaw", "rate": 8000, "format": "mulaw"}),
        ("raw.ALAW", {"codec": "pcm_alaw", "rate": 8000, "format": "alaw"}),
        ("raw.sln", {"rate": 8000, "format": "s16le"}),
        ("raw.sln16", {"format": "s16le"}),
        ("24-bit.wav", {"codec": "pcm_s24le", "rate": 96000}),
        ("float.wav", {"codec": "pcm_f32le", "rate": 96000}),
        ("live.webm", {"codec": "libopus", "rate": 48000, "options": {"live": "1"}}),
        ("really-wav.mp3", {"format": "wav"}),
        ("really-wav.ulaw", {"format": "wav"}),
        ("really-mp3.txt", {"codec": "libmp3lame", "format": "mp3"}),
    ],
)
def test_codecs_and_containers(model, tmp_path, name, options):
    answer = model.identify(write(tmp_path / name, speech("fr"), **options))
    assert answer.language == "fr"
    assert 5 < answer.speech_seconds < 6.5


@pytest.mark.parametrize("extension", ["gsm", "g722", "amr", "sph"])
def test_telephone_formats(model, extension):
    answer = model.identify(DATA / f"french.{extension}")
    original = model.identify(EXAMPLES / "french.wav")
    assert answer.language == "fr"
    assert answer.speech_seconds == pytest.approx(original.speech_seconds, abs=0.4)


@pytest.mark.parametrize(("rate", "channels"), [(16000, 1), (44100, 2)])
@pytest.mark.parametrize("opening", [5, 150])
def test_joined_mp3s_are_heard_past_the_first(model, tmp_path, rate, channels, opening):
    first = write(tmp_path / "a.mp3", silence(opening), codec="libmp3lame")
    second = write(tmp_path / "b.mp3", [speech("ru")] * channels, codec="libmp3lame", rate=rate)
    answer = model.identify(first.read_bytes() + second.read_bytes())
    assert answer.language == "ru"
    assert 5 < answer.speech_seconds < 6.5


@pytest.mark.parametrize("stated", [0, 2 * RATE, 10 * RATE + 2, 600 * RATE, 0xFFFFFFFF])
def test_a_wav_that_lies_about_its_length(model, tmp_path, stated):
    path = write(tmp_path / "a.wav", np.concatenate([silence(4), speech("es")]))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, stated)
    assert model.identify(data).speech_seconds == model.identify(path).speech_seconds > 5


def test_notes_after_a_wavs_samples_are_not_taken_for_sound(model, tmp_path):
    path = write(tmp_path / "a.wav", speech("it"), codec="pcm_f32le")
    with_notes = path.read_bytes() + b"junk" + struct.pack("<I", 4000) + b"\xff" * 4000
    assert model.identify(with_notes).language == "it"


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "libmp3lame"), ("a.mka", "aac")]
)
def test_a_file_cut_short(model, tmp_path, name, codec):
    data = write(tmp_path / name, speech("it", 130), codec=codec).read_bytes()
    assert model.identify(data[: len(data) // 12]).language == "it"


def test_bad_files_are_named_and_cost_the_others_nothing(model, tmp_path):
    (tmp_path / "notes.wav").write_text("Dear diary,\n" * 200)
    (tmp_path / "empty.wav").touch()
    write(tmp_path / "mute.mp4", film=3)
    floats = write(tmp_path / "nan.wav", speech("en"), codec="pcm_f32le")
    floats.write_bytes(floats.read_bytes()[:-400] + np.full(100, np.nan, "f").tobytes())
    causes = {
        "notes.wav": "not audio or video",
        "empty.wav": "empty",
        "mute.mp4": "no audio track",
        "missing.wav": "No such file",
        "nan.wav": "NaN",
    }
    *bad, good = model.identify_all(
        [*(tmp_path / name for name in causes), EXAMPLES / "english.wav"]
    )
    assert good.language == "en"
    for answer, (name, cause) in zip(bad, causes.items(), strict=True):
        assert (answer.status, answer.path) == ("error", str(tmp_path / name))
        assert cause in answer.error
        with pytest.raises(AudioError, match=f"{name}.*{cause}"):
            model.identify(tmp_path / name)


@pytest.mark.parametrize("name", ["list.wav", "list.ffconcat", "list.m3u8"])
@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile inner.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\ninner.mp3\n#EXT-X-ENDLIST\n",
    ],
    ids=["concat", "playlist"],
)
def test_a_list_posing_as_audio_opens_no_other_file(model, tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "inner.mp3", speech("en"), codec="libmp3lame")
    (tmp_path / name).write_text(text)
    with pytest.raises(AudioError, match="not audio or video"):
        model.identify(name)


def test_an_absurd_sample_rate_is_refused(model, tmp_path):
    data = bytearray(write(tmp_path / "a.wav", speech("en")).read_bytes())
    struct.pack_into("<I", data, 24, 1)
    with pytest.raises(AudioError, match="sample rate is 1 Hz"):
        model.identify(data)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.mka", "flac")])
def test_tags_in_latin_1(model, tmp_path, name, codec):
    data = write(tmp_path / name, speech("fr"), codec=codec, tags=["f?e"]).read_bytes()
    answer = model.identify(data.replace(b"Lavf", b"L\xe9vf").replace(b"f?e", b"f\xe9e", 1))
    assert answer.language == "fr"
    assert answer.tag == ("f\ufffde" if name == "a.mka" else None)
