"""Cutting windows into turns, at the points where the language may change."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from tongues.audio.breaks import pauses, speaker_changes
from tongues.audio.vad import FRAME_SECONDS
from tongues.audio.windows import Window
from tongues.decide.cascade import Cascade
from tongues.decide.posterior import Posterior
from tongues.decide.windows import STEP_FRAMES, ScoredWindow
from tongues.units import Floats, Seconds

LONG_PAUSE: Seconds = 0.6
"""Of audio without speech or its margins. A longer one ends a segment."""
_LEAST_TURN_SECONDS: Seconds = 1.0
# Without scores by step, each turn must be long enough to be named alone.
_LEAST_BLIND_TURN_SECONDS: Seconds = 2.0


def scored_turns(
    windows: Sequence[ScoredWindow], cascade: Cascade, *, thorough: bool = False
) -> dict[ScoredWindow, list[ScoredWindow | None]]:
    """Each window's turns, with None for one that is not speech. An uncut one is its own turn.

    Only windows with clear change points are cut, until a second language shows. `thorough`
    asks less of them, and cuts at the breaks if the system has no scores by step.
    """
    parameters = cascade.parameters
    threshold = parameters.change_threshold if thorough else parameters.sample_change_threshold
    # Two windows that are named differently may still cluster, if each holds both languages.
    named = {Posterior.of(w.log_likelihoods, cascade.candidates).answer().language for w in windows}
    is_mixed = len(named - {None}) > 1 or len(cascade.clusters(windows)) > 1
    if is_mixed or (thorough and not windows[1:]):
        threshold = -np.inf
    cuttable = [w for w in windows if thorough or (w.evidence and w.evidence.by_step is not None)]
    turns: dict[ScoredWindow, list[ScoredWindow | None]] = {w: [w] for w in windows}
    parts = _scored_parts(cuttable, cascade, threshold)
    if not parts and windows[1:] and threshold > parameters.change_threshold:
        parts = _scored_parts(cuttable, cascade, parameters.change_threshold)
    turns |= parts
    uncut = [window for window in cuttable if turns[window] == [window]]
    # An uncut window in two languages resembles both, and would hide that the others' turns differ.
    for some in (turns, parts) if uncut and parts else ():
        if len(cascade.languages([*filter(None, chain(*some.values()))])) > 1:
            return turns | _scored_parts(uncut, cascade, -np.inf)
    return turns


def _scored_parts(
    windows: Sequence[ScoredWindow], cascade: Cascade, threshold: float
) -> dict[ScoredWindow, list[ScoredWindow | None]]:
    cuts = {window: parts for window in windows if (parts := cut(window, cascade, threshold))}
    scored = {turn.speech: turn for turn in cascade.score([*chain(*cuts.values())])}

    def in_context(window: ScoredWindow, part: Window) -> ScoredWindow | None:
        if not (turn := scored.get(part)) or not turn.evidence or not window.evidence:
            return None
        own, parameters = turn.evidence.scores, cascade.parameters
        scores = own + parameters.contrast_weight * cuts[window][part]
        if window.evidence.by_step is not None:
            scores += parameters.window_weight * (window.evidence.scores - own)
        calibrated = cascade.stages[0].calibrator(replace(turn.evidence, scores=scores))
        return replace(turn, log_likelihoods=calibrated)

    return {window: [in_context(window, part) for part in cuts[window]] for window in cuts}


def cut(scored: ScoredWindow, cascade: Cascade, threshold: float) -> dict[Window, Floats]:
    """Its parts, if it has several, and how the scores of each differ from the window's mean.

    That contrast is free of the speaker's accent and the microphone, where those stay the same.
    """
    if not isinstance(window := scored.speech, Window) or scored.seconds < 2 * _LEAST_TURN_SECONDS:
        return {}
    parameters, frames = cascade.parameters, len(window.frame_times)
    breaks = parameters.pause_weight * np.sqrt(pauses(window))
    breaks += parameters.speaker_change_weight * speaker_changes(window)
    # Each step's edge moves to the clearest break near it.
    edges = np.arange(STEP_FRAMES, frames - STEP_FRAMES // 2, STEP_FRAMES)
    nearby = edges[:, None] + np.arange(STEP_FRAMES) - STEP_FRAMES // 2
    places, costs = nearby[:, 0] + breaks[nearby].argmax(axis=1), 1 - np.tanh(breaks[nearby].max(1))

    if not scored.evidence or (by_step := scored.evidence.by_step) is None:
        cuts, _ = _partition(np.zeros((len(edges) + 1, 1)), costs - 1, _LEAST_BLIND_TURN_SECONDS)
        return dict.fromkeys(window.split(places[cuts]), np.zeros_like(scored.log_likelihoods[1:]))
    contrasts = (by_step - by_step.mean(axis=0))[np.arange(frames) * len(by_step) // frames]
    log_priors = cascade.candidates.log_priors
    weights = np.exp(log_priors)
    steps = np.add.reduceat(contrasts, [0, *edges])
    steps = (steps - np.einsum("sc,c->s", steps, weights)[:, None]) * np.sqrt(weights)
    # In units of the noise from step to step, so that the penalties suit any system's scale.
    steps /= np.sqrt(np.square(np.diff(steps, axis=0)).sum(axis=1).mean() / 2) or 1
    cuts, gain = _partition(steps, parameters.change_penalty * costs)
    # Cutting costs time, and a window in two languages seldom gives one of them a clear lead.
    runner_up, best = np.sort(scored.log_likelihoods[:-1] + log_priors)[-2:]
    if gain < threshold + parameters.lead_weight * (best - runner_up):
        return {}
    places = places[cuts]
    # A cut beside a long pause belongs in it, or the sliver between them would be a segment.
    for gap in 1 + np.flatnonzero(np.diff(window.frame_times) > LONG_PAUSE):
        places[np.abs(places - gap) <= 2 * STEP_FRAMES] = gap
    places = np.unique(places)
    means = (part.mean(axis=0) for part in np.split(contrasts, places))
    return dict(zip(window.split(places), means, strict=False))


def _partition(
    steps: Floats, penalties: Floats, least: Seconds = _LEAST_TURN_SECONDS
) -> tuple[list[int], float]:
    """After which steps to cut, and the gain: the squared error that the parts' means explain,
    less the penalties of the cuts. It is optimal partitioning, by dynamic programming.
    """
    sums = np.pad(steps.cumsum(axis=0), ((1, 0), (0, 0)))
    products = np.einsum("ac,bc->ab", sums, sums)
    norms, edges = products.diagonal(), np.arange(len(sums))
    lengths = edges - edges[:, None]
    gains = (norms + norms[:, None] - 2 * products) / lengths.clip(1)
    gains -= np.pad(penalties, 1)[:, None]
    gains[lengths < least / FRAME_SECONDS / STEP_FRAMES] = -np.inf
    totals, starts = np.zeros(len(sums)), [0]
    for stop in edges[1:]:
        options = totals[:stop] + gains[:stop, stop]
        starts.append(int(options.argmax()))
        totals[stop] = options[starts[-1]]
    cuts = [len(steps)]
    while start := starts[cuts[0]]:
        cuts.insert(0, start)
    return [cut - 1 for cut in cuts[:-1]], float(totals[-1])
