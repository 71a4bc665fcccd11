"""Phone recognition followed by an n-gram model of each class; in parallel, PPRLM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta

from tongues.backends.ngrams import MAX_ORDER, NGrams, ngram_codes
from tongues.frontends.features import Features
from tongues.systems.base import SPEED_PERTURBATION, Evidence
from tongues.systems.examples import Examples, out_of_fold
from tongues.systems.tokenizer import TokenizerOptions, transcribed
from tongues.systems.tokens import TokenSystem
from tongues.units import Flags, Floats, Integers, Seconds

Smoothing = Literal["interpolated", "floor"]

_TRIED: dict[Smoothing, tuple[float, ...]] = {
    "interpolated": (100, 30, 300, 10, 1000, 3000),
    "floor": (-10, -8, -12, -7, -6, -5, -4, -14, -17, -20),
}
_STEP_SECONDS: Seconds = 0.02


@dataclass(frozen=True)
class PrlmOptions(TokenizerOptions):
    order: Annotated[int, Meta(ge=1, le=MAX_ORDER)] = 3
    smoothing: Smoothing = "interpolated"
    floor: Annotated[float, Meta(lt=0)] | None = None
    """The natural log of an unseen n-gram's probability. By default, the best on held-out folds."""
    distinctive: Annotated[int, Meta(ge=1)] | None = None
    """Score only the tokens that are among so many most distinctive of some class."""


@dataclass(frozen=True, eq=False)
class LanguageModels:
    """Of one transcriber."""

    ngrams: NGrams
    smoothing: Smoothing
    strength: float
    """The floor, or the weight of the lower order as a pseudo-count."""
    scored_tokens: Integers | None

    def token_scores(self, grams: Integers) -> Floats:
        """`(tokens, classes)`, relative to the classes' mean."""
        smoothed = self.ngrams.floored if self.smoothing == "floor" else self.ngrams.interpolated
        scores = smoothed(grams, self.strength).astype(np.float64)
        scores -= scores.mean(axis=1, keepdims=True)
        if self.scored_tokens is not None:
            scores *= np.isin(grams[0], self.scored_tokens)[:, None]
        return scores


@dataclass(frozen=True, eq=False)
class PrlmSystem(TokenSystem):
    name = "prlm"
    Options = PrlmOptions
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"transcribers": "phones", "order": 2, "smoothing": "floor"},
        "default": {"small_corpus_noise": SPEED_PERTURBATION},
    }

    models: tuple[LanguageModels, ...]

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        transcripts = list(self.transcripts(features).values())
        by_token = [
            models.token_scores(ngram_codes([tokenizer.encode(transcript.tokens)])[0])
            for tokenizer, models, transcript in zip(
                self.tokenizers, self.models, transcripts, strict=True
            )
        ]

        def along_time() -> Floats:
            steps = np.zeros((int(seconds / _STEP_SECONDS) + 1, by_token[0].shape[1]))
            for transcript, scores in zip(transcripts, by_token, strict=True):
                spans = (transcript.times / _STEP_SECONDS).astype(int).tolist()
                for (first, stop), score in zip(spans, scores, strict=True):
                    steps[first : max(stop, first + 1)] += score / max(1, stop - first)
            return steps

        total = np.sum([scores.sum(axis=0) for scores in by_token], axis=0)
        return replace(_evidence(total, seconds), along_time=along_time)

    @classmethod
    def cross_fit(cls, examples: Examples, options: PrlmOptions) -> tuple[Self, list[Evidence]]:
        """Also tunes the smoothing, on the held-out speakers."""
        tokenizers, sequences = zip(*transcribed(examples, options), strict=True)
        models, totals = zip(*(_tuned(own, examples, options) for own in sequences), strict=True)
        evidence = map(_evidence, np.sum(totals, axis=0), examples.seconds.tolist(), strict=True)
        return cls(tokenizers, models), list(evidence)


def _evidence(total: Floats, seconds: Seconds) -> Evidence:
    return Evidence(total / seconds, seconds, background=-float(total.max()) / seconds)


def _tuned(
    sequences: Sequence[Integers], examples: Examples, options: PrlmOptions
) -> tuple[LanguageModels, Floats]:
    """The models, and each example's held-out sum of token scores."""
    is_fixed = options.smoothing == "floor" and options.floor is not None
    tried = [float(options.floor or 0)] if is_fixed else _TRIED[options.smoothing]
    classes = len(examples.classes)

    def fitted(train: Flags) -> LanguageModels:
        train = train & ~examples.is_crop
        own = list(compress(sequences, train))
        ngrams = NGrams.fit(own, examples.labels[train], classes, options.order)
        scored = ngrams.distinctive(options.distinctive) if options.distinctive else None
        return LanguageModels(ngrams, options.smoothing, tried[0], scored)

    def predict(train: Flags, test: Flags) -> Floats:
        models, totals = fitted(train), np.zeros((test.sum(), len(tried), classes))
        grams, owners = ngram_codes(list(compress(sequences, test)))
        not_empty, firsts = np.unique(owners, return_index=True)
        for column, strength in enumerate(tried if len(owners) else ()):
            scores = replace(models, strength=strength).token_scores(grams)
            totals[not_empty, column] = np.add.reduceat(scores, firsts)
        return totals

    totals = np.array(out_of_fold(examples.folds, predict))
    best = examples.most_accurate(totals)
    return replace(fitted(np.ones(len(examples), bool)), strength=tried[best]), totals[:, best]
