"""Printing what a model was trained on, and how it did."""

from itertools import islice
from typing import TYPE_CHECKING

from tongues.cli.output import print_table, printable

if TYPE_CHECKING:
    from tongues.models.held_out import ClassResult
    from tongues.models.model import Model

_MOST_LISTED = 20
_MOST_MISSES = 3
_NOTES = {
    "Recall": "clips that were named rightly, with a 95% interval over speakers",
    "Taken for": "what the built-in model makes of the class's speech",
    "Takes": "the nearest built-in languages, which get this class at times, or always if `all`",
}


def class_count(model: Model) -> str:
    count = f"{len(model.classes)} classes"
    listed = f" ({', '.join(model.languages)})" if len(model.classes) <= _MOST_LISTED else ""
    return count + listed


def print_card(name: str, model: Model) -> None:
    from tongues.models.builtin import BUILT_IN

    systems = [stage.system for stage in model.stages]
    networks = [graph.network.name for one in systems for graph in one.front_end.graphs()]
    lines = [
        f"{name}: {class_count(model)}.",
        f"System: {', '.join(dict.fromkeys(one.name for one in systems))}"
        + (f", on {', '.join(networks)}." if networks else "."),
    ]
    if made := model.provenance:
        lines.append(f"Trained on: {_listed(made.corpora)}; by tongues {made.version}.")
        lines += [f"Options: {' '.join(made.options)}"] if made.options else []
    else:
        lines.append("The file does not record what it was trained on.")
    print(*map(printable, lines), sep="\n")
    print_results(model)
    if name.lower() in BUILT_IN:
        print("Each language's held-out recall is in the manual, in docs/languages.md.")
    elif not (model.held_out and model.held_out.classes):
        print("It has no figures for each class: `tongues evaluate` measures them.")


def print_results(model: Model) -> None:
    stage = model.stages[0]
    if background := getattr(stage.system, "background", None):
        rivals = len({*background.languages} - {*background.included})
        print(f"Background: {rivals} built-in languages, whose speech it turns away.")
    elif not stage.calibrator.confidence:
        print("Background: none, so it may be sure of a class where it hears another language.")
    if not (held_out := model.held_out):
        return
    split = "clip" if held_out.split_by_clip else "speaker"
    print(
        f"Held-out accuracy: {held_out.accuracy:.1%} "
        f"({held_out.correct} of {held_out.clips} clips, {held_out.folds} folds by {split})."
    )
    if rows := [_row(one) for one in held_out.classes]:
        print()
        print_table(rows, numbers=("Speakers", "Clips", "Minutes", "Recall"))
        print()
        print(*(f"{k}: {note}." for k, note in _NOTES.items() if any(r[k] for r in rows)), sep="\n")
    if held_out.split_by_clip:
        print(
            "Speakers are unknown, or there is only one, for "
            f"{printable(', '.join(held_out.split_by_clip))}.\n"
            "So these figures may measure voices, not languages. Test it on other speakers."
        )


def _row(result: ClassResult) -> dict[str, str]:
    low, high = result.interval
    misses = islice(result.missed_as.items(), _MOST_MISSES)
    whole = [f"all {code}" for code in result.includes if code != result.label]
    return {
        "Class": result.label,
        "Speakers": str(result.speakers or "unknown"),
        "Clips": str(result.clips),
        "Minutes": f"{result.speech_seconds / 60:.1f}",
        "Recall": f"{result.recall:.0%} ({100 * low:.0f} to {100 * high:.0f})",
        "Missed as": ", ".join(f"{answer} {count}" for answer, count in misses),
        "Taken for": ", ".join(f"{code} {share:.0%}" for code, share in result.taken_for.items()),
        "Takes": ", ".join([*whole, *result.takes]),
    }


def _listed(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + more
