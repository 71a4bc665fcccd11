"""The cascade: the first stage scores all speech, and each passes on what stays in doubt."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass
from functools import partial

from tongues.audio.windows import Window
from tongues.decide.calibration import Stage
from tongues.decide.candidates import Candidates
from tongues.decide.languages import choose_languages
from tongues.decide.parameters import DecoderParameters
from tongues.decide.posterior import Hypothesis
from tongues.decide.windows import STEP_FRAMES, ScoredWindow, Speech
from tongues.execution.parallel import AHEAD_PER_THREAD, parallel_map
from tongues.execution.threads import limit_threads

InDoubt = Callable[[Sequence[ScoredWindow]], Collection[ScoredWindow]]


@dataclass(frozen=True)
class Cascade:
    stages: Sequence[Stage]
    candidates: Candidates
    parameters: DecoderParameters
    is_parallel: bool = False
    """Whether windows get a thread each. Otherwise each in turn gets all the threads."""

    def score(
        self, speeches: Iterable[Speech], *, by_step: bool = False
    ) -> Generator[ScoredWindow]:
        """By the first stage, lazily. What turns out not to be speech is left out."""
        return (window for window in self._map(speeches, by_step) if window)

    def refine(
        self, windows: Sequence[ScoredWindow], in_doubt: InDoubt | None = None
    ) -> Sequence[ScoredWindow]:
        """Pass windows on until none is in doubt: by default, while their cluster is."""
        while windows:
            doubted = set((in_doubt or self._of_unsure_clusters)(windows))
            passed = [w for w in windows if w in doubted and self._can_pass(w)]
            if not passed:
                break
            rescored = dict(zip(passed, self._map(passed), strict=True))
            windows = [kept for window in windows if (kept := rescored.get(window, window))]
        return windows

    def languages(self, windows: Sequence[ScoredWindow]) -> list[Hypothesis]:
        tuned = self.parameters
        penalties = tuned.language_penalty, tuned.imbalance_penalty, tuned.unknown_penalty
        return choose_languages(windows, self.candidates, tuned.correlation, *penalties)

    def clusters(self, windows: Sequence[ScoredWindow]) -> list[Hypothesis]:
        """Finer than `languages`: what may be a language, and deserves to be scored apart."""
        correlation, penalty = self.parameters.correlation, self.parameters.cluster_penalty
        return choose_languages(windows, self.candidates, correlation, penalty)

    def _can_pass(self, window: ScoredWindow) -> bool:
        following = self.stages[window.stage + 1 : window.stage + 2]
        return any(stage.calibrator.can_settle(window.log_likelihoods) for stage in following)

    def _of_unsure_clusters(self, windows: Sequence[ScoredWindow]) -> list[ScoredWindow]:
        unsure = []
        for cluster in self.clusters(windows):
            stage = min(window.stage for window in cluster.windows)
            if cluster.posterior.confidence <= self.stages[stage].sure_above:
                unsure += [window for window in cluster.windows if window.stage == stage]
        return unsure

    def _map(
        self, items: Iterable[Speech | ScoredWindow], by_step: bool = False
    ) -> Iterator[ScoredWindow | None]:
        work = partial(self._next_stage, by_step=by_step)
        if not self.is_parallel:
            return map(work, items)
        # A window that is read ahead holds its audio.
        ahead = AHEAD_PER_THREAD if isinstance(items, Sized) else 2
        return parallel_map(work, items, ahead_per_thread=ahead)

    def _next_stage(self, item: Speech | ScoredWindow, by_step: bool) -> ScoredWindow | None:
        speech, number, earlier = (
            (item.speech, item.stage + 1, item.log_likelihoods)
            if isinstance(item, ScoredWindow)
            else (item, 0, None)
        )
        assert speech
        times = speech.frame_times if isinstance(speech, Window) else None
        steps = len(times) // STEP_FRAMES if by_step and times is not None else 0
        # A lone window would get more threads, whose session would hold the weights again.
        with limit_threads(1 if self.is_parallel else None):
            evidence, log_likelihoods = self.stages[number].score(
                speech, len(self.candidates.log_priors), earlier, steps
            )
        if not evidence.is_speech:
            return None
        return ScoredWindow(speech, times, evidence.seconds, number, log_likelihoods, evidence)
