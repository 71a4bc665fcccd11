"""A fitted model of whether a window's best class is right."""

from dataclasses import dataclass

import numpy as np

from tongues.numerics import log_normalised, log_odds
from tongues.systems.base import Evidence
from tongues.units import Floats

# The best class stays the best, by so many nats, however much it is doubted.
_LEAST_LEAD = 0.01


@dataclass(frozen=True)
class ConfidenceModel:
    """The weights of two logistic regressions on `answer_cues`."""

    other_class: tuple[float, ...]
    """For the log-odds that the speech is in another class, rather than the best."""
    unknown_language: tuple[float, ...]
    """For the log-odds that it is in no class."""
    log_priors: tuple[float, ...] = ()
    """Against flat ones. The best class is chosen under them, as the user's answer will be."""

    def __call__(
        self, log_likelihoods: Floats, evidence: Evidence, earlier: Floats | None
    ) -> tuple[Floats, float]:
        """The classes' log-likelihoods, and the log-odds of a language that the model lacks.

        Only the best class moves, so what it loses goes to its closest rivals.
        """
        log_priors = np.zeros(len(log_likelihoods))
        log_priors[: len(self.log_priors)] = self.log_priors
        cues = answer_cues(log_likelihoods, evidence, earlier, log_priors)
        wrong, unknown = np.dot([self.other_class, self.unknown_language], cues)
        joint = log_likelihoods + log_priors
        rivals = np.delete(joint, best := joint.argmax())
        joint[best] = max(np.logaddexp.reduce(rivals) - wrong, rivals.max() + _LEAST_LEAD)
        return log_normalised(joint - log_priors), float(unknown)


def answer_cues(
    log_likelihoods: Floats, evidence: Evidence, earlier: Floats | None, log_priors: Floats
) -> Floats:
    """What betrays an error. `earlier` are the previous stage's log-likelihoods of the classes."""
    if evidence.cues is None:
        raise ValueError("its system gives no cues for its model of confidence")
    best = (log_likelihoods + log_priors).argmax()
    stages = [log_likelihoods] if earlier is None else [log_likelihoods, earlier]
    odds = [log_odds(log_normalised(one + log_priors)[best]) for one in stages]
    return np.array([1, np.log(evidence.seconds), *odds, *evidence.cues[best]])
