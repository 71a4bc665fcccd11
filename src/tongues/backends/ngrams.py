"""N-gram models of each class, over sequences of token numbers.

An n-gram is one integer, whose digits are its tokens. So to count is to sort.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tongues.units import Flags, Floats, Integers

MAX_ORDER = 3
BASE = 2**20
"""Token numbers are below it."""
START = 0
"""The number that stands before a sequence."""


def ngram_codes(sequences: Sequence[Integers]) -> tuple[Integers, Integers]:
    """All tokens' n-grams as `(MAX_ORDER, tokens)`, and the sequence that each token is in."""
    lengths = np.array([len(sequence) for sequence in sequences])
    tokens = np.concatenate(sequences).astype(np.int64)
    places = np.arange(len(tokens)) - (lengths.cumsum() - lengths).repeat(lengths)
    grams = [tokens]
    for back in range(1, MAX_ORDER):
        earlier = np.where(places >= back, np.roll(tokens, back), START)
        grams.append(grams[-1] + earlier * BASE**back)
    return np.array(grams), np.arange(len(sequences)).repeat(lengths)


def find(known: Integers, keys: Integers) -> tuple[Integers, Flags]:
    """Each key's place among the sorted `known`, and whether it is there."""
    places = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return places, known[places] == keys


@dataclass(frozen=True, eq=False)
class Counts:
    """Of the n-grams of one length."""

    grams: Integers
    counts: Floats
    """`(grams, classes)`"""

    @classmethod
    def of(cls, grams: Integers, labels: Integers, classes: int) -> Self:
        known, rows = np.unique(grams, return_inverse=True)
        counts = np.bincount(rows * classes + labels, minlength=len(known) * classes)
        return cls(known, counts.reshape(-1, classes).astype(np.float32))

    def __getitem__(self, grams: Integers) -> Floats:
        rows, found = find(self.grams, grams)
        return np.asarray(self.counts[rows] * found[:, None])

    @cached_property
    def contexts(self) -> Counts:
        """The counts of what comes before the last token, which is the lowest digit."""
        known, firsts = np.unique(self.grams // BASE, return_index=True)
        return Counts(known, np.add.reduceat(self.counts, firsts))

    def distinctiveness(self) -> Floats:
        """`(grams, classes)`: each gram's part of a class's divergence from all classes."""
        shares = (self.counts + 0.5) / (self.counts + 0.5).sum(axis=0)
        return np.asarray(shares * np.log(shares / shares.mean(axis=1, keepdims=True)))


@dataclass(frozen=True, eq=False)
class NGrams:
    tables: tuple[Counts, ...]
    """From unigrams up."""

    @classmethod
    def fit(cls, sequences: Sequence[Integers], labels: Integers, classes: int, order: int) -> Self:
        grams, owners = ngram_codes(sequences)
        return cls(tuple(Counts.of(row, labels[owners], classes) for row in grams[:order]))

    def floored(self, grams: Integers, floor: float) -> Floats:
        """`(tokens, classes)` log relative frequencies, with `floor` for what a class never had."""
        table, longest = self.tables[-1], grams[len(self.tables) - 1]
        counts = table[longest]
        log_frequencies = np.log(counts.clip(1) / table.contexts[longest // BASE].clip(1))
        return np.where(counts > 0, log_frequencies, floor)

    def interpolated(self, grams: Integers, prior_tokens: float) -> Floats:
        """Dirichlet smoothing: each order has the one below as a prior of so many tokens."""
        unigrams = self.tables[0]
        pooled = unigrams[grams[0]].sum(axis=1, keepdims=True) + 1
        probabilities = pooled / (unigrams.contexts.counts.sum() + len(unigrams.grams) + 1)
        for table, own in zip(self.tables, grams, strict=False):
            smoothed = table[own] + prior_tokens * probabilities
            probabilities = smoothed / (table.contexts[own // BASE] + prior_tokens)
        return np.asarray(np.log(probabilities))

    def distinctive(self, count: int) -> Integers:
        """The tokens that are among the `count` most distinctive of some class."""
        unigrams = self.tables[0]
        return np.unique(unigrams.grams[np.argsort(-unigrams.distinctiveness(), axis=0)[:count]])
