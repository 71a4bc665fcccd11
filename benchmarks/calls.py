"""Telephone calls with five candidates: routing under echo, short replies, and many at once."""

import asyncio
import base64
import json
import struct
import time
import uuid
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

import numpy as np
from common import TONGUES, announce_machine, arguments, megabytes_of, serving, share
from joined import by_speaker, join, trimmed
from telephone import PATHS, RATE, call_around, encoded, made_call, on_the_line, speaks_for
from websockets.asyncio.client import connect

import tongues
from tongues.audio.vad import FRAME_SECONDS
from tongues.evaluation.metrics import accuracy_interval
from tongues.execution.parallel import parallel_map

FIVE = ["en", "es", "fr", "de", "it"]
FRAME = 160


def with_interval(flags, clips) -> str:
    low, high = accuracy_interval(np.array(flags), [clip.speaker for clip in clips])
    return f"{share(flags)}, {100 * low:.1f} to {100 * high:.1f}"


def updates_of(model, call, sides):
    """Up to the first that names a language. The line stays open for 6 s after the reply."""
    stream = model.stream(encoding="mulaw", channels=sides, channel=0, languages=FIVE)
    data = encoded(np.pad(call.sides[:, :sides], ((0, 4 * RATE), (0, 0))))
    for first in range(0, len(data), RATE // 4):
        for update in stream.push(data[first : first + RATE // 4]):
            yield update
            if update.language:
                return


def routed(model, call, sides):
    """The first language that is named, which is where the call would go."""
    return next((u.language for u in updates_of(model, call, sides) if u.language), None)


def report_echo(model, clips, paths, noises=()):
    """Replies of 3 to 10 s, and none in the greeting's English. `noises` go under a third."""
    clips = [clip for clip in clips if clip.label != "en" and speaks_for(clip, 3)]

    def languages(number):
        random, clip = np.random.default_rng(number), clips[number]
        noise = random.choice(noises) if noises and not number % 3 else None
        setting = random, paths[number % len(paths)], noise
        both = made_call(clip, 10, *setting, decibels=random.uniform(-40, -15))
        alone = made_call(clip, 10, *setting, decibels=random.uniform(-40, -25))
        file = model.identify(both.sides, sample_rate=RATE, channel=0, languages=FIVE).language
        clean = routed(model, made_call(clip, 10, *setting), 1)
        return routed(model, both, 2), file, routed(model, alone, 1), clean

    names = "both sides", "both sides, as a file", "the caller's side alone", "no greeting"
    columns = zip(*parallel_map(languages, range(len(clips))), strict=True)
    for name, found in zip(names, columns, strict=True):
        right = [language == clip.label for language, clip in zip(found, clips, strict=True)]
        print(
            f"{name}: routed rightly {with_interval(right, clips)}; "
            f"to English {found.count('en')}; unnamed {found.count(None)}",
            flush=True,
        )


def report_replies(model, clips):
    clips = [clip for clip in clips if speaks_for(clip, 1)]

    def answer(number):
        random = np.random.default_rng(number)
        # It is cut within speech, so that its end is that of a sound.
        ends = (1 + np.flatnonzero(trimmed(clips[number])[1])) * FRAME_SECONDS
        seconds = random.choice(ends[(ends >= 1) & (ends <= 2.5)].tolist() or [1])
        call = made_call(clips[number], seconds, random)
        for update in updates_of(model, call, 1):
            # A pause within the reply does not answer it.
            if update.event != "guess" or (update.reason == "pause" and update.time > call.end):
                return update.language, update.time - call.end
        return None, np.inf

    found, delays = zip(*parallel_map(answer, range(len(clips))), strict=True)
    named = [(language, clip) for language, clip in zip(found, clips, strict=True) if language]
    right = [language == clip.label for language, clip in named]
    print(
        f"replies of 1 to 2.5 s: an update within 0.8 s {share(np.less_equal(delays, 0.8))}; "
        f"named {with_interval([bool(language) for language in found], clips)}; "
        f"rightly {with_interval(right, [clip for _, clip in named])}",
        flush=True,
    )


def twilio_frames(sides):
    tracks = {"inbound": encoded(sides[:, 0]), "outbound": encoded(sides[:, 1])}
    for first in range(0, len(sides) - FRAME, FRAME):
        media = (
            {
                "track": track,
                "chunk": str(1 + first // FRAME),
                "timestamp": str(first * 1000 // RATE),
                "payload": base64.b64encode(data[first : first + FRAME]).decode(),
            }
            for track, data in tracks.items()
        )
        yield [json.dumps({"event": "media", "media": one, "streamSid": "MZ0"}) for one in media]


def audiosocket_frames(sides):
    data, size = encoded(sides[:, 0], "pcm_s16le"), 2 * FRAME
    for first in range(0, len(data) - size, size):
        yield [struct.pack(">BH", 0x10, size) + data[first : first + size]]


async def paced(frames, began):
    for number, messages in enumerate(frames):
        await asyncio.sleep(began + (number + 1) * FRAME / RATE - time.monotonic())
        for message in messages:
            yield message


async def through_twilio(address, id, frames):
    async with connect(f"ws://{address}/v1/twilio", proxy=None) as socket:
        start = {"callSid": str(id), "tracks": ["inbound", "outbound"]}
        await socket.send(json.dumps({"event": "start", "start": start}))
        async for message in frames:
            await socket.send(message)


async def through_audiosocket(address, id, frames):
    _, writer = await asyncio.open_connection(*address.split(":"))
    with closing(writer):
        writer.write(b"\x01\x00\x10" + id.bytes)
        async for message in frames:
            writer.write(message)


def states_of(address, beginnings, seconds):
    """Each call under way, asked in turn, with its number and the time on its clock."""
    with closing(HTTPConnection(address)) as connection:
        while time.monotonic() < max(beginnings.values()) + seconds:
            for number, (id, began) in enumerate(beginnings.items()):
                time.sleep(0.025)
                if 1 < time.monotonic() - began < seconds - 1:
                    connection.request("GET", f"/v1/calls/{id}")
                    call = json.load(connection.getresponse())
                    assert not call["ended"], call
                    yield number, time.monotonic() - began, call


async def load(send, address, lines, options):
    """The states, while the calls arrive evenly and all go on together."""

    async def call(id, began, frames):
        await asyncio.sleep(began - time.monotonic())
        await send(id, paced(frames, began))

    starts = time.monotonic() + np.linspace(0, options.arrivals, options.calls)
    beginnings = {uuid.uuid4(): began for began in starts}
    calls = (call(*one, lines[n % len(lines)]) for n, one in enumerate(beginnings.items()))
    asking = asyncio.to_thread(list, states_of(address, beginnings, options.seconds))
    return (await asyncio.gather(asking, *calls))[0]


def report_load(clips, options):
    """After a greeting and its echo, each caller talks to the end. It is one server throughout."""
    speakers, random, calls = by_speaker(clips), np.random.default_rng(0), []
    for number in range(min(options.calls, 40)):
        talk = join(speakers, [FIVE[number % 5]], (3, 8), options.seconds, "pauses", (), random)
        line = on_the_line(talk.samples)
        calls.append(call_around(line, random, PATHS[number % 3], decibels=-30))
    command = [*TONGUES, "serve", "--port", 0, "--audiosocket", 0, "-m", "balanced"]
    with serving(*command, "-l", ",".join(FIVE)) as (url, server):
        address, for_audio = url.removeprefix("http://"), server.stdout.readline().split()[-1]
        for name, frames, send in options.rounds * [
            ("AudioSocket", audiosocket_frames, partial(through_audiosocket, for_audio)),
            ("Twilio, both tracks", twilio_frames, partial(through_twilio, address)),
        ]:
            lines = [list(frames(call.sides[: options.seconds * RATE])) for call in calls]
            used = sum(server.cpu_times()[:2])
            states = asyncio.run(load(send, address, lines, options))
            cores = (sum(server.cpu_times()[:2]) - used) / options.seconds
            lags = [clock - state["seconds"] for _, clock, state in states]
            waits = np.full(options.calls, np.inf)
            for number, _, state in states[::-1]:
                if state["event"] != "guess":
                    waits[number] = state["time"] - calls[number % len(calls)].start
            print(
                f"{options.calls} calls, {name}: {cores:.2f} cores; behind by a median of "
                f"{np.median(lags):.2f} s, at worst {max(lags):.2f} s; "
                f"decided after a median of {np.median(waits):.1f} s, "
                f"at worst {waits.max():.1f} s; "
                f"{megabytes_of(server):.0f} MB after them",
                flush=True,
            )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", default=["echo", "rough", "replies", "load"])
    parser.add_argument("--calls", type=int, default=80)
    parser.add_argument("--seconds", type=int, default=40, help="of each call")
    parser.add_argument("--arrivals", type=float, default=10, help="the seconds in which all begin")
    parser.add_argument("--rounds", type=int, default=2, help="a second shows if memory grows")
    options = parser.parse_args()
    announce_machine()
    corpora = [options.speech / name / "test.csv" for name in ("voxlingua", "commonvoice")]
    clips = [clip for clip in tongues.read_corpus(corpora) if clip.label in FIVE]
    if "echo" in options.parts:
        report_echo(tongues.load(), clips, PATHS[:3])
    if "rough" in options.parts:
        print("With mobiles and noise:")
        noises = tongues.read_corpus(options.speech / "noise/test.csv")
        report_echo(tongues.load(), clips, PATHS, noises)
    if "replies" in options.parts:
        report_replies(tongues.load(), clips)
    if "load" in options.parts:
        report_load(clips, options)
