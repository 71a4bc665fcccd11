"""A copy of `balanced` that has not met some training speakers, for tuning the decoder on them."""

import hashlib
from dataclasses import asdict, dataclass, field, replace

from stages import SPARE_DIMENSIONS, fit_system
from steps import fit_step_weights
from training_set import Item, as_training_set, in_widest_corpus, subset

from tongues import Model
from tongues.execution.cache import FeatureCache, cache_key
from tongues.frontends.features import WindowFeatures, pack, unpack
from tongues.frontends.whisper.frontend import WhisperFrontEnd
from tongues.models.builtin import open_model
from tongues.systems.base import Evidence, System
from tongues.systems.whisper import WhisperOptions
from tongues.training.extraction import extracted

FOLD = 0
# More than the shipped back ends have, since these are fitted on fewer cuts.
SHRINKAGE = 0.5
CACHE = FeatureCache()


def is_held_out(item: Item) -> bool:
    return FOLD in (item.fold, item.corpus_fold)


def digest(speech) -> str:
    return hashlib.sha256(speech[::31].tobytes()).hexdigest()


@dataclass(frozen=True)
class CachedFrontEnd(WhisperFrontEnd):
    def extract(self, speech, steps=0):
        def packed():
            return pack([WindowFeatures(WhisperFrontEnd.extract(self, speech, steps), 0)])

        key = cache_key(digest(speech), steps, self.settings())
        return unpack(CACHE.get(key, packed))[0].features


@dataclass(eq=False)
class Metered:
    """A system that remembers its evidence, and counts the work that it was asked for."""

    system: System
    seconds: float = 0.0
    passes: int = 0
    known: dict[tuple[str, int], Evidence] = field(default_factory=dict)

    def score(self, speech, steps=0):
        if (key := (digest(speech), steps)) not in self.known:
            self.known[key] = self.system.score(speech, steps)
        self.seconds += self.known[key].seconds
        self.passes += 1
        return self.known[key]


def with_fresh_meters(model: Model) -> Model:
    stages = (replace(one, system=replace(one.system, seconds=0, passes=0)) for one in model.stages)
    return replace(model, stages=tuple(stages))


def held_out_model(items: list[Item], cuts_each: int, *, with_step_weights: bool) -> Model:
    """Its back ends are refitted on so many cuts of each language in each corpus."""
    model, stages = open_model("balanced"), []
    known = [item for item in items if not is_held_out(item) and item.label in model.languages]
    few = subset(known, cuts_each)
    for stage in model.stages:
        front_end = stage.system.front_end
        with extracted(as_training_set(few, model.classes), front_end) as (examples, cuts):
            options = WhisperOptions(front_end, None, SHRINKAGE, SPARE_DIMENSIONS)
            system = fit_system(examples, options, in_widest_corpus(few)[cuts])
        if with_step_weights and not stages:
            system = replace(system, step_weights=fit_step_weights(system, known, model.classes))
        cached = CachedFrontEnd(**asdict(front_end))
        system = replace(system, front_end=cached, combiner=stage.system.combiner)
        stages.append(replace(stage, system=Metered(system)))
    return replace(model, stages=tuple(stages))
