"""Combining the LDA's scores with Whisper's own."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields
from typing import Self

import numpy as np

from tongues.backends.log_loss import minimise_log_loss
from tongues.numerics import log_normalised, log_odds, log_sum
from tongues.units import Flags, Floats, Integers

_NEVER = -1e3
# Floored, so that Whisper cannot overrule the LDA when it is sure and wrong.
_WHISPER_FLOOR = -30.0


@dataclass(frozen=True, eq=False)
class CombinerInputs:
    """Arrays of `(..., classes)`."""

    lda: Floats
    matched_lda: Floats
    """With means from one corpus, so that no class wins by having more microphones."""
    whisper: Floats
    """Whisper's log-posteriors."""
    whisper_biases: Floats
    in_whisper: Flags
    """Whether Whisper has a token for the class's language."""
    has_clips: Flags
    """Whether the LDA was trained on the class."""

    @classmethod
    def stacked(cls, inputs: Sequence[Self]) -> Self:
        return cls(*(np.array([getattr(one, part.name) for one in inputs]) for part in fields(cls)))

    def cues(self) -> Floats:
        """`(classes, cues)`: what each view alone makes of each class, and if Whisper lacks it."""
        lda = log_normalised(np.where(self.has_clips, self.lda, _NEVER))
        columns = (
            log_odds(self.whisper) * self.in_whisper,
            log_odds(self.whisper).clip(max=0) * self.in_whisper,
            np.full(len(lda), log_odds(self.whisper.max(keepdims=True))),
            ~self.in_whisper,
            log_odds(lda) * self.has_clips,
        )
        return np.stack(columns, axis=1, dtype=np.float32)


@dataclass(frozen=True)
class Combiner:
    """The LDA alone gives the posterior of a language that Whisper lacks. The rest is divided by a
    log-linear mix of both. One weight for all classes would suit web speech or new languages only.

    The defaults were fitted with whole corpora held out, so they trust no voice or microphone.
    """

    scale: float = 0.8
    discriminant_weight: float = 0.5
    whisper_weight: float = 0.6
    new_language_offset: float = 0.3
    whisper_interpolation: float = 0.0
    """The weight of Whisper's own posteriors in the result, which caps confidence against them."""

    def __call__(self, inputs: CombinerInputs) -> Floats:
        both = inputs.in_whisper & inputs.has_clips

        def among_both(scores: Floats) -> Floats:
            return np.where(both, scores, _NEVER)

        lda = log_normalised(np.where(inputs.has_clips, self.scale * inputs.lda, _NEVER))
        whisper = np.maximum(inputs.whisper, _WHISPER_FLOOR)
        unbiased = whisper + inputs.whisper_biases
        matched = self.discriminant_weight * self.scale * inputs.matched_lda
        mixed = log_normalised(among_both(matched + self.whisper_weight * unbiased))
        if weight := self.whisper_interpolation:
            alone = log_normalised(among_both(unbiased))
            mixed = np.logaddexp(mixed + np.log1p(-weight), alone + np.log(weight))
        mass = log_sum(among_both(lda))
        # A language with no clips keeps Whisper's odds against those that have some.
        known = np.where(both, mass + mixed, mass + whisper - log_sum(among_both(whisper)))
        return np.where(inputs.in_whisper, known, lda + self.new_language_offset)

    @classmethod
    def fit(
        cls,
        inputs: CombinerInputs,
        labels: Integers,
        weights: Floats,
        *,
        l2: float,
        log_priors: Floats | float = 0.0,
    ) -> Combiner:
        """On held-out inputs. The penalty `l2` keeps it near the defaults where they are few."""

        def combiner(parameters: Floats) -> Combiner:
            *positive, offset = parameters.tolist()
            return Combiner(*[*np.exp(positive).tolist(), offset])

        *positive, offset, _ = astuple(cls())
        start = [*np.log(positive), offset]
        best = minimise_log_loss(
            lambda p: combiner(p)(inputs) + log_priors, start, labels, weights, l2=l2
        )
        return combiner(best)
