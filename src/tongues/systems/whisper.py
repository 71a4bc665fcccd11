"""The default system: LDA on Whisper's pooled states, combined with Whisper's own scores."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from msgspec import Meta

from tongues.backends.combination import Combiner, CombinerInputs
from tongues.backends.discriminant import Decomposition, Discriminant, in_blocks
from tongues.frontends.features import Features
from tongues.frontends.whisper.checkpoints import checkpoint_named
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.numerics import log_normalised
from tongues.systems.background import Background
from tongues.systems.base import Evidence, System
from tongues.systems.examples import Examples, out_of_fold
from tongues.systems.speech_probe import SpeechProbe
from tongues.units import Flags, Floats, Samples, Seconds, duration

# A window's weight in the fit grows with its length up to here.
_FULL_WEIGHT_SECONDS: Seconds = 6.0
# Softened, Whisper's posteriors also show which languages it confuses a class with.
_TEMPERATURE = 1.5
# The combiner's defaults count for so many held-out examples.
_COMBINER_PRIOR_EXAMPLES = 3.0


@dataclass(frozen=True)
class WhisperOptions:
    front_end: WhisperFrontEnd = field(default_factory=WhisperFrontEnd)
    components: Annotated[int, Meta(ge=1)] | None = None
    """How many principal components are kept. By default, all."""
    shrinkage: Annotated[float, Meta(ge=0, le=1)] = 0.8
    spare_dimensions: Annotated[int, Meta(ge=0)] = 0
    """Kept beyond those that the classes need, for classes added later."""
    background: bool = True
    """Whether `train` gives it the built-in languages as its background."""


@dataclass(frozen=True, eq=False)
class WhisperSystem(System):
    name = "whisper"
    Options = WhisperOptions
    learns_speakers = False
    can_extend = True

    front_end: WhisperFrontEnd
    languages: tuple[str | None, ...]
    """Each class's language code."""
    discriminant: Discriminant
    mean_posteriors: Floats
    """`(classes, Whisper's languages)`: Whisper's mean posteriors for each class's speech."""
    whisper_biases: Floats
    """Added to Whisper's log-posteriors, to offset its bias towards large languages."""
    combiner: Combiner
    probe: SpeechProbe
    lda_biases: Floats | None = None
    """Added to the LDA's scores, to make up for classes with too few training speakers."""
    matched_offsets: Floats | None = None
    """From the LDA's means to those of the one corpus that has nearly all the languages."""
    step_weights: Floats | None = None
    """`(classes, features)`: an LDA of the encoder's states within windows of two languages."""
    background: Background | None = None

    def judge(self, features: Features, seconds: Seconds) -> Evidence:
        return self.evidence(self.combiner_inputs(features), features, seconds)

    def score(self, speech: Samples, steps: int = 0) -> Evidence:
        features = self.front_end.extract(speech, steps)
        evidence = self.judge(features, duration(speech))
        if not steps:
            return evidence
        # The encoder's states stay partly local, so their means over a step show a change of
        # language, though they are too coloured by the rest of the window to name it.
        states = layer_means(features["encoder_steps"])
        return replace(evidence, by_step=np.einsum("sf,cf->sc", states, self._step_weights))

    def combiner_inputs(self, features: Features) -> CombinerInputs:
        point = self.discriminant.project(pooled_states(features))
        posteriors = np.exp(log_normalised(features["logits"].astype(np.float64)))
        lda_biases = 0 if self.lda_biases is None else self.lda_biases
        lda = self.discriminant.dot_scores(point) + lda_biases
        return CombinerInputs(
            lda=lda,
            matched_lda=self._matched.dot_scores(point) + lda_biases if self._matched else lda,
            whisper=np.log(np.einsum("ct,t->c", self._tokens, posteriors) + 1e-30),
            whisper_biases=self.whisper_biases,
            in_whisper=self._tokens.sum(axis=1) > 0,
            has_clips=self.discriminant.counts > 0,
        )

    def evidence(self, inputs: CombinerInputs, features: Features, seconds: Seconds) -> Evidence:
        scores = self.combiner(inputs)
        best = scores.argmax()
        # The Bhattacharyya coefficient of Whisper's posteriors and the best class's usual ones,
        # which is low for speech in another language.
        overlap = np.sqrt(self.mean_posteriors[best] * _posteriors(features)).sum()
        background = -float(np.log((overlap if inputs.has_clips[best] else 1) + 1e-6))
        is_speech = self.probe.is_speech(features)
        if self.background:
            own = Evidence(scores, seconds, background, is_speech=is_speech)
            return self.background.applied(own, pooled_states(features))
        return Evidence(scores, seconds, background, is_speech=is_speech, cues=inputs.cues())

    @classmethod
    def fit(
        cls, examples: Examples, options: WhisperOptions, spanned: Iterable[Floats] = ()
    ) -> Self:
        count = len(examples.classes)
        states = (pooled_states(example.features) for example in examples)
        decomposition = Decomposition.of(states, examples.labels, count, fitting_weights(examples))
        return cls(
            options.front_end,
            tuple(one.language for one in examples.classes),
            decomposition.discriminant(
                options.components, options.shrinkage, options.spare_dimensions, spanned
            ),
            mean_posteriors=_normalised_rows(_posterior_sums(examples)),
            whisper_biases=np.zeros(count),
            combiner=Combiner(),
            probe=SpeechProbe.shipped(options.front_end.network.name),
        )

    @classmethod
    def cross_fit(
        cls, examples: Examples, options: WhisperOptions, background: Background | None = None
    ) -> tuple[Self, list[Evidence]]:
        """Also fits the combiner, where there are unseen speakers to fit it on."""

        def fitted(chosen: Examples) -> Any:
            extended = background and extended_background(background, chosen)
            return replace(cls.fit(chosen, options), background=extended)

        def predict(train: Flags, test: Flags) -> list[tuple[WhisperSystem, CombinerInputs]]:
            system = fitted(examples.where(train))
            return [(system, system.combiner_inputs(e.features)) for e in examples.where(test)]

        held_out = out_of_fold(examples.folds, predict)
        combiner = Combiner()
        if examples.unseen_speakers.all():
            stacked = CombinerInputs.stacked([inputs for _, inputs in held_out])
            l2 = _COMBINER_PRIOR_EXAMPLES / len(examples)
            combiner = Combiner.fit(stacked, examples.labels, examples.balancing_weights(), l2=l2)
        evidence = [
            replace(system, combiner=combiner).evidence(inputs, example.features, example.seconds)
            for (system, inputs), example in zip(held_out, examples, strict=True)
        ]
        return replace(fitted(examples), combiner=combiner), evidence

    def extended(self, examples: Examples) -> Self:
        added = len(examples.classes) - len(self.languages)
        states = in_blocks(pooled_states(example.features) for example in examples)
        points = np.vstack([self.discriminant.project(block) for block in states])
        earlier = np.pad(
            self.mean_posteriors * self.discriminant.counts[:, None], ((0, added), (0, 0))
        )
        return replace(
            self,
            languages=tuple(one.language for one in examples.classes),
            discriminant=self.discriminant.including(
                points, examples.labels, len(examples.classes), fitting_weights(examples)
            ),
            mean_posteriors=_normalised_rows(earlier + _posterior_sums(examples)),
            whisper_biases=np.pad(self.whisper_biases, (0, added)),
            lda_biases=None if self.lda_biases is None else np.pad(self.lda_biases, (0, added)),
            background=self.background and extended_background(self.background, examples),
        )

    @cached_property
    def _matched(self) -> Discriminant | None:
        if self.matched_offsets is None:
            return None
        means = self.discriminant.means.copy()
        means[: len(self.matched_offsets)] += self.matched_offsets
        return replace(self.discriminant, means=means)

    @cached_property
    def _step_weights(self) -> Floats:
        """A class without weights of its own takes the encoder's two thirds of the LDA's."""
        _, *of_encoder = np.split(self.discriminant.dot_score_weights, 3, axis=1)
        weights = np.hstack(of_encoder)
        if self.step_weights is not None:
            weights[: len(self.step_weights)] = self.step_weights
        return weights

    @cached_property
    def _tokens(self) -> Floats:
        """`(classes, Whisper's languages)`: 1 where the token stands for the class's language."""
        spoken = checkpoint_named(self.front_end.checkpoint).spoken_languages
        return np.array([[float(one == code) for code in spoken] for one in self.languages])


def extended_background(background: Background, examples: Examples) -> Background:
    states = (pooled_states(example.features) for example in examples)
    return background.extended(
        states, examples.labels, len(examples.classes), fitting_weights(examples)
    )


def pooled_states(features: Features) -> Floats:
    return np.concatenate([features["decoder"], layer_means(features["encoder"])])


def layer_means(layers: Floats) -> Floats:
    """Of the encoder's top quarter, and of the third below it, side by side."""
    _, middle, top = np.split(layers, [len(layers) * 5 // 12, len(layers) * 3 // 4])
    return np.concatenate([top.mean(axis=0), middle.mean(axis=0)], axis=-1)


def fitting_weights(examples: Examples) -> Floats:
    return (examples.seconds / _FULL_WEIGHT_SECONDS).clip(max=1)


def _posteriors(features: Features) -> Floats:
    return np.asarray(np.exp(log_normalised(features["logits"] / _TEMPERATURE)))


def _posterior_sums(examples: Examples) -> Floats:
    sums = np.zeros((len(examples.classes), len(next(iter(examples)).features["logits"])))
    for label, weight, example in zip(
        examples.labels, fitting_weights(examples), examples, strict=True
    ):
        sums[label] += weight * _posteriors(example.features)
    return sums


def _normalised_rows(sums: Floats) -> Floats:
    return np.asarray(sums / sums.sum(axis=1, keepdims=True).clip(1e-30), np.float32)
