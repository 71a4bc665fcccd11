"""Opening every file of a corpus before the long work begins."""

from collections.abc import Sequence

import msgspec

from tongues.corpus.clip import Clip, Extent
from tongues.errors import AudioError, CorpusError
from tongues.execution.cache import FeatureCache, cache_key
from tongues.execution.cores import gathered


def survey(clips: Sequence[Clip]) -> dict[Clip, Extent]:
    """Each clip's extent, or one error that lists all missing and unreadable files."""
    cache = FeatureCache()

    def look(clip: Clip) -> Extent | AudioError:
        try:
            stored = cache.get(
                cache_key("extent", clip.fingerprint), lambda: msgspec.json.encode(clip.measure())
            )
        except AudioError as error:
            return error
        return msgspec.json.decode(stored, type=Extent)

    found = gathered(look, clips, "Checking files")
    if problems := dict.fromkeys(str(one) for one in found if isinstance(one, AudioError)):
        raise CorpusError.listing("some files cannot be read", list(problems))
    return {clip: one for clip, one in zip(clips, found, strict=True) if isinstance(one, Extent)}
