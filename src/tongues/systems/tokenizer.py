"""From a window's features to its tokens, whichever transcriber writes them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Annotated, Self

import msgspec
import numpy as np
from msgspec import Meta

from tongues.backends.ngrams import BASE
from tongues.backends.sound_units import SoundUnits
from tongues.errors import CorpusError, UsageError
from tongues.frontends.base import FrontEnd
from tongues.frontends.cepstra import WIDE_CEPSTRA, CepstraFrontEnd
from tongues.frontends.features import Features
from tongues.frontends.joint import JointFrontEnd
from tongues.frontends.transcribers import wav2vec2
from tongues.frontends.transcribers.frontend import RecogniserFrontEnd, transcriber_names
from tongues.frontends.transcribers.text import TextFrontEnd
from tongues.frontends.transcribers.transcript import Transcript
from tongues.systems.examples import Examples
from tongues.units import Integers, Seconds

UNKNOWN = 1
"""The number of a token that training never met. The vocabulary's numbers follow it."""

_UNIT_CEPSTRA = msgspec.convert(
    {**WIDE_CEPSTRA, "shifted_deltas": "", "deltas": 1}, CepstraFrontEnd
)
_UNIT_SECONDS: Seconds = 1200
_LEAST_SECONDS_A_UNIT: Seconds = 0.1


@dataclass(frozen=True)
class UnitOptions:
    count: Annotated[int, Meta(ge=2, le=1024)] = 64
    switch_cost: Annotated[float, Meta(ge=0)] = 4


@dataclass(frozen=True)
class TokenizerOptions:
    transcribers: str | tuple[str, ...] = "wav2vec2-letters"
    units: UnitOptions = field(default_factory=UnitOptions)

    def __post_init__(self) -> None:
        if not self.names or set(self.names) - set(transcriber_names()):
            raise UsageError(
                f"transcribers must be some of {', '.join(transcriber_names())}, "
                f"not {self.transcribers!r}"
            )

    @property
    def names(self) -> list[str]:
        given = self.transcribers
        listed = given.strip("[]").split(",") if isinstance(given, str) else given
        return list(dict.fromkeys(name.strip() for name in listed))

    @property
    def front_end(self) -> JointFrontEnd:
        return JointFrontEnd.of(_unfitted(name).front_end for name in self.names)


@dataclass(frozen=True, eq=False)
class Tokenizer:
    transcriber: str
    vocabulary: tuple[str, ...] = ()
    cepstra: CepstraFrontEnd | None = None
    units: SoundUnits | None = None

    @property
    def front_end(self) -> FrontEnd:
        if self.cepstra:
            return self.cepstra
        if self.transcriber == "text":
            return TextFrontEnd()
        is_spelt = self.transcriber == "wav2vec2-words"
        return RecogniserFrontEnd("wav2vec2-letters" if is_spelt else self.transcriber)

    @property
    def token_count(self) -> int:
        return UNKNOWN + 1 + len(self.vocabulary)

    def transcript(self, features: Features) -> Transcript:
        if self.cepstra and self.units:
            path = self.units.path(features["frames"])
            firsts = np.flatnonzero(np.diff(path, prepend=-1))
            edges = np.append(firsts, len(path)) * self.cepstra.hop_seconds
            names = [f"u{unit + 1:02}" for unit in path[firsts].tolist()]
            return Transcript(names, np.column_stack([edges[:-1], edges[1:]]))
        transcript = Transcript.from_features(features)
        if self.transcriber == "phones":
            return transcript.with_pauses()
        return wav2vec2.words(transcript) if self.transcriber == "wav2vec2-words" else transcript

    def encode(self, tokens: Sequence[str]) -> Integers:
        return np.array([self._numbers.get(token, UNKNOWN) for token in tokens], np.int64)

    def with_vocabulary(self, transcripts: Sequence[Sequence[str]]) -> Self:
        vocabulary = tuple(sorted(set(chain.from_iterable(transcripts))))
        if not 0 < len(vocabulary) < BASE - UNKNOWN - 1:
            cause = "too many different tokens" if vocabulary else "no token in any clip"
            hint = ": the manifest needs a text column" if self.transcriber == "text" else ""
            raise CorpusError(f"the transcriber {self.transcriber} finds {cause}{hint}")
        return replace(self, vocabulary=vocabulary)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {token: number for number, token in enumerate(self.vocabulary, UNKNOWN + 1)}


def transcribed(
    examples: Examples, options: TokenizerOptions
) -> list[tuple[Tokenizer, list[Integers]]]:
    """Each transcriber, and each example's token numbers. No label is used, so folds share them."""
    found = []
    for name in options.names:
        tokenizer = _unfitted(name)
        own = examples.select(options.front_end, tokenizer.front_end)
        if tokenizer.cepstra:
            tokenizer = replace(tokenizer, units=_learned_units(own, options.units))
        transcripts = [tokenizer.transcript(example.features).tokens for example in own]
        tokenizer = tokenizer.with_vocabulary(transcripts)
        found.append((tokenizer, list(map(tokenizer.encode, transcripts))))
    return found


def _unfitted(name: str) -> Tokenizer:
    return Tokenizer(name, cepstra=_UNIT_CEPSTRA if name == "units" else None)


def _learned_units(examples: Examples, options: UnitOptions) -> SoundUnits:
    chosen = examples.uncropped().at_most(_UNIT_SECONDS / len(examples.classes))
    if chosen.seconds.sum() < _LEAST_SECONDS_A_UNIT * options.count:
        raise CorpusError(
            f"there is too little speech for {options.count} units: lower units.count"
        )
    frames = [example.features["frames"] for example in chosen]
    return SoundUnits.fit(lambda: frames, options.count, options.switch_cost)
