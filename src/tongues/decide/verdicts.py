"""Whether speech is in the language of its label."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tongues.decide.identify import Finding, Judge
from tongues.decide.results import Verification
from tongues.numerics import log_sum
from tongues.units import Flags, Floats

# In nats of evidence for the label against all other languages.
MATCH_ABOVE = 2.0
MISMATCH_BELOW = -2.0
# A later stage has the last word on anything less.
_SETTLED_ABOVE = 3.0


class Verifier(Judge):
    """A judge that passes speech on until its label is confirmed, or no stage is left."""

    def __init__(self, judge: Judge, meant: Sequence[int]) -> None:
        """`meant` are the classes that the label stands for."""
        super().__init__(judge.stages, judge.candidates)
        self._is_meant = np.isin(np.arange(len(judge.candidates.log_priors)), meant)

    def verification(self, findings: Sequence[Finding]) -> Verification:
        if not findings:
            return Verification(verdict="no-speech")
        answer = self.answer(findings)
        heard = Verification(
            verdict="uncertain",
            language=answer.language,
            name=answer.name,
            confidence=answer.confidence if answer.language else None,
            speech_seconds=answer.speech_seconds,
        )
        if not self._is_meant.any() or findings[0].is_blank:
            return heard
        evidence, *of_others = (self.evidence(finding.logs) for finding in findings)
        heard = replace(heard, evidence=round(evidence, 2))
        if evidence > MATCH_ABOVE:
            return replace(heard, verdict="match")
        # A recording that has the label's language beside a larger one is not plainly wrong.
        if evidence < MISMATCH_BELOW and max(of_others, default=0) <= MATCH_ABOVE:
            return replace(heard, verdict="mismatch")
        return heard

    def evidence(self, logs: Floats) -> float:
        """The log of the label's likelihood over that of any other language."""
        priors = self.candidates.log_priors

        def mean(chosen: Flags) -> float:
            return (log_sum((logs[:-1] + priors)[chosen]) - log_sum(priors[chosen])).item()

        unknown = log_sum(logs[:-1] + priors).item() + logs[-1]
        others = -np.inf if self._is_meant.all() else mean(~self._is_meant)
        return mean(self._is_meant) - float(np.logaddexp(others, unknown))

    def is_settled(self, finding: Finding, stage: int) -> bool:
        if not self._is_meant.any():
            return super().is_settled(finding, stage)
        is_best = self._is_meant[(finding.logs[:-1] + self.candidates.log_priors).argmax()]
        return bool(is_best) and self.evidence(finding.logs) > _SETTLED_ABOVE
