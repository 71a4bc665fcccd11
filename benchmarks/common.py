"""What the benchmarks share: where the speech is, and how figures are written."""

import argparse
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from tongues import Clip, Identification, Model
from tongues.corpus.take import Take
from tongues.evaluation.metrics import accuracy_interval
from tongues.evaluation.trials import run_trials
from tongues.execution.allowance import allowed_cores

STORE = platformdirs.user_cache_path("tongues-benchmarks")
TONGUES = [sys.executable, "-m", "tongues"]

# Peak memory is inherited through fork, so a command is started by a process that holds nothing.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("speech", type=Path, help="the folder of corpora: see docs/benchmarks.md")
    return parser


def announce_machine() -> None:
    print(f"{platform.machine()}, {allowed_cores()} cores, Python {platform.python_version()}")


def answers(model: Model, clips: Sequence[Clip], languages=None) -> list[Identification]:
    """As `identify` gives them, but with cached features."""
    trials = run_trials(model.judge(languages), [Take((clip,)) for clip in clips], "Identifying")
    return [trial.answer for trial in trials]


def guesses(model: Model, clips: Sequence[Clip], languages=None) -> list[str | None]:
    return list(map(top_guess, answers(model, clips, languages)))


def top_guess(answer: Identification) -> str | None:
    return answer.ranking[0].language if answer.ranking else None


def accuracy(guesses: Sequence[str | None], clips: Sequence[Clip]) -> str:
    """With its count, and its 95% interval over speakers."""
    correct = np.array([guess == clip.label for guess, clip in zip(guesses, clips, strict=True)])
    low, high = accuracy_interval(correct, [clip.speaker or clip.path for clip in clips])
    return (
        f"{correct.mean():.1%} ({correct.sum()}/{len(clips)}; {100 * low:.1f} to {100 * high:.1f})"
    )


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def process_cost(*command: object, repeats: int = 1) -> Cost:
    """The median time and peak memory of a whole process, on Linux."""
    launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    runs = [list(map(float, subprocess.check_output(launch).split())) for _ in range(repeats)]
    seconds, kibibytes = np.median(runs, axis=0)
    return Cost(seconds, kibibytes * 1024 / 1e6)


def timed(work, *inputs):
    began = time.perf_counter()
    result = work(*inputs)
    return result, time.perf_counter() - began
