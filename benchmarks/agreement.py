"""Whether `identify`, `timeline`, a stream and `verify` say the same of each web video clip."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
from common import accuracy, arguments, share, top_guess

import tongues
from tongues.batch.verify import VerifyJob
from tongues.decide.jobs import Recording
from tongues.execution.parallel import parallel_map
from tongues.units import SAMPLE_RATE


class Remembering:
    """The jobs score the very same windows where they agree, so each is scored once."""

    def __init__(self, system):
        self.system, self.known = system, {}

    def score(self, speech, steps=0):
        if (key := (speech.tobytes(), steps)) not in self.known:
            self.known[key] = self.system.score(speech, steps)
        return self.known[key]


def ask_all(model, clip):
    stages = [replace(stage, system=Remembering(stage.system)) for stage in model.stages]
    model, samples = replace(model, stages=tuple(stages)), clip.mono()
    answer = model.identify(samples, sample_rate=SAMPLE_RATE)
    timeline = model.timeline(samples, sample_rate=SAMPLE_RATE)
    (stream := model.stream()).push(samples)
    job = VerifyJob(model.cascade(), classes=model.classes)
    verified = job.run_one(Recording(clip.path, label=clip.label))
    named = {
        "identify": answer.language,
        "timeline": next(iter(timeline.shares), None),
        "stream": stream.close()[-1].language,
        "verify": verified.language,
    }
    return named, answer, timeline, verified


def follows(found) -> bool:
    evidence = found.evidence or 0
    expected = "match" if evidence > 2 else "mismatch" if evidence < -2 else "uncertain"
    return found.verdict in (expected, "no-speech")


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--model", default="balanced")
    options = parser.parse_args()
    clips = tongues.read_corpus(options.speech / "voxlingua" / "test.csv")[:: options.every]
    found = parallel_map(partial(ask_all, tongues.load(options.model)), clips)
    named, answers, timelines, verdicts = zip(*found, strict=True)
    alike = [len(set(one.values())) == 1 for one in named]
    print(f"all four name one language or abstain alike: {share(alike)}")
    for number in np.flatnonzero(np.logical_not(alike)):
        print(f"  {clips[number].path.name}: {named[number]}")
    whole = [len({segment.language for segment in one.segments}) <= 1 for one in timelines]
    print(f"timelines in one language: {share(whole)}")
    print(f"verdicts that follow from their evidence: {share(list(map(follows, verdicts)))}")
    print("verdicts:", dict(Counter(found.verdict for found in verdicts)))
    print(f"accuracy of identify: {accuracy(list(map(top_guess, answers)), clips)}")
