"""How a user's classes stand to the built-in languages."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from tongues.decide.calibration import Calibrator
from tongues.frontends.base import FrontEnd
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.languages.tags import broader_language
from tongues.models.builtin import open_model
from tongues.systems.background import Background, BackgroundWeights
from tongues.systems.examples import Examples
from tongues.systems.whisper import WhisperSystem, extended_background, pooled_states


@dataclass(frozen=True)
class BackgroundParameters:
    """`recipes/trained/background.py` fits them. A model keeps a copy."""

    weights: BackgroundWeights
    scale: float
    threshold: float
    drift: float

    def applied(self, calibrator: Calibrator) -> Calibrator:
        return replace(
            calibrator,
            background_scale=self.scale,
            background_threshold=self.threshold,
            background_drift=self.drift,
        )


PARAMETERS = {
    "base": BackgroundParameters(
        weights=BackgroundWeights(cosines=80, channel=0.3, own_test=0.303),
        scale=10.96,
        threshold=0.216,
        drift=-0.037,
    ),
    "small": BackgroundParameters(
        weights=BackgroundWeights(cosines=160, channel=0.3, own_test=0.266),
        scale=11.15,
        threshold=0.201,
        drift=-0.05,
    ),
}
# A class is a mixture of languages if so much of its own speech is nearer to its rivals.
_MIXTURE_LOSS = 1 / 3
_STRAY_SHARE = 0.01
_LEAST_REPORTED_SHARE = 0.1
_NEIGHBOURS = 3


@dataclass(frozen=True)
class Likeness:
    """Of one class. The fields are those of `ClassResult`."""

    taken_for: dict[str, float]
    takes: tuple[str, ...]
    includes: tuple[str, ...]


@dataclass(frozen=True)
class Comparison:
    background: Background
    """Yet without the classes."""
    parameters: BackgroundParameters
    likenesses: dict[int, Likeness]

    def with_included(self, background: Background) -> Background:
        """Without the classes' own languages among its rivals."""
        own = (language for one in self.likenesses.values() for language in one.includes)
        return replace(background, included=tuple(sorted({*background.included, *own})))


def compare_with_built_in(front_end: FrontEnd, examples: Examples) -> Comparison | None:
    """None unless a built-in stage has that checkpoint, whose other settings matter little."""
    if not isinstance(front_end, WhisperFrontEnd) or front_end.checkpoint not in PARAMETERS:
        return None
    model, parameters = open_model("balanced"), PARAMETERS[front_end.checkpoint]
    (system,) = (
        one
        for one in (stage.system for stage in model.stages)
        if isinstance(one, WhisperSystem) and one.front_end.checkpoint == front_end.checkpoint
    )
    background = Background.of(system.discriminant, model.languages, parameters.weights)
    extended, likenesses = extended_background(background, examples), {}
    for label in np.unique(examples.labels).tolist():
        own, code = examples.of_class(label), examples.classes[label].language
        guesses = Counter(
            model.languages[system.judge(one.features, one.seconds).scores.argmax()] for one in own
        )
        shares = {guess: round(count / len(own), 2) for guess, count in guesses.most_common()}
        includes = _included(code, shares, model.languages)
        includes += _mixed(replace(extended, included=includes), own)
        nearest = extended.nearest_languages(extended.class_directions[label])
        takes = [language for language in nearest if language not in includes]
        taken_for = {k: share for k, share in shares.items() if share >= _LEAST_REPORTED_SHARE}
        likenesses[label] = Likeness(taken_for, tuple(takes[:_NEIGHBOURS]), includes)
    return Comparison(background, parameters, likenesses)


def _included(code: str | None, shares: dict[str, float], built_in: list[str]) -> tuple[str, ...]:
    """A class's own language or, failing that, the one that most of its speech is taken for.

    A class that is named as another language must be a variety of that one.
    """
    if code in built_in:
        return (code,)
    return tuple(
        language
        for language, share in shares.items()
        if share > 0.5
        and (not code or language == broader_language(code) or code == broader_language(language))
    )


def _mixed(background: Background, examples: Examples) -> tuple[str, ...]:
    """The languages of a class such as "foreign", whose mean resembles none of its speech."""
    directions = (background.direction(pooled_states(example.features)) for example in examples)
    lost = Counter(
        background.nearest_languages(direction)[0]
        for direction in directions
        if background.rivals_lead(direction) > 0
    )
    if lost.total() <= _MIXTURE_LOSS * len(examples):
        return ()
    return tuple(
        language
        for language, count in lost.most_common()
        if count > 1 + _STRAY_SHARE * len(examples)
    )
