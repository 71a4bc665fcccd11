"""Fit the built-in models. docs/builtin.md explains the method."""

import argparse
from pathlib import Path

import numpy as np
from choosing import first_priors, guarded_priors
from corpora import read_public
from page import write_table
from probes import write_probes
from stages import Fitted, add_stage, confidences
from training_set import WHISPERS, Item, plan_items, subset

from tongues import Model
from tongues.frontends.whisper.checkpoints import CHECKPOINTS, STUDENTS
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.languages.classes import Class
from tongues.models.builtin import SHIPPED_FILE, open_model

TURBO = "large-v3-turbo"
TURBO_CUTS = 6
PROBE_CUTS = 24
LANGUAGES_PAGE = Path(__file__).parents[2] / "docs" / "languages.md"


def classes_of(labels: set[str]) -> tuple[Class, ...]:
    return tuple(map(Class.labelled, sorted(labels)))


def fit_balanced(items: list[Item], classes: tuple[Class, ...]) -> tuple[Fitted, np.ndarray]:
    """Also gives the priors that it was fitted with."""
    fitted, priors = None, first_priors(classes, items)
    priors /= priors.sum()
    for checkpoint in ("base", "small"):
        fitted = add_stage(fitted, checkpoint, items, classes, np.log(priors))
        report(checkpoint, fitted, priors)
    return fitted, priors


def report(checkpoint: str, fitted: Fitted, priors: np.ndarray) -> None:
    right = (fitted.log_likelihoods + np.log(priors)).argmax(axis=1) == fitted.labels
    sure = confidences(fitted.calibrated, np.log(priors)) >= 0.9
    kinds = np.array([trial.kind if trial.item.is_whole else "copies" for trial in fitted.trials])
    print(f"held out, up to {checkpoint}; thresholds {[s.sure_above for s in fitted.stages[:-1]]}")
    for kind in sorted(set(kinds)):
        own = kinds == kind
        print(
            f"  {kind} ({own.sum()}): {right[own].mean():.1%} right; {sure[own].mean():.1%} at "
            f"0.9 or more, with {np.sum(own & sure & ~right)} errors",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", metavar="NAME=PATH")
    parser.add_argument(
        "--noise", type=Path, required=True, help="a folder or manifest of sounds without speech"
    )
    parser.add_argument(
        "--most-clips", type=int, default=200, help="for each language in each corpus"
    )
    parser.add_argument("--without", default="", help="languages to leave out, as kab,cv")
    parser.add_argument(
        "--out", type=Path, help="write only `balanced`, here, and leave the package alone"
    )
    parser.add_argument(
        "--more-languages", action="store_true", help="try the corpora's that were never shipped"
    )
    parser.add_argument(
        "--all-probes", action="store_true", help="refit those of the published networks too"
    )
    options = parser.parse_args()

    named = (text.partition("=") for text in options.corpora)
    corpora = {name: read_public(Path(path), options.most_clips) for name, _, path in named}
    left_out = set(options.without.split(","))
    items = [item for item in plan_items(corpora, options.noise) if item.label not in left_out]
    few = subset([item for item in items if item.label in WHISPERS], TURBO_CUTS)
    if not options.out:
        probed = {WhisperFrontEnd(name): subset(items, PROBE_CUTS) for name in STUDENTS}
        if options.all_probes:
            probed |= {WhisperFrontEnd(name, frame_rate=50): few for name in CHECKPOINTS}
        write_probes(probed, options.noise)

    # Programs may name any language that was ever shipped, so none of those is dropped.
    labels = set((shipped := open_model("fast")).languages) - left_out
    if options.more_languages:
        classes = classes_of(labels | {item.label for item in items})
        tried, priors = fit_balanced(items, classes)
        labels |= {one.label for one in classes} - guarded_priors(classes, priors, tried)[1]
    classes = classes_of(labels)
    balanced, priors = fit_balanced(items, classes)
    priors, _ = guarded_priors(classes, priors, balanced)
    priors /= priors.sum()
    if options.out:
        Model(classes, tuple(balanced.stages), priors, decoder=shipped.decoder).save(options.out)
        return
    best = add_stage(balanced, TURBO, few, classes, np.log(priors), is_specialist=True)
    report(TURBO, best, priors)
    print("it is heeded for", *(classes[n].label for n in best.stages[-1].calibrator.heeded))
    model = Model(classes, tuple(best.stages), priors, decoder=shipped.decoder)
    model.save(SHIPPED_FILE)
    write_table(LANGUAGES_PAGE, model, balanced)


if __name__ == "__main__":
    main()
