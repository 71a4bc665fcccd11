"""Pooling evidence, and the one rule for an answer's status and confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tongues.decide.candidates import Candidates, Outcome
from tongues.decide.results import Guess, Identification, Status
from tongues.decide.windows import ScoredWindow
from tongues.numerics import log_normalised, log_sum
from tongues.units import Floats

_RANKING_LENGTH = 5


def pool(windows: Sequence[ScoredWindow], correlation: float) -> Floats:
    """The log-likelihoods of windows in one language. Their errors correlate, so it saturates."""
    seconds = np.array([window.seconds for window in windows])
    counts = seconds / seconds.max()
    weights = counts / (1 + correlation * (counts.sum() - 1))
    return np.asarray(np.einsum("w,wc->c", weights, [w.log_likelihoods for w in windows]))


@dataclass(frozen=True, eq=False)
class Posterior:
    outcomes: Sequence[Outcome]
    probabilities: Floats
    """Of each outcome. All are 0 where the speech favours no class, as an empty transcript."""
    out_of_set: float
    """The probability that the speech is in none of them."""

    @classmethod
    def of(cls, log_likelihoods: Floats, candidates: Candidates) -> Posterior:
        classes, unknown_odds = log_likelihoods[:-1], log_likelihoods[-1]
        if not np.ptp(classes):
            return cls(candidates.outcomes, np.zeros(len(candidates.outcomes)), 0.0)
        in_set = log_normalised(classes + candidates.log_priors)[candidates.members]
        # However small their sum, the outcomes keep their order.
        total = np.exp(max(log_sum(in_set).item() - np.logaddexp(0, unknown_odds), -200))
        shares = np.bincount(candidates.outcome_of_member, np.exp(log_normalised(in_set)))
        return cls(candidates.outcomes, total * shares, float(1 - total))

    @property
    def best(self) -> Outcome | None:
        """The best guess, unless the speech is more likely in no candidate."""
        is_in_set = self.probabilities.sum() > self.out_of_set
        return self.outcomes[int(self.probabilities.argmax())] if is_in_set else None

    @property
    def confidence(self) -> float:
        """The probability that `best` is right, be it a language or none."""
        return float(self.probabilities.max()) if self.best else self.out_of_set

    @property
    def threshold(self) -> float:
        """An answer must be over halfway from a guess to certainty."""
        return (1 + 1 / max(2, len(self.outcomes))) / 2

    @property
    def status(self) -> Status:
        if self.probabilities.max() > self.threshold:
            return "ok"
        return "other-language" if self.out_of_set > 0.5 else "uncertain"

    def answer(self) -> Identification:
        if not self.probabilities.any():
            return Identification(status=self.status)
        order = np.argsort(-self.probabilities, kind="stable")[:_RANKING_LENGTH]
        among_outcomes = (self.probabilities / self.probabilities.sum()).round(4).tolist()
        confidence = round(float(self.probabilities.max()), 4)
        named = self.best if self.status == "ok" else None
        return Identification(
            status=self.status,
            language=named.label if named else None,
            name=named.name if named else None,
            confidence=None if self.status == "other-language" else confidence,
            ranking=tuple(Guess(self.outcomes[n].label, among_outcomes[n]) for n in order),
        )


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """That these windows are in one language."""

    windows: Sequence[ScoredWindow]
    log_likelihoods: Floats
    posterior: Posterior
