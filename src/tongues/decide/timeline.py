"""Which language when: decode all the speech in order, and join its turns into segments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from tongues.audio.outline import Outline
from tongues.audio.sampling import BLOCK_SECONDS, heard
from tongues.audio.track import Track
from tongues.audio.vad import FRAME_SECONDS
from tongues.audio.windows import Window, dominant_windows
from tongues.decide.cascade import Cascade
from tongues.decide.decoder import Decoder, Turn
from tongues.decide.identify import BATCH_SECONDS
from tongues.decide.results import Segment, Timeline
from tongues.decide.turns import LONG_PAUSE
from tongues.decide.windows import ScoredWindow
from tongues.units import Samples, Seconds


def track_timeline(cascade: Cascade, track: Track, channel: int | None) -> Timeline:
    return timeline_and_turns(cascade, channel_blocks(track, channel))[0]


def channel_blocks(track: Track, channel: int | None) -> Iterator[Samples]:
    return (heard(block, channel) for block in track.blocks(BLOCK_SECONDS))


def timeline_and_turns(
    cascade: Cascade,
    blocks: Iterable[Samples],
    on_progress: Callable[[Seconds], None] = lambda _: None,
) -> tuple[Timeline, list[Turn]]:
    """`on_progress` is often told how much is done, and may raise to stop the work."""
    outline, cascade = Outline(), replace(cascade, is_parallel=True)
    scored_to = decoded_to = 0.0

    def report() -> None:
        # Audio is a third done once read, and two thirds until its batch has had every stage.
        on_progress((outline.seconds + scored_to + decoded_to) / 3)

    def speech() -> Iterator[Window]:
        for number, block in enumerate(outline.following(blocks)):
            report()
            yield from dominant_windows(block, number * BLOCK_SECONDS)

    def reported(window: ScoredWindow) -> ScoredWindow:
        nonlocal scored_to
        assert window.frame_times is not None
        scored_to = window.frame_times[-1].item()
        report()
        return window

    decoder = Decoder(cascade, is_thorough=True)
    with closing(cascade.score(speech(), by_step=True)) as windows:
        while decoder.add(map(reported, windows), BATCH_SECONDS):
            decoded_to = scored_to
            report()
    segments = segments_of(turns := decoder.turns(), outline.seconds)
    timeline = Timeline(
        status="ok" if segments else "no-speech",
        segments=segments,
        seconds=round(outline.seconds, 3),
        peaks=outline.peaks,
    )
    return timeline, turns


def segments_of(turns: Sequence[Turn], seconds: Seconds) -> tuple[Segment, ...]:
    """`seconds` is the recording's length, which its last frame may overrun."""
    segments: list[Segment] = []
    for piece in sorted(
        (piece for turn in turns for piece in _pieces(turn)), key=lambda s: s.start
    ):
        last = segments[-1] if segments else None
        is_close = last and piece.start - last.end <= LONG_PAUSE
        if last and is_close and (last.language, last.status) == (piece.language, piece.status):
            share = (piece.end - piece.start) / (piece.end - last.start)
            mean = last.confidence + share * (piece.confidence - last.confidence)
            segments[-1] = replace(last, end=piece.end, confidence=mean)
        else:
            segments.append(replace(piece, start=max(piece.start, last.end if last else 0)))
    return tuple(
        replace(
            segment,
            start=round(segment.start, 3),
            end=round(min(segment.end, seconds), 3),
            confidence=round(segment.confidence, 4),
        )
        for segment in segments
    )


def _pieces(turn: Turn) -> Iterator[Segment]:
    times, posterior = turn.window.frame_times, turn.posterior
    assert times is not None
    language, name = (best.label, best.name) if (best := posterior.best) else (None, None)
    for run in np.split(times, np.flatnonzero(np.diff(times) > LONG_PAUSE + FRAME_SECONDS) + 1):
        start, end = run[0].item(), run[-1].item() + FRAME_SECONDS
        yield Segment(start, end, language, name, float(posterior.confidence), posterior.status)
