"""Drawing explanations."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from scipy.ndimage import uniform_filter1d

from tongues.evaluation.figures import draw_confusion, drawing, save, short
from tongues.explanation.hearing import FRAME_SECONDS
from tongues.units import SAMPLE_RATE

if TYPE_CHECKING:
    from tongues.explanation.recording import Explanation
    from tongues.explanation.sounds import SoundReport

_MOST_LANGUAGES = 6
_SMOOTHED_FRAMES = 15
_WAVEFORM_COLUMNS = 3000
_MOST_NAMED_UNITS = 120
_MOST_PANELS = 12
_SOUNDS_A_PANEL = 8
_OTHER = "0.6"


def draw_recording(explained: "Explanation", path: Path) -> None:
    leading = np.argsort(-explained.scores.sum(axis=0))[
        : _MOST_LANGUAGES if len(explained.times) else 0
    ]
    colours = {explained.languages[index]: f"C{place}" for place, index in enumerate(leading)}
    with drawing():
        figure = Figure((12, 7), layout="constrained")
        sound, frames, sums = figure.subplots(3, sharex=True)
        _draw_units(sound, explained, colours)
        # Lines break where there is no speech.
        pauses = np.flatnonzero(np.diff(explained.times) > 2 * FRAME_SECONDS) + 1
        broken = np.insert(explained.times, pauses, np.nan)
        shown = explained.scores[:, leading]
        for scores, colour in zip(
            (shown - shown.sum(axis=1, keepdims=True) / max(1, len(leading))).T,
            colours.values(),
            strict=True,
        ):
            smooth = uniform_filter1d(scores, _SMOOTHED_FRAMES)
            frames.plot(broken, np.insert(smooth, pauses, np.nan), color=colour, linewidth=1)
            sums.plot(explained.times, scores.cumsum() * FRAME_SECONDS, color=colour, linewidth=2)
        frames.set_ylabel("Evidence of each frame")
        sums.set(ylabel="Evidence so far", xlabel="Seconds")
        for axes in (sound, frames, sums):
            axes.spines[["top", "right"]].set_visible(False)

        answer = explained.answer
        verdict = (
            f"{answer.name}, {answer.confidence:.0%}" if answer.status == "ok" else answer.status
        )
        figure.suptitle(f"{short(explained.clip.path.name)}: {verdict}", fontweight="bold")
        keys = [
            Patch(color=colour, label=f"{short(label)}: {explained.votes.get(label, 0)}")
            for label, colour in colours.items()
        ]
        if others := sum(count for label, count in explained.votes.items() if label not in colours):
            keys.append(Patch(color=_OTHER, label=f"others: {others}"))
        figure.legend(handles=keys, title="Units' votes", loc="outside right upper", frameon=False)
        save(figure, path)


def _draw_units(axes: Axes, explained: "Explanation", colours: dict[str, str]) -> None:
    samples = explained.clip.mono()
    firsts = np.arange(0, len(samples), len(samples) // _WAVEFORM_COLUMNS + 1)
    lows, highs = np.minimum.reduceat(samples, firsts), np.maximum.reduceat(samples, firsts)
    axes.fill_between(
        explained.clip.start + firsts / SAMPLE_RATE,
        lows,
        highs,
        color="0.2",
        linewidth=0.4,
        zorder=2,
    )
    spans = [(unit.start, unit.end - unit.start) for unit in explained.units]
    votes = [colours.get(unit.language, _OTHER) for unit in explained.units]
    axes.broken_barh(
        spans, (0, 1), transform=axes.get_xaxis_transform(), facecolors=votes, alpha=0.45
    )
    for unit in explained.units if len(spans) <= _MOST_NAMED_UNITS else ():
        middle = (unit.start + unit.end) / 2
        axes.text(
            middle,
            1.02,
            short(unit.sound or ""),
            transform=axes.get_xaxis_transform(),
            ha="center",
            rotation=90,
            fontsize=8,
        )
    axes.set(ylabel="Each unit's vote", yticks=[])
    axes.margins(x=0)


def draw_sounds(report: "SoundReport", path: Path) -> None:
    languages = list(report.sounds)[:_MOST_PANELS]
    rows = -(-len(languages) // 3)
    with drawing():
        figure = Figure((13, max(4.6, 2.3 * rows + 0.5)), layout="constrained")
        halves = figure.add_gridspec(1, 2, width_ratios=(3, 2))
        left, right = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
        left.suptitle("The sounds that contribute most", fontweight="bold")
        left.supxlabel(
            "Share of a language's units won by the sound, less false alarms", fontsize=10
        )
        panels = left.subplots(rows, min(3, len(languages)), sharex=True, squeeze=False).reshape(-1)
        for number, (axes, language) in enumerate(zip(panels, languages, strict=False)):
            sounds = report.sounds[language][:_SOUNDS_A_PANEL]
            axes.barh(range(len(sounds)), [one.contribution for one in sounds], color=f"C{number}")
            axes.set_yticks(range(len(sounds)), [short(one.name) for one in sounds])
            axes.set(title=short(language), ylim=(_SOUNDS_A_PANEL - 0.5, -0.5))
            axes.xaxis.set_major_formatter(PercentFormatter(1, 1))
            axes.tick_params(labelbottom=True, labelsize=8)
            axes.spines[["top", "right"]].set_visible(False)
        for axes in panels[len(languages) :]:
            axes.remove()

        right.suptitle(f"The votes of the sound {short(report.sound)}", fontweight="bold")
        counts = np.array([list(row.values()) for row in report.confusion.values()])
        draw_confusion(
            right.subplots(),
            counts,
            list(report.confusion),
            list(next(iter(report.confusion.values()))),
        )
        save(figure, path)
