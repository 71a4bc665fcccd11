"""A transcript as a text to classify: by its token counts, or by a recurrent network."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from msgspec import Meta

from tongues.backends.classifiers import Classifier, TextKind, text_classifier
from tongues.backends.ngrams import MAX_ORDER
from tongues.backends.recurrent import Recurrent, require_torch
from tongues.backends.token_counts import TokenCounts
from tongues.frontends.features import Features
from tongues.systems.base import SPEED_PERTURBATION, Evidence
from tongues.systems.examples import Examples, out_of_fold
from tongues.systems.tokenizer import UNKNOWN, Tokenizer, TokenizerOptions, transcribed
from tongues.systems.tokens import TokenSystem
from tongues.units import Flags, Floats, Integers, Seconds

# Scores are taken so many sequences at a time, since classifiers are applied to dense rows.
_BLOCK = 128


@dataclass(frozen=True)
class TranscriptOptions(TokenizerOptions):
    classifier: TextKind | Literal["rnn"] = "svm"
    order: Annotated[int, Meta(ge=1, le=MAX_ORDER)] = 3
    """Runs of up to so many tokens are counted."""
    weighting: Literal["tf-idf", "counts"] = "tf-idf"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classifier == "rnn":
            require_torch()


@dataclass(frozen=True, eq=False)
class TextClassifier:
    """Of one transcriber. It has a network, or else counts and their classifier."""

    network: Recurrent | None = None
    counts: TokenCounts | None = None
    classifier: Classifier | None = None

    def scores(self, sequences: Sequence[Integers]) -> Floats:
        """Relative to the classes' mean, and all 0 for an empty sequence."""
        if self.counts and self.classifier:
            points = self.counts(sequences)
            blocks = (points[at : at + _BLOCK].toarray() for at in range(0, len(sequences), _BLOCK))
            scores = np.vstack([self.classifier.scores(block) for block in blocks], dtype=float)
        else:
            assert self.network
            scores = np.array([self.network.scores(sequence) for sequence in sequences])
        has_tokens = np.array([[len(sequence) > 0] for sequence in sequences])
        return np.asarray((scores - scores.mean(axis=1, keepdims=True)) * has_tokens)


@dataclass(frozen=True, eq=False)
class TranscriptSystem(TokenSystem):
    name = "transcript"
    Options = TranscriptOptions
    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "paper": {"transcribers": "phones", "order": 1, "weighting": "counts"},
        "default": {"small_corpus_noise": SPEED_PERTURBATION},
    }

    classifiers: tuple[TextClassifier, ...]

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        parts = zip(
            self.tokenizers, self.classifiers, self.transcripts(features).values(), strict=True
        )
        scores = [
            classifier.scores([tokenizer.encode(one.tokens)])[0]
            for tokenizer, classifier, one in parts
        ]
        # A classifier's scores say nothing of other languages, so there is no background score.
        return Evidence(np.sum(scores, axis=0), seconds)

    @classmethod
    def cross_fit(
        cls, examples: Examples, options: TranscriptOptions
    ) -> tuple[Self, list[Evidence]]:
        tokenizers, sequences = zip(*transcribed(examples, options), strict=True)
        fit = partial(_cross_fitted, examples, options)
        classifiers, scores = zip(*map(fit, tokenizers, sequences, strict=True), strict=True)
        evidence = map(Evidence, np.sum(scores, axis=0), examples.seconds.tolist(), strict=True)
        return cls(tokenizers, classifiers), list(evidence)


def _cross_fitted(
    examples: Examples, options: TranscriptOptions, tokenizer: Tokenizer, sequences: list[Integers]
) -> tuple[TextClassifier, list[Floats]]:
    """The classifier, and each example's held-out scores."""

    def fitted(train: Flags) -> TextClassifier:
        train = train & ~examples.is_crop
        labels = examples.labels[train]
        # An empty transcript stands as one unknown token, so that every class keeps its examples.
        own = [one if len(one) else np.array([UNKNOWN]) for one in compress(sequences, train)]
        if options.classifier == "rnn":
            return TextClassifier(Recurrent.fit(own, labels, tokenizer.token_count))
        counts = TokenCounts.fit(own, options.order, weighted=options.weighting == "tf-idf")
        classifier = text_classifier(options.classifier, counts(own), labels)
        return TextClassifier(None, counts, classifier)

    def predict(train: Flags, test: Flags) -> Floats:
        return fitted(train).scores(list(compress(sequences, test)))

    return fitted(np.ones(len(examples), bool)), out_of_fold(examples.folds, predict)
