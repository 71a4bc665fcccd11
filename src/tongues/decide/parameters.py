"""All that is tuned in the decoder. `recipes/builtin/decoding.py` fits it."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

Weight = Annotated[float, Meta(ge=0, le=100)]
Penalty = Annotated[float, Meta(ge=-100, le=100)]
Share = Annotated[float, Meta(ge=0, le=1)]
Probability = Annotated[float, Meta(gt=0, lt=1)]


@dataclass(frozen=True)
class DecoderParameters:
    """A model file stores them. The defaults suit trained models, which have no LDA for turns."""

    change_penalty: Weight = 6.5
    """For a change point within a window, in units of its scores' variance from step to step."""
    change_threshold: Weight = 2.0
    """What a window's change points must gain in all, until a timeline finds a second language."""
    sample_change_threshold: Weight = 4.0
    """Likewise for `identify`, whose time counts for more."""
    lead_weight: Weight = 1.0
    """What they must gain besides, for each nat by which the window's best class leads."""
    pause_weight: Weight = 0.5
    """How far a pause lowers the penalty for a change point."""
    speaker_change_weight: Weight = 2.0
    """How far a change of speaker does."""
    contrast_weight: Weight = 1.0
    """Of how a turn's scores differ from its window's, beside the turn's own log-likelihoods."""
    window_weight: Share = 0.12
    """Of its window's scores in a turn's own: a language that the window rules out is unlikely."""
    cluster_penalty: Penalty = 0.0
    """For a further cluster, as a multiple of the negative log of its prior."""
    cluster_confidence: Share = 0.95
    """A cluster that its turns name more surely is not scored again in long windows."""
    turns_weight: Share = 0.75
    """Of a cluster's turns in the log-likelihoods of the long windows that are joined from them."""
    language_penalty: Penalty = 0.0
    """Likewise for a further language, once the clusters have been scored again."""
    imbalance_penalty: Weight = 1.5
    """Added to that, in nats, for each unit of the log of the ratio of two clusters' lengths."""
    unknown_penalty: Weight = 0.0
    """Also added, for a cluster that seems to be in a language that the model lacks."""
    correlation: Probability = 0.8
    """Of the errors of two windows of one recording, which share a voice and a microphone."""
    stray_prior: Probability = 0.05
    """That a turn is in none of the recording's languages."""
    turn_confidence: Probability = 0.9
    """A turn that is assigned to a language less surely passes to the next stage."""
    stream_confidence: Probability = 0.95
    """What a live decision needs."""
    stream_change_confidence: Probability = 0.8
    """What a change of it needs."""
    stream_pause_confidence: Probability = 0.7
    """What it needs when the speaker has paused, or the deadline has come."""
    stream_watch_seconds: Annotated[float, Meta(ge=1, le=6)] = 2.4
    """After a decision, the first stage watches for a change in windows of so much speech."""
    stream_rescore_below: Probability = 0.15
    """Such a window that supports the live decision less has the speech scored again."""
    stream_change_below: Probability = 0.03
    """One that supports it less than this may change it at once."""
    stream_change_seconds: Weight = 2.5
    """The least speech that otherwise changes it, or decides on another language."""
