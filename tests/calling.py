"""Telephone calls with echo, and clients for the protocols that carry them."""

import base64
import json
import socket
import struct
from contextlib import closing

import av
import numpy as np
from scipy.signal import fftconvolve
from sounds import RATE, noise, silence, speech
from websockets.sync.client import connect

from tongues.audio.resample import change_rate, frame_of

FOUR = "en,fr,it,ru"
GREETING = speech("en", 5)


def sides(reply, decibels=-25, delay=0.1, start=5.8, room=False):
    """`(2, time)`: the caller's channel, with the greeting's echo and hiss, and the greeting's."""
    call = np.zeros((2, round(max(start + 1, 7 - len(reply) / RATE) * RATE) + len(reply)), "f")
    echo = GREETING
    if room:
        response = noise(0.4) * np.geomspace(1, 1e-3, round(0.4 * RATE))
        response[0] = np.linalg.norm(response)
        echo = fftconvolve(np.tanh(2 * echo), response)
    echo = echo * GREETING.std() / echo.std() * 10 ** (decibels / 20)
    for channel, time, sound in ((0, delay, echo), (0, start, reply), (1, 0, GREETING)):
        call[channel, round(time * RATE) :][: len(sound)] += sound
    call[0] += noise(call.shape[1] / RATE, seed=1) / 100
    return call


def then_silence(samples, seconds=1):
    return np.concatenate([samples, silence(seconds)])


def encoded(samples, codec="pcm_mulaw", rate=8000):
    """`(time,)` or `(channels, time)`, interleaved."""
    narrow = np.stack([change_rate(one, RATE, rate) for one in np.atleast_2d(samples)], axis=1)
    context = av.CodecContext.create(codec, "w")
    context.sample_rate, context.layout, context.format = rate, "mono", "s16"
    return b"".join(map(bytes, context.encode(frame_of(narrow.reshape(1, -1), rate))))


def media(samples, tracks=("inbound", "outbound"), origin=0):
    """Twilio's messages, of 20 ms each."""
    data = [encoded(one) for one in np.atleast_2d(samples)]
    frames = (
        {
            "track": track,
            "chunk": str(1 + first // 160),
            "timestamp": str(origin + first // 8),
            "payload": base64.b64encode(own[first : first + 160]).decode(),
        }
        for first in range(0, len(data[0]), 160)
        for track, own in zip(tracks, data, strict=False)
    )
    return [json.dumps({"event": "media", "media": one, "streamSid": "MZ1"}) for one in frames]


def twilio(server):
    return connect(f"ws{server.url[4:]}/v1/twilio", proxy=None)


def opening(id, tracks=("inbound",), **parameters):
    start = {
        "accountSid": "AC1",
        "streamSid": "MZ1",
        "callSid": id,
        "tracks": tracks,
        "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
        "customParameters": parameters,
    }
    return [
        json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"}),
        json.dumps({"event": "start", "sequenceNumber": "1", "start": start, "streamSid": "MZ1"}),
    ]


def packet(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


def slin(samples, kind=0x10, rate=8000):
    data, size = encoded(samples, "pcm_s16le", rate), rate // 25
    return b"".join(packet(kind, data[at : at + size]) for at in range(0, len(data), size))


def audiosocket(server, id=None):
    client = socket.create_connection(server.audiosocket, timeout=30)
    client.sendall(packet(0x01, id.bytes) if id else b"")
    return closing(client)
