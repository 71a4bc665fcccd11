"""Trained and extended models: their accuracy, and what fitting costs beside extraction."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import (
    STORE,
    TONGUES,
    accuracy,
    announce_machine,
    answers,
    arguments,
    guesses,
    process_cost,
    share,
)

import tongues
from tongues.corpus.survey import survey
from tongues.storage.files import cache_folder

RARE = ["br", "cv", "kab", "rw", "sah"]
LEFT_OUT = ["kab", "cv"]
# For each model: the corpus of each class, and the languages next to them that have test clips.
TRIPLES = [
    ({"ia": "commonvoice", "tt": "commonvoice", "ml": "malayalam"}, "it es tr ky az ta te kn"),
    ({"cs": "commonvoice", "pt": "commonvoice", "sv": "commonvoice"}, "pl sl hsb es ca da no"),
    ({"fy": "commonvoice", "rm": "commonvoice", "cv": "commonvoice"}, "nl de it fr tt ru"),
    ({"hi": "indic-studio", "kn": "indic-studio", "ta": "indic-studio"}, "ur pa gu te ml"),
    ({"en": "learners", "et": "commonvoice", "mt": "commonvoice"}, "zh de nl fi lv ar it"),
]
TESTED = ("commonvoice", "voxlingua", "indic-studio", "malayalam", "learners")
RECIPE = Path(__file__).parents[1] / "recipes" / "builtin" / "fit.py"


def clips_of(manifest: Path, languages: list[str] | None = None) -> list[tongues.Clip]:
    return [
        clip for clip in tongues.read_corpus(manifest) if not languages or clip.label in languages
    ]


def three_minutes(clips: list[tongues.Clip]) -> list[tongues.Clip]:
    return [
        c
        for c, total in zip(
            clips, np.cumsum([e.seconds for e in survey(clips).values()]), strict=True
        )
        if total <= 180
    ]


def trained(speech: Path) -> None:
    model = tongues.train(speech / "indic-studio/train.csv")
    test = clips_of(speech / "indic-studio/test.csv")
    statuses = tongues.evaluate(model, test).statuses
    print(f"indic-studio: {accuracy(guesses(model, test), test)}; {statuses}")

    model = tongues.train(
        [
            c
            for code in RARE
            for c in three_minutes(clips_of(speech / "commonvoice/train.csv", [code]))
        ]
    )
    test = clips_of(speech / "commonvoice/test.csv", RARE)
    print(f"five rare languages: {accuracy(guesses(model, test), test)}")
    result = tongues.evaluate(model, speech / "commonvoice/test.csv", languages=RARE)
    print(
        f"their statuses: {result.statuses}; other languages refused: {result.outside_refused:.1%}",
        flush=True,
    )


def neighbours(speech: Path) -> None:
    """Each model with language codes for labels, with free-form ones, and with no background."""
    tests = [clip for name in TESTED for clip in clips_of(speech / name / "test.csv")]
    for corpora, near in TRIPLES:
        training = [
            c for k, name in corpora.items() for c in clips_of(speech / name / "train.csv", [k])
        ]
        own = [clip for clip in tests if clip.label in corpora]
        others = [clip for clip in tests if clip.label in near.split()]
        for way, label, background in (
            ("codes", "{}", True),
            ("free-form", "class {}", True),
            ("no background", "{}", False),
        ):
            relabelled = [replace(clip, label=label.format(clip.label)) for clip in training]
            model = tongues.train(relabelled, background=background)
            named = [
                clip.label if answer.language == label.format(clip.label) else None
                for clip, answer in zip(own, answers(model, own), strict=True)
            ]
            found = answers(model, others)
            claimed = [a.status == "ok" and a.confidence >= 0.9 for a in found]
            print(
                f"{' '.join(corpora)}, {way}: own named {accuracy(named, own)}; neighbours at 0.9 "
                f"or more {share(claimed)}, named {share([a.status == 'ok' for a in found])}, "
                f"other-language {share([a.status == 'other-language' for a in found])}",
                flush=True,
            )


def extended(speech: Path) -> None:
    smaller = STORE / "without.tongues"
    corpora = [
        f"{name}={speech / name / 'train.csv'}" for name in ("commonvoice", "fleurs", "librivox")
    ]
    options = [
        "--noise",
        speech / "noise/train.csv",
        "--without",
        ",".join(LEFT_OUT),
        "--out",
        smaller,
    ]
    subprocess.run(
        [sys.executable, RECIPE, *corpora, *options], check=True, stdout=subprocess.DEVNULL
    )
    model = tongues.train(clips_of(speech / "commonvoice/train.csv", LEFT_OUT), extend=smaller)
    test, web = (
        clips_of(speech / "commonvoice/test.csv", LEFT_OUT),
        clips_of(speech / "voxlingua/test.csv"),
    )
    print(f"extended with Kabyle and Chuvash: {accuracy(guesses(model, test), test)}")
    before, after = (accuracy(guesses(one, web), web) for one in (tongues.load(smaller), model))
    print(f"voxlingua before {before}, after {after}", flush=True)


def costs(speech: Path) -> None:
    """With an empty feature cache, with a full one, and on half the audio."""
    announce_machine()
    corpus = speech / "commonvoice/train.csv"
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "models").symlink_to(cache_folder() / "models")
        os.environ["TONGUES_CACHE"] = folder
        train = [*TONGUES, "train", corpus, "--out", f"{folder}/model.tongues"]
        cold, warm = process_cost(*train), process_cost(*train)
        share = warm.seconds / (cold.seconds - warm.seconds)
        print(f"first run {cold}; second {warm}; {share:.3f} of the extraction time")
        half = ",".join(sorted({clip.label for clip in clips_of(corpus)})[::2])
        print(f"second run on half the languages: {process_cost(*train, '--languages', half)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (trained, neighbours, extended, costs)}
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    for name in [options.only] if options.only else parts:
        parts[name](options.speech)
