"""The report's figures."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from tongues.evaluation.figures import draw_confusion, draw_shares, matrix_figure, short
from tongues.evaluation.results import Evaluation, Score


def by_duration(results: Sequence[Evaluation]) -> Figure:
    figure, axes = _chart("Seconds of audio", "Accuracy")
    for result in results:
        seconds = [score.seconds for score in result.by_duration]
        low, high = np.reshape([score.interval for score in result.by_duration], (-1, 2)).T
        axes.plot(
            seconds, [s.accuracy for s in result.by_duration], "o-", label=short(result.model)
        )
        axes.fill_between(seconds, low, high, alpha=0.15)
    axes.set_xscale("log")
    axes.xaxis.set_minor_locator(NullLocator())
    ticks = [score.seconds for score in results[0].by_duration]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def by_noise(results: Sequence[Evaluation]) -> Figure:
    figure, axes = _chart("Accuracy", "")
    names = ["clean", *(short(score.noise) for score in results[0].by_noise)]
    for number, result in enumerate(results):
        scores: list[Score] = [result, *result.by_noise]
        accuracies = np.array([score.accuracy for score in scores])
        reach = np.abs(np.transpose([score.interval for score in scores]) - accuracies)
        rows = np.arange(len(scores)) + 0.5 * (number - (len(results) - 1) / 2) / len(results)
        axes.errorbar(accuracies, rows, xerr=reach, fmt="o", label=short(result.model))
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def reliability(results: Sequence[Evaluation]) -> Figure:
    figure, axes = _chart("Confidence (a dot's area is its share of clips)", "Accuracy")
    axes.plot([0, 1], [0, 1], "--", color="0.7", linewidth=1)
    for result in results:
        bins = result.reliability
        said, right = [one.confidence for one in bins], [one.accuracy for one in bins]
        axes.plot(said, right, linewidth=1, label=short(result.model))
        axes.scatter(said, right, [8 + 300 * one.clips / result.clips for one in bins], alpha=0.6)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def coverage(results: Sequence[Evaluation]) -> Figure:
    figure, axes = _chart("Share of clips answered, the surest first", "Accuracy of those")
    for result in results:
        shares, right = [p.coverage for p in result.coverage], [p.accuracy for p in result.coverage]
        axes.plot(shares, right, "o-", markersize=4, label=short(result.model))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure


def confusion(result: Evaluation) -> Figure:
    """Guesses that are no clip's label share a last column."""
    labels = list(result.confusion)
    counts = np.array(
        [[row.get(guess, 0) for guess in labels] for row in result.confusion.values()]
    )
    totals = np.array([[sum(row.values())] for row in result.confusion.values()])
    counts = np.hstack([counts, totals - counts.sum(axis=1, keepdims=True)])
    figure, axes = matrix_figure(len(labels))
    draw_confusion(axes, counts, labels, [*labels, "other"])
    return figure


def pair_errors(result: Evaluation) -> Figure:
    labels = sorted({label for pair in result.pairs for label in pair.languages})
    errors = np.full((len(labels), len(labels)), np.nan)
    for pair in result.pairs:
        first, second = map(labels.index, pair.languages)
        errors[first, second] = errors[second, first] = 1 - pair.accuracy
    figure, axes = matrix_figure(len(labels))
    draw_shares(axes, errors, labels, labels, "Oranges", "Errors when only these two compete")
    return figure


def _chart(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure((5.6, 4.1), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes
