"""A timeline in the terminal: a coloured strip, its key, and a table of segments."""

from typing import TYPE_CHECKING

from tongues.cli.output import confidence, place_cells, print_table, printable

if TYPE_CHECKING:
    from tongues import Timeline

_COLOURS = ("dodger_blue1", "dark_orange", "green3", "magenta", "gold1", "cyan", "red", "purple")
# Without colour, the shapes still tell the languages apart.
_SHAPES = "█▒▓░#%@="
_WIDEST = 100


def print_timeline(timeline: Timeline) -> None:
    from rich.console import Console
    from rich.text import Text

    from tongues.exports.texts import caption

    console, shares = Console(), timeline.shares
    place = ", ".join(
        value if name == "File" else f"{name.lower()} {value}"
        for name, value in place_cells(timeline).items()
        if value
    )
    console.print(Text(printable(f"{place} ({clock(timeline.seconds)})"), "bold"))
    if not timeline.segments:
        print("No speech.\n")
        return
    shapes = _SHAPES if not console.color_system else "█" * len(_SHAPES)
    if console.options.ascii_only:
        shapes = "#=%@+ox*"
    marks: dict[str | None, tuple[str, str]] = {None: ("?", "grey50")}
    marks |= {
        one: (shapes[n % len(shapes)], _COLOURS[n % len(_COLOURS)]) for n, one in enumerate(shares)
    }
    width = min(console.width, _WIDEST)
    console.print(Text.assemble(*(marks.get(one, (".", "dim")) for one in _cells(timeline, width))))
    names = {one.named: one.name for one in timeline.segments} | {None: "no named language"}
    unnamed = [(None, timeline.unnamed_share)] if timeline.unnamed_share else []
    keys = (
        Text.assemble(marks[one], printable(f" {names[one]} {share:.0%}"))
        for one, share in [*shares.items(), *unnamed]
    )
    console.print(Text("   ").join(keys), "\n")
    rows = [
        {
            "Start": clock(segment.start),
            "End": clock(segment.end),
            "Language": caption(segment),
            "Confidence": confidence(segment.confidence) if segment.language else "",
        }
        for segment in timeline.segments
    ]
    print_table(rows, numbers=("Start", "End", "Confidence"))
    print()


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else str(minutes)
    return f"{hours}:{tenths / 10:04.1f}"


def _cells(timeline: Timeline, width: int) -> list[str | None]:
    """What fills most of each cell. A cell with little speech is ""."""
    step = timeline.seconds / width
    cells: list[dict[str | None, float]] = [{"": step / 4} for _ in range(width)]
    for segment in timeline.segments:
        for number in range(int(segment.start / step), min(width, int(segment.end / step) + 1)):
            overlap = min(segment.end, (number + 1) * step) - max(segment.start, number * step)
            cells[number][segment.named] = cells[number].get(segment.named, 0) + overlap
    return [max(cell, key=cell.__getitem__) for cell in cells]
