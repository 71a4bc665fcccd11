"""Distil a Whisper checkpoint into itself at a lower frame rate. docs/builtin.md has the method.

Run it again with the same options to resume.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from crops import BATCH_SECONDS, Crops, is_held_out
from losses import distances, held_out_figures, taught
from pruning import importances, measure_channels, prune
from student import Linear, Student

from tongues import read_corpus
from tongues.corpus.conditions import noise_sources
from tongues.execution.cache import cache_key
from tongues.execution.threads import limit_threads, thread_limit
from tongues.frontends.networks.download import download
from tongues.frontends.whisper.checkpoints import checkpoint_named
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.storage.files import write_atomically

WARM_UP_STEPS = 15
# The rate is steady at first, so a run can be lengthened until its decay begins.
DECAYING_SHARE = 0.7
STEPS_BETWEEN_SAVES = 100
MEASURED_BATCHES = 50


def parse(arguments: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("checkpoint")
    add("corpora", nargs="+", help="any speech; labels only serve the held-out figures")
    add("--noise", type=Path, required=True, help="a folder or manifest of sounds without speech")
    add("--work", type=Path, required=True, help="a folder for the download and the progress")
    add("--out", type=Path)
    add("--hours", type=float, default=14, help="how much speech it hears in all")
    add("--merge-before", type=int, nargs="*", default=[1], help="encoder layers, from 0")
    add("--prune", type=float, default=0, help="the share of the layers' time to remove")
    add("--rank", type=int, default=16)
    add("--rate", type=float, default=3e-4)
    add("--weights", default="frames=1,means=4,decoder=0.3,kl=0.3", help="of the losses")
    add("--trial-batches", type=int, default=20)
    add("--threads", type=int)
    return parser.parse_args(arguments)


def prepared(options: argparse.Namespace, crops: Crops) -> Student:
    """Pruned, and ready to learn."""
    checkpoint = checkpoint_named(options.checkpoint)
    torch.manual_seed(0)
    student = Student(checkpoint, download(checkpoint, options.work), tuple(options.merge_before))
    measured = options.work / f"channels-{cache_key(checkpoint.name, student.merges)[:12]}"
    if not measured.exists():
        random = np.random.default_rng(0)
        batches = [crops.batch(random, 6).degraded for _ in range(MEASURED_BATCHES)]
        measure_channels(student, batches[::3])
        save(measured, student.state_dict() | importances(student, batches))
    stored = safetensors.torch.load_file(measured)
    student.load_state_dict({name: stored.pop(name) for name in student.state_dict()})
    prune(student, stored, options.prune)
    torch.manual_seed(0)
    for layer in student.parts(Linear):
        # The decoder gets one target for a crop, which is too few for more than its biases.
        layer.start_learning(options.rank if layer.name.startswith("encoder") else 0)
    return student


def optimisers_of(student: Student, rate: float) -> list[torch.optim.Optimizer]:
    learning = [part for part in student.parameters() if part.requires_grad]
    matrices, biases = ([p for p in learning if p.ndim == n] for n in (2, 1))
    return [
        torch.optim.Muon(matrices, rate, 0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.Adam(biases, rate / 2, fused=True),
    ]


def save(path: Path, tensors: dict[str, torch.Tensor]) -> None:
    own = {name: tensor.detach().contiguous().clone() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(own))


def save_progress(path: Path, student: Student, optimisers: list, step: int) -> None:
    tensors = student.state_dict() | {"step": torch.tensor(step)}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{key}": value for key, value in state.items()}
    save(path, tensors)


def resume(path: Path, student: Student, optimisers: list) -> int:
    """Returns how many steps were done."""
    if not path.exists():
        return 0
    stored = safetensors.torch.load_file(path)
    student.load_state_dict({name: stored.pop(name) for name in student.state_dict()})
    step, states = int(stored.pop("step")), [defaultdict(dict) for _ in optimisers]
    for name, value in stored.items():
        number, index, key = name.split("/")
        states[int(number)][int(index)][key] = value
    for optimiser, state in zip(optimisers, states, strict=True):
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return step


def train(
    student: Student, teacher: WhisperFrontEnd, crops: Crops, options: argparse.Namespace
) -> None:
    optimisers = optimisers_of(student, options.rate)
    rates = [optimiser.defaults["lr"] for optimiser in optimisers]
    weights = {k: float(v) for k, v in (pair.split("=") for pair in options.weights.split(","))}
    settings = "checkpoint merge_before prune rank rate weights".split()
    progress = options.work / f"progress-{cache_key([vars(options)[s] for s in settings])[:12]}"
    steps = round(options.hours * 3600 / (0.85 * BATCH_SECONDS))
    recent, began = defaultdict(list), time.monotonic()
    for step in range(resume(progress, student, optimisers) + 1, steps + 1):
        batch = crops.batch(np.random.default_rng([1, step]))
        targets = taught(teacher, batch.clean)
        losses = distances(student, student(batch.degraded), targets)
        # In logs, or the crops that noise has ruined would drown what the others teach.
        sum(weights[name] * loss for name, loss in losses.items()).log().mean().backward()
        torch.nn.utils.clip_grad_norm_(student.parameters(), 1)
        share = min(1, step / WARM_UP_STEPS, (steps + 1 - step) / steps / DECAYING_SHARE)
        for optimiser, rate in zip(optimisers, rates, strict=True):
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
            optimiser.zero_grad()
        for name, loss in losses.items():
            recent[name].append(loss.mean().item())
        if step % STEPS_BETWEEN_SAVES == 0 or step == steps:
            save_progress(progress, student, optimisers, step)
            title = f"step {step} of {steps}, {time.monotonic() - began:.0f} s"
            report(title, {name: np.mean(recent.pop(name)) for name in losses})


def report(title: str, figures: dict[str, float]) -> None:
    print(f"{title}:", ", ".join(f"{n} {value:.4f}" for n, value in figures.items()), flush=True)


def exported(student: Student) -> dict[str, torch.Tensor]:
    """As `tongues.frontends.whisper.student` reads it."""
    tensors = {"merge_before": torch.tensor(student.merges)}
    for layer in student.parts(Linear):
        parts = {name: part.half() for name, part in layer.learned().items()}
        for side, count in zip(("inputs", "outputs"), layer.published_shape, strict=True):
            if len(kept := getattr(layer, side)) < count:
                parts[side] = kept.short()
        tensors |= {f"{layer.name}.{name}": part for name, part in parts.items()}
    return tensors


def main(options: argparse.Namespace) -> Student:
    torch.set_num_threads(thread_limit())
    options.work.mkdir(parents=True, exist_ok=True)
    clips = [clip for corpus in options.corpora for clip in read_corpus(corpus)]
    noises = noise_sources(options.noise)
    crops = Crops([clip for clip in clips if not is_held_out(clip)], noises)
    print(f"{crops.hours:.1f} hours of speech", flush=True)
    teacher = WhisperFrontEnd(options.checkpoint, frame_rate=50)
    student = prepared(options, crops)
    train(student, teacher, crops, options)
    if options.out:
        save(options.out, exported(student))

    spoken = checkpoint_named(options.checkpoint).spoken_languages
    if held_out := [clip for clip in clips if is_held_out(clip) and clip.label in spoken]:
        unmet, random = Crops(held_out, noises), np.random.default_rng(0)
        batches = (unmet.trial(random) for _ in range(options.trial_batches))
        trials = [(batch, taught(teacher, batch.clean)) for batch in batches]
        report("held-out speakers", held_out_figures(student, trials, spoken))
    return student


if __name__ == "__main__":
    given = parse()
    with limit_threads(given.threads):
        main(given)
