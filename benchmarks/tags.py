"""`tongues tag` on a made-up library with planted, missing and correct tags. It needs MKVToolNix.

The films are kept and their answers are cached, so a run that is stopped goes on where it was.
"""

import hashlib
import json
import shutil
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from common import STORE, TONGUES, arguments, share
from made_up_films import Studio, long_films, short_films

import tongues
from tongues.audio.source import open_tracks
from tongues.batch.track_tags import tag_language


@dataclass(frozen=True)
class State:
    """Of a film, as FFmpeg reads it."""

    tag: str | None
    streams: dict[int, str]
    content: str

    @classmethod
    def of(cls, path: Path) -> State:
        with open_tracks(path) as (track,), av.open(path) as film:
            hashes = {stream.index: hashlib.sha256() for stream in film.streams}
            for packet in film.demux():
                hashes[packet.stream.index].update(repr(packet.pts).encode() + bytes(packet))
            streams = {number: one.hexdigest() for number, one in hashes.items()}
            return cls(track.tag, streams, hashlib.sha256(path.read_bytes()).hexdigest())


def tag(*options: object) -> tuple[dict[str, dict], str]:
    command = [*TONGUES, "tag", "--json", *map(str, options)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stdout + done.stderr
    results = map(json.loads, done.stdout.splitlines())
    return {Path(one["path"]).name: one for one in results}, done.stderr.splitlines()[0]


def measure(plans, originals: Path, scratch: Path, *settings: str) -> None:
    library, log = shutil.copytree(originals, scratch / "films"), scratch / "log.jsonl"

    def states():
        return {plan.name: State.of(library / plan.name) for plan in plans}

    log.touch()
    before = states()
    results, said = tag(library, "--write", "--log", log, *settings)
    after = states()
    print(f"{dict(Counter(plan.kind for plan in plans))}\n--write: {said}")
    print(f"a second run: {tag(library, *settings)[1]}")
    print(f"--undo: {tag('--undo', log)[1]}")
    undone = states()

    def is_mended(plan):
        return tag_language(after[plan.name].tag or "") == plan.scenes[-1][0]

    wrong = [plan for plan in plans if plan.kind in ("planted", "missing")]
    for kind in ("planted", "missing"):
        if own := [is_mended(plan) for plan in wrong if plan.kind == kind]:
            print(f"{kind} tags mended: {share(own)}")
    print(f"both: {share(list(map(is_mended, wrong)))}")
    changed = [plan for plan in plans if after[plan.name] != before[plan.name]]
    print("changed to another wrong tag:", sum(p in wrong and not is_mended(p) for p in changed))
    print("other films changed:", sum(plan not in wrong for plan in changed))
    print("same streams:", share([after[n].streams == before[n].streams for n in before]))
    if changed:
        print("tag restored:", share([undone[p.name].tag == before[p.name].tag for p in changed]))
        print("every byte restored:", share([undone[p.name] == before[p.name] for p in changed]))
    for plan in plans:
        found = results[plan.name]
        if not is_mended(plan) if plan in wrong else found["status"] != "right":
            heard = f"{found['language']} {found['confidence']} {found['shares']}"
            print(f"  {plan.name}, {plan.kind} {plan.tag}: {heard}: {found['note'] or 'CHANGED'}")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--films", type=int, default=200)
    parser.add_argument("--confidence", default="0.99")
    parser.add_argument("--model", default="balanced")
    parser.add_argument("--long", action="store_true", help="five long films instead")
    parser.add_argument("--split", choices=("test", "train"), default="test")
    options = parser.parse_args()
    corpora = "commonvoice", "voxlingua", "indic-studio", "malayalam", "storybooks", "noise"
    manifests = [options.speech / name / f"{options.split}.csv" for name in corpora]
    random = np.random.default_rng(0)
    studio = Studio(tongues.read_corpus(list(filter(Path.exists, manifests))), random)
    plans = long_films() if options.long else short_films(studio.languages, options.films, random)
    folder = STORE / "films" / f"{options.split}-{len(plans)}"
    if not folder.exists():
        STORE.mkdir(parents=True, exist_ok=True)
        made = Path(tempfile.mkdtemp(dir=STORE))
        for plan in plans:
            studio.make(plan, made)
        folder.parent.mkdir(exist_ok=True)
        made.rename(folder)
    with tempfile.TemporaryDirectory() as scratch:
        settings = "--confidence", options.confidence, "--model", options.model
        measure(plans, folder, Path(scratch), *settings)
