"""One answer for a recording: hear windows until they agree, pass unsure ones on, and abstain."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tongues.decide.calibration import Stage
from tongues.decide.candidates import Candidates
from tongues.decide.pooling import pool, split_by_language
from tongues.decide.results import Guess, Identification, Status
from tongues.systems.base import Evidence, System
from tongues.units import Floats, Seconds

Speech = Callable[[System], Evidence]
"""A window of speech, known by what any system makes of it."""

# How much speech is heard at first, and then in each further round while windows disagree.
_ROUNDS: tuple[Seconds, ...] = (130.0, 170.0, 210.0)
_RANKING_LENGTH = 5


@dataclass(frozen=True, eq=False)
class _Heard:
    speech: Speech
    stage: int
    logs: Floats
    seconds: Seconds


@dataclass(frozen=True, eq=False)
class Finding:
    """The windows of one language, weighed together."""

    windows: list[_Heard]
    logs: Floats
    probabilities: Floats
    """Of each outcome, given that one of them is right."""
    inside: float
    """The probability that one of them is."""

    @property
    def seconds(self) -> Seconds:
        return sum(window.seconds for window in self.windows)

    @property
    def is_blank(self) -> bool:
        """Whether its windows favour no class, so that only the priors would be speaking."""
        return not np.ptp(self.logs[:-1])

    @property
    def status(self) -> Status:
        if self.is_blank:
            return "uncertain"
        # An answer must be over halfway from a guess to certainty.
        chance = 1 / max(2, len(self.probabilities))
        if self.inside * self.probabilities.max() > (1 + chance) / 2:
            return "ok"
        return "other-language" if self.inside < 0.5 else "uncertain"

    @property
    def sureness(self) -> float:
        return max(self.inside * float(self.probabilities.max()), 1 - self.inside)


class Judge:
    def __init__(self, stages: Sequence[Stage], candidates: Candidates) -> None:
        self.stages, self.candidates = stages, candidates

    def findings(self, windows: Iterable[Speech]) -> list[Finding]:
        """The languages heard, the largest first. Only as many windows are taken as are needed."""
        waiting = iter(windows)
        findings: list[Finding] = []
        for wanted in _ROUNDS:
            while (missing := wanted - sum(finding.seconds for finding in findings)) > 0:
                if not (fresh := self._hear(waiting, missing)):
                    return findings
                findings = self._settle([w for found in findings for w in found.windows] + fresh)
            if len(findings) == 1 and findings[0].status != "uncertain":
                break
        return findings

    def answer(self, findings: Sequence[Finding]) -> Identification:
        if not findings:
            return Identification(status="no-speech")
        main, outcomes = findings[0], self.candidates.outcomes
        order = np.argsort(-main.probabilities, kind="stable")[:_RANKING_LENGTH]
        ranking = tuple(
            Guess(outcomes[n].label, round(float(main.probabilities[n]), 4)) for n in order
        )
        total = sum(finding.seconds for finding in findings)
        if main.is_blank:
            return Identification(status="uncertain", speech_seconds=round(total, 2))
        is_ok = main.status == "ok"
        return Identification(
            status=main.status,
            language=ranking[0].language if is_ok else None,
            name=outcomes[order[0]].name if is_ok else None,
            confidence=None if main.status == "other-language" else ranking[0].probability,
            speech_seconds=round(total, 2),
            shares={
                outcomes[finding.probabilities.argmax()].label: round(finding.seconds / total, 3)
                for finding in findings
                if finding.status == "ok"
            },
            ranking=ranking,
        )

    def is_settled(self, finding: Finding, stage: int) -> bool:
        """Whether it need not pass from that stage to the next."""
        return finding.sureness > self.stages[stage].sure_above

    def _hear(self, waiting: Iterator[Speech], seconds: Seconds) -> list[_Heard]:
        heard = []
        for speech in waiting:
            if window := self._through(0, speech, None):
                heard.append(window)
                if (seconds := seconds - window.seconds) <= 0:
                    break
        return heard

    def _through(self, number: int, speech: Speech, earlier: Floats | None) -> _Heard | None:
        evidence, logs = self.stages[number].hear(speech, len(self.candidates.log_priors), earlier)
        return _Heard(speech, number, logs, evidence.seconds) if evidence.is_speech else None

    def _settle(self, windows: list[_Heard]) -> list[Finding]:
        """Pass on the windows of each unsure language, until all are sure or at the last stage."""
        while findings := self._group(windows):
            passed = {window for finding in findings for window in self._unsure(finding)}
            if not passed:
                break
            again = (
                self._through(w.stage + 1, w.speech, w.logs) if w in passed else w for w in windows
            )
            windows = [window for window in again if window]
        return findings

    def _unsure(self, finding: Finding) -> list[_Heard]:
        number = min(window.stage for window in finding.windows)
        if number + 1 == len(self.stages) or self.is_settled(finding, number):
            return []
        return [window for window in finding.windows if window.stage == number]

    def _group(self, windows: list[_Heard]) -> list[Finding]:
        if not windows:
            return []
        logs, seconds = _stacked(windows)
        by_answer: dict[int | None, list[_Heard]] = defaultdict(list)
        for part in split_by_language(logs[:, :-1], seconds, self.candidates.log_priors):
            finding = self._weigh([windows[index] for index in part])
            is_other = finding.status == "other-language"
            by_answer[None if is_other else int(finding.probabilities.argmax())] += finding.windows
        return sorted(map(self._weigh, by_answer.values()), key=lambda finding: -finding.seconds)

    def _weigh(self, windows: list[_Heard]) -> Finding:
        logs = pool(*_stacked(windows))
        return Finding(windows, logs, *self.candidates.weigh(logs))


def _stacked(windows: list[_Heard]) -> tuple[Floats, Floats]:
    return np.array([w.logs for w in windows]), np.array([w.seconds for w in windows])
