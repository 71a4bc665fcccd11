"""Whole processes: time to a first answer, peak memory, and the cost of a long film."""

import os
import sys
import tempfile
from pathlib import Path

import av
import numpy as np
from common import STORE, TONGUES, announce_machine, arguments, process_cost
from peer import converted

import tongues
from tongues.audio.resample import change_rate, frame_of

REEL_SECONDS = 300
RATE = 48_000


def make_reel(path: Path, clips: list[tongues.Clip]) -> None:
    """Five minutes of H.264 at 24 pictures a second, with speech in stereo AAC."""
    speech = change_rate(np.concatenate([clip.mono() for clip in clips]), 16_000, RATE)
    seconds = np.resize(speech, (REEL_SECONDS, RATE))
    with av.open(str(path), "w") as film:
        pictures = film.add_stream(
            "libx264", rate=24, width=160, height=96, options={"preset": "ultrafast"}
        )
        sound = film.add_stream("aac", rate=RATE, layout="stereo")
        for number, second in enumerate(seconds):
            frame = frame_of(np.stack([second, second]), RATE)
            frame.pts = number * RATE
            film.mux(sound.encode(frame))
            grain = np.random.default_rng(number).integers(64, size=(96, 160, 3), dtype=np.uint8)
            for shift in range(24):
                film.mux(pictures.encode(av.VideoFrame.from_ndarray(np.roll(grain, shift, 1))))
        film.mux(sound.encode(None) + pictures.encode(None))


def repeat_reel(reel: Path, path: Path, times: int) -> None:
    with av.open(str(path), "w") as film:
        for turn in range(times):
            with av.open(str(reel)) as source:
                if not turn:
                    streams = [film.add_stream_from_template(stream) for stream in source.streams]
                for packet in source.demux():
                    if packet.dts is not None and 0 <= packet.pts * packet.time_base < REEL_SECONDS:
                        delay = int(turn * REEL_SECONDS / packet.time_base)
                        packet.pts, packet.dts = packet.pts + delay, packet.dts + delay
                        packet.stream = streams[packet.stream.index]
                        film.mux(packet)


def film_of(minutes: int, extension: str, clips: list[tongues.Clip]) -> Path:
    reel, path = STORE / "reel.mp4", STORE / f"film-{minutes}.{extension}"
    if not reel.exists():
        make_reel(reel, clips)
    if not path.exists():
        repeat_reel(reel, path, minutes * 60 // REEL_SECONDS)
    return path


if __name__ == "__main__":
    manifest = arguments(__doc__).parse_args().speech / "voxlingua/test.csv"
    announce_machine()
    clips = tongues.read_corpus(manifest)
    tongues.load("best")

    peer_command = [sys.executable, Path(__file__).with_name("peer_command.py"), converted("small")]
    sample = [clip.path for clip in clips[::100]]
    peer = np.mean([process_cost(*peer_command, path).seconds for path in sample])
    print(f"one clip, faster-whisper small: {peer:.2f} s")
    for name in ("fast", "balanced"):
        ours = [process_cost(*TONGUES, "identify", "-m", name, path).seconds for path in sample]
        print(
            f"one clip, {name}: {np.mean(ours):.2f} s, "
            f"{np.mean(ours) / peer:.2f} of the peer; slowest {max(ours):.2f} s"
        )
    with tempfile.TemporaryDirectory() as empty:
        for name in ("fast", "balanced"):
            bare = os.environ | {"TONGUES_CACHE": f"{empty}/{name}", "HF_HUB_CACHE": f"{empty}/hub"}
            print(
                f"first answer, {name}:",
                process_cost(*TONGUES, "identify", "-m", name, sample[0], env=bare),
            )
    print(f"--help: {process_cost(*TONGUES, '--help', repeats=5)}")

    for name, every in (("fast", 4), ("balanced", 4), ("best", 20)):
        paths = [clip.path for clip in clips[::every]]
        print(
            f"{len(paths)} clips, {name}: {process_cost(*TONGUES, 'identify', '-m', name, *paths)}"
        )

    french = [clip for clip in clips if clip.label == "fr"]
    for extension in ("mp4", "mkv"):
        for minutes in (5, 120):
            cost = process_cost(
                *TONGUES, "identify", film_of(minutes, extension, french), repeats=3
            )
            print(f"film of {minutes} minutes, {extension}, balanced: {cost}")
