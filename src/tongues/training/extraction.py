"""From takes to examples, whose features wait on disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from tongues.errors import CorpusError, OutputError
from tongues.execution.cache import FeatureCache
from tongues.execution.cores import map_on_cores
from tongues.frontends.base import Excerpt, FrontEnd
from tongues.frontends.cached import cached_excerpts, pack, unpack
from tongues.progress import tracked
from tongues.systems.examples import Examples
from tongues.training.material import Material
from tongues.units import Integers


@contextmanager
def extracted(material: Material, front_end: FrontEnd) -> Iterator[tuple[Examples, Integers]]:
    """The examples, and for each the number of the take that it came from.

    The run has its own copy of the features, which the cache's cap cannot take away.
    """
    front_end.prepare()
    extract = partial(cached_excerpts, front_end=front_end, cache=FeatureCache())
    results = tracked(
        map_on_cores(extract, material.takes), "Extracting features", len(material.takes)
    )
    with tempfile.TemporaryFile() as spool:
        offsets, owners, seconds = [0], [], []
        for number, excerpts in enumerate(results):
            for excerpt in excerpts:
                try:
                    offsets.append(offsets[-1] + spool.write(pack([excerpt])))
                except OSError as error:
                    raise OutputError(
                        f"{tempfile.gettempdir()}: cannot write there: {error.strerror}"
                    ) from error
                owners.append(number)
                seconds.append(excerpt.seconds)

        def load(number: int) -> Excerpt:
            spool.seek(offsets[number])
            return unpack(spool.read(offsets[number + 1] - offsets[number]))[0]

        takes = np.array(owners, int)
        examples = Examples(
            material.classes,
            load,
            numbers=np.arange(len(takes)),
            labels=material.labels[takes],
            folds=material.folds[takes],
            seconds=np.array(seconds),
            unseen_speakers=material.unseen_speakers[takes],
        )
        _check_heard(material, examples)
        yield examples, takes


def _check_heard(material: Material, examples: Examples) -> None:
    if silent := [
        material.classes[label].label
        for label in np.unique(material.labels)
        if len(set(examples.folds[examples.labels == label])) < 2
    ]:
        raise CorpusError(
            f"too little speech was found for {', '.join(silent)}: "
            "each class needs speech in two clips or more, by different speakers if they are given"
        )
