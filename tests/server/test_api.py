import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sounds import DATA, EXAMPLES, RATE, music, silence, speech, write
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tongues.server import replies

FRENCH = (EXAMPLES / "french.wav").read_bytes()


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def streamed(server, query, *messages, **options):
    updates = []
    with connect(f"ws{server.url[4:]}/v1/stream?{query}", proxy=None, **options) as socket:
        try:
            for message in messages:
                socket.send(message)
        except ConnectionClosed:
            pass
        try:
            updates.extend(map(json.loads, socket))
        except ConnectionClosed:
            assert updates
    return updates


def test_replies_are_the_commands_json_however_the_file_comes(server, model, tmp_path):
    expected = model.identify(EXAMPLES / "french.wav").to_dict()
    post = server.client.post
    assert post("/v1/identify", content=FRENCH).json() == [expected | {"path": None}]
    assert post("/v1/identify", files={"file": ("é.wav", FRENCH)}).json() == [
        expected | {"path": "é.wav"}
    ]
    chosen = post("/v1/identify", files={"file": FRENCH}, data={"languages": "fr,de"}).json()
    assert [guess["language"] for guess in chosen[0]["ranking"]] == ["fr", "de"]
    assert len(post("/v1/identify?model=vq-1", content=FRENCH).json()[0]["ranking"]) == 3
    assert post("/v1/identify?group=fr+it", content=FRENCH).json()[0]["language"] == "fr+it"
    gsm = post("/v1/identify?filename=call.gsm", content=(DATA / "french.gsm").read_bytes())
    assert gsm.json()[0]["language"] == "fr"

    film = write(
        tmp_path / "film.mkv", np.concatenate([speech("fr", 8), speech("ru", 8)]), speech("it")
    )
    timelines = [model.timeline(film, track=n).to_dict() | {"path": None} for n in (0, 1)]
    assert post("/v1/timeline", content=film.read_bytes()).json() == timelines
    assert list(server.uploads.iterdir()) == []


def test_progress_comes_in_lines_that_end_in_the_reply_or_its_error(server):
    def lines(data, query="model=vq-1&include=answer"):
        reply = server.client.post(f"/v1/timeline?progress=true&{query}", content=data)
        return reply.status_code, [json.loads(line) for line in reply.text.splitlines()]

    plain = server.client.post("/v1/timeline?model=vq-1&include=answer", content=FRENCH).json()
    _, (first, *_, last) = lines(FRENCH)
    assert (first["done"], last) == (0, plain)
    assert lines(FRENCH, "model=vq-1&channels=true")[1][-1][0]["channel"] == 0
    assert lines(b"words" * 99)[1][-1]["status"] == 422
    assert lines(FRENCH, "model=none")[0] == 400
    assert list(server.uploads.iterdir()) == []


def test_the_docs_describe_every_field_that_replies_have(server):
    schemas = server.client.get("/openapi.json").json()["components"]["schemas"]
    query = "model=vq-1&include=peaks&include=srt&include=answer&include=audio"
    (timeline,) = server.client.post(f"/v1/timeline?{query}", content=FRENCH).json()
    real = {
        "Timeline": timeline,
        "Segment": timeline["segments"][0],
        "Answer": timeline["answer"],
        "Guess": timeline["answer"]["ranking"][0],
    }
    for name, reply in real.items():
        assert set(schemas[name]["properties"]) == set(reply)
        getattr(replies, name).model_validate(reply)
    for name in (*real, "Detection", "Language", "ServedModel", "Problem"):
        assert all(field["description"] for field in schemas[name]["properties"].values())


def test_a_long_recording_is_answered_too(server, tmp_path):
    long = write(tmp_path / "long.flac", np.concatenate([silence(200), speech("ru")]), codec="flac")
    (found,) = server.client.post("/v1/timeline", content=long.read_bytes()).json()
    assert (found["shares"], round(found["segments"][0]["start"])) == ({"ru": 1}, 200)


def test_detect_language_suits_whisper_asr_webservices_clients(server):
    def detect(data, **query):
        return server.client.post(
            "/detect-language", params=query, files={"audio_file": data}
        ).json()

    assert detect(FRENCH) == {
        "detected_language": "french",
        "language_code": "fr",
        "confidence": pytest.approx(1, abs=0.1),
    }
    # Samples of -1 look like MP3's sync word.
    film = b"\xff" * 40_000 + pcm(np.concatenate([music(200), speech("ru", 30)]))
    assert detect(film, encode="False", video_file="/films/a.mkv")["language_code"] == "ru"
    assert detect(pcm(silence(3)), encode="false") == {}


def test_languages_models_metrics_and_docs(server):
    get = server.client.get
    assert {"code": "ru", "name": "Russian", "own_name": "русский"} in get("/v1/languages").json()
    assert len(get("/v1/languages?model=vq-1").json()) == 3
    assert [(m["name"], m["default"]) for m in get("/v1/models").json()] == [
        ("balanced", True),
        ("vq-1", False),
    ]
    assert get("/healthz").json() == {"status": "ok"}
    get("/made-up-path")
    metrics = get("/metrics").text
    assert 'tongues_requests_total{route="/healthz",status="200"}' in metrics
    assert "made-up" not in metrics
    for page in ("/docs", "/"):
        links = re.findall(r'(?:src|href)="([^"]+)"', get(page).text)
        assert {get(link if link[0] == "/" else f"/{link}").status_code for link in links} == {200}


@pytest.mark.parametrize(
    ("query", "sent", "status", "cause"),
    [
        ("", {"content": b""}, 422, "empty"),
        ("", {"files": {"file": ("notes.wav", b"words" * 99)}}, 422, "notes.wav: it is not audio"),
        ("", {"content": f"ffconcat version 1.0\nfile {EXAMPLES}/french.wav\n"}, 422, "not audio"),
        ("", {"files": {"audio": FRENCH}}, 422, "field named file"),
        ("", {"files": [("file", FRENCH), ("file", FRENCH)]}, 422, "one recording"),
        (
            "",
            {"content": b"--x\r\n", "headers": {"content-type": "multipart/form-data; boundary=x"}},
            400,
            "cut short",
        ),
        ("languages=Frnch", {"content": FRENCH}, 400, "Frnch"),
        ("language=fr", {"content": FRENCH}, 422, "no option language"),
        (f"model={DATA}/models/gmm-1.tongues", {"content": FRENCH}, 400, "no model"),
    ],
)
def test_a_bad_request_is_a_4xx_that_names_the_cause(server, query, sent, status, cause):
    reply = server.client.post(f"/v1/identify?{query}", **sent)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert list(server.uploads.iterdir()) == []


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"sec-fetch-site": "cross-site"},
        {"origin": "http://rebound.example", "x-requested-with": "tongues"},
        {"origin": "http://nas", "x-requested-with": "com.example.webview"},
        {"host": "rebound.example", "sec-fetch-site": "same-origin"},
    ],
)
def test_other_sites_pages_are_refused(server, headers):
    assert server.client.post("/v1/identify", content=FRENCH, headers=headers).status_code == 403
    assert server.client.get("/v1/models", headers={"origin": server.url}).status_code == 200


def test_the_websocket_gives_the_streams_updates(server, model):
    audio = pcm(np.concatenate([speech("fr", 6), speech("ru", 7)]))
    stream = model.stream(languages="fr,ru,it")
    expected = [update.to_dict() for update in stream.push(audio) + stream.close()]
    query = f"sample_rate={RATE}&languages=fr,ru,it"
    assert streamed(server, query, audio[:333], audio[333:], '{"event": "end"}') == expected
    assert "sample_rate" in streamed(server, "")[0]["error"]
    with pytest.raises(InvalidStatus, match="403"):
        streamed(server, query, origin="https://other.example")


@settings(max_examples=40)
@given(
    st.sampled_from(["8000", "2000", "768000", "0", "1e9", "x"]),
    st.sampled_from(["s16le", "f32le", "mulaw", "alaw", "opus"]),
    st.sampled_from([1, 1, 2, 64, 0, 10**30]),
    st.lists(st.text() | st.binary(max_size=64).map(lambda some: some * 500) | st.just("[" * 9999)),
)
def test_any_stream_ends_in_an_update_or_an_error(server, rate, encoding, channels, messages):
    query = f"sample_rate={rate}&encoding={encoding}&channels={channels}&model=vq-1"
    assert streamed(server, query, *messages, "end")[-1]["event"] in ("end", "error")


def test_schemathesis_finds_no_server_error(server, tmp_path):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    # It would wait for each of the calls that it makes up.
    command += ["--exclude-path-regex", "^/v1/calls"]
    command += [
        "--checks",
        "not_a_server_error",
        "--max-examples",
        "40",
        "--seed",
        "0",
        "--no-color",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
