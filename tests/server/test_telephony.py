"""Calls through Twilio's Media Streams and AudioSocket, from clients that follow the protocols."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from socket import create_connection
from uuid import uuid4

import msgspec
import numpy as np
import pytest
from calling import (
    FOUR,
    audiosocket,
    encoded,
    media,
    opening,
    packet,
    sides,
    slin,
    then_silence,
    twilio,
)
from fastapi import HTTPException
from serving import serving
from sounds import DATA, run, speech, write
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import tongues
from tongues.server import calls
from tongues.server.limits import Limits
from tongues.server.schemas import LiveOptions
from tongues.server.service import Service
from tongues.server.twilio import JitterBuffer, Message

TOKEN = "sesame"
HANGUP = packet(0x00)
BOTH = ["inbound", "outbound"]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    options = "-m", "fast", "-l", FOUR, "--audiosocket", 0, "--token", TOKEN, "--max-streams", 2
    with serving(tmp_path_factory.mktemp("calls"), *options, "--threads", 1) as server:
        server.client.headers["authorization"] = f"Bearer {TOKEN}"
        yield server


@pytest.fixture
def server(running):
    yield running
    running.wait_until_open("streams", 0)


def answer(server, id, **query):
    return server.client.get(f"/v1/calls/{id}", params={"wait": 50, **query}).json()


def sent(socket, *messages):
    for message in messages:
        socket.send(message)
    return socket


def test_twilio_with_both_tracks_routes_through_lost_late_and_malformed_frames(server):
    frames, chance = media(sides(speech("ru", 4), -15, 0.25)), random.Random(0)
    frames = [frame for frame in frames if chance.random() > 0.02]
    frames = [f for _, f in sorted((n + chance.uniform(0, 8), f) for n, f in enumerate(frames))]
    junk = [
        "{",
        b"\xff",
        "[]",
        '{"event": "media", "media": {"payload": "*"}}',
        '{"event": "dtmf"}',
    ]
    with twilio(server) as socket, ThreadPoolExecutor() as pool:
        sent(socket, *opening("CA1", BOTH, token=TOKEN, customer="7"), *junk)
        waiting = pool.submit(answer, server, "CA1")
        sent(socket, *frames)
        found = waiting.result()
        assert (found["event"], found["language"], found["ended"]) == ("decision", "ru", False)
        assert list(sent(socket, '{"event": "stop"}')) == []
    kept = answer(server, "CA1")
    assert (kept["language"], kept["ended"], kept["error"]) == ("ru", True, None)


def test_a_call_that_stays_uncertain_is_asked_again(server):
    with twilio(server) as socket:
        sent(socket, *opening("CA2", token=TOKEN, confidence="0.999999", languages="it,fr"))
        sent(socket, *media(then_silence(speech("it", 1.2))))
        first = answer(server, "CA2", until="pause")
        assert (first["reason"], first["status"]) == ("pause", "uncertain")
        assert [guess["language"] for guess in first["ranking"]] == ["it", "fr"]
        assert server.client.post("/v1/calls/CA2/start").json()["reason"] != "pause"
        sent(socket, *media(then_silence(speech("it", 1.5)), origin=2200))
        assert answer(server, "CA2", until="pause")["speech_seconds"] > first["speech_seconds"]
    assert answer(server, "CA2")["event"] == "end"


def test_twilio_needs_the_token_and_a_stranger_leaves_no_call(server):
    for given in ({}, {"token": "wrong"}):
        with twilio(server) as socket:
            assert "give the token" in sent(socket, *opening("CA3", **given)).recv(30)
    assert server.client.get("/v1/calls/CA3").status_code == 404
    assert server.client.get("/v1/calls/CA3", headers={"authorization": "no"}).status_code == 401


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        (["hello"], "not a message"),
        (media(speech("fr", 0.02)), "begins with"),
        (opening("<b>", token=TOKEN), "callSid"),
        (opening("CA4", ["outbound"], token=TOKEN), "inbound_track"),
        (opening("CA4", token=TOKEN, languages="klingon"), "klingon"),
        (opening("CA4", token=TOKEN, deadline="soon"), "deadline"),
    ],
)
def test_a_wrong_opening_is_named(server, messages, cause):
    with twilio(server) as socket:
        error = json.loads(sent(socket, *messages).recv(30))["error"]
    assert cause in error
    assert "CA4" not in messages[-1] or answer(server, "CA4")["error"] == error


def test_the_jitter_buffer_restores_order_and_fills_no_jump_of_the_clock():
    def played(messages):
        buffer = JitterBuffer(BOTH)
        frames = (msgspec.json.decode(one, type=Message, strict=False).media for one in messages)
        return b"".join(map(buffer.add, frames)) + buffer.rest()

    call = np.stack([speech("fr", 1), speech("ru", 1)])
    frames, whole = media(call), encoded(call)
    assert played([one for n in range(0, 100, 4) for one in frames[n : n + 4][::-1]]) == whole
    assert played(frames + frames[-6:] + media(call, origin=10**12)) == 2 * whole
    assert played(frames[::2])[::2] == whole[::2]


@pytest.mark.parametrize(("kind", "rate"), [(0x10, 8000), (0x12, 16000)])
def test_audiosocket_routes_the_caller_behind_a_faint_echo(server, kind, rate):
    with audiosocket(server, id := uuid4()) as client:
        client.sendall(packet(0x03, b"5") + slin(sides(speech("fr", 4))[0], kind, rate))
        found = answer(server, str(id).upper())
        assert (found["id"], found["event"], found["language"]) == (str(id), "decision", "fr")
        assert 6 < found["time"] < 10
        client.sendall(HANGUP)
        assert client.recv(9) == HANGUP


def test_a_line_that_sends_nothing_in_silence_has_paused(server):
    with twilio(server) as socket:
        sent(socket, *opening("CA5", token=TOKEN, confidence="0.999999"), *media(speech("fr", 1.5)))
        assert answer(server, "CA5", until="pause")["reason"] == "pause"


def test_faults_and_the_limit_end_only_their_own_calls(server):
    good, bad, late = uuid4(), uuid4(), uuid4()
    with audiosocket(server, good) as client:
        server.wait_until_open("streams", 1)
        with audiosocket(server, good) as twin, audiosocket(server) as stranger:
            stranger.sendall(b"GET")
            assert (twin.recv(9), stranger.recv(9)) == (HANGUP, b"")
        with audiosocket(server, bad) as broken:
            server.wait_until_open("streams", 2)
            with pytest.raises(InvalidStatus, match="503"), twilio(server):
                pass
            with audiosocket(server, late):
                assert "limit of 2 streams" in answer(server, late)["error"]
            broken.sendall(packet(0x10, b"odd"))
            assert "slin" in answer(server, bad)["error"]
        client.sendall(slin(speech("ru", 4)) + packet(0x10, bytes(320))[:99])
    assert answer(server, good)["language"] == "ru"


def test_the_websocket_and_uploads_take_a_channel_and_a_start(server, tmp_path):
    call = sides(speech("ru", 4), -15)
    url = f"ws{server.url[4:]}/v1/stream?token={TOKEN}&languages={FOUR}&encoding=mulaw"
    for query, messages in {
        "channels=2&channel=0": [encoded(call)],
        "start=inf": [encoded(call[1]), '{"event": "start"}', encoded(speech("ru", 4) / 30)],
    }.items():
        with connect(f"{url}&{query}", proxy=None) as socket:
            updates = map(json.loads, sent(socket, *messages, "end"))
            assert [u["language"] for u in updates if u["event"] != "guess"] == ["ru", "ru"]
    data = write(tmp_path / "call.wav", call).read_bytes()
    (found,) = server.client.post(f"/v1/identify?channel=0&languages={FOUR}", content=data).json()
    assert (found["channel"], found["shares"]) == (0, {"ru": 1})
    missing = server.client.post("/v1/identify?channel=2", content=data)
    assert (missing.status_code, "no channel 2" in missing.text) == (400, True)


def test_ended_calls_are_forgotten_by_number_and_by_age(monkeypatch):
    async def remembered():
        known = calls.Calls(service, LiveOptions())
        for id in "abc":
            async with known.entered(id):
                pass
        assert (await known.found("b", 0)).ended_at
        with pytest.raises(HTTPException):
            await known.found("a", 0)
        monkeypatch.setattr(calls, "KEPT_SECONDS", 0)
        with pytest.raises(HTTPException):
            await known.found("c", 0)

    service = Service({"fast": tongues.load("fast")}, Limits(1, 1, 1, 1, 1))
    monkeypatch.setattr(calls, "MOST_KEPT", 2)
    asyncio.run(remembered())


def test_sigterm_ends_calls_and_answers_those_who_wait(tmp_path):
    options = "-m", DATA / "models" / "vq-1.tongues", "--audiosocket", "127.0.0.1:0", "--threads", 1
    with serving(tmp_path, *options) as server, audiosocket(server, id := uuid4()):
        server.wait_until_open("streams", 1)
        with closing(create_connection(server.address, timeout=30)) as asking:
            asking.sendall(f"GET /v1/calls/{id}?wait=60 HTTP/1.1\r\nHost: a\r\n\r\n".encode())
            server.client.get("/healthz")
            server.process.terminate()
            assert b'"ended":true' in asking.makefile("rb").read()
        assert server.process.wait(30) == 0


def test_a_wrong_port_is_named():
    status, _, said = run("serve", "--audiosocket", "99999")
    assert (status, "ADDRESS:PORT" in said) == (2, True)
