"""Say which language is spoken in a recording."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tongues.errors import AudioError, CorpusError, ModelError, TonguesError, UsageError

if TYPE_CHECKING:
    from tongues.batch.archive import identify_archive, timeline_archive
    from tongues.batch.verify import verify
    from tongues.corpus.augment import augment
    from tongues.corpus.clip import Clip
    from tongues.corpus.reading import read_corpus
    from tongues.decide.results import Identification, Segment, Timeline, Update, Verification
    from tongues.decide.stream import Stream
    from tongues.evaluation.evaluate import evaluate
    from tongues.evaluation.results import Evaluation
    from tongues.explanation.recording import explain
    from tongues.explanation.sounds import explain_corpus
    from tongues.exports.saving import save_timeline
    from tongues.exports.splitting import split_audio
    from tongues.frontends.transcribers.frontend import add_transcriber
    from tongues.models.builtin import load
    from tongues.models.model import Model
    from tongues.models.shortcuts import identify, identify_all, timeline
    from tongues.training.train import train

__version__ = "0.2.0"
__all__ = [
    "AudioError",
    "Clip",
    "CorpusError",
    "Evaluation",
    "Identification",
    "Model",
    "ModelError",
    "Segment",
    "Stream",
    "Timeline",
    "TonguesError",
    "Update",
    "UsageError",
    "Verification",
    "add_transcriber",
    "augment",
    "evaluate",
    "explain",
    "explain_corpus",
    "identify",
    "identify_all",
    "identify_archive",
    "load",
    "read_corpus",
    "save_timeline",
    "split_audio",
    "timeline",
    "timeline_archive",
    "train",
    "verify",
]

# Imported at first use, so that `tongues --help` loads nothing heavy.
_HOMES = {
    "Clip": "corpus.clip",
    "Evaluation": "evaluation.results",
    "Identification": "decide.results",
    "Model": "models.model",
    "Segment": "decide.results",
    "Stream": "decide.stream",
    "Timeline": "decide.results",
    "Update": "decide.results",
    "Verification": "decide.results",
    "add_transcriber": "frontends.transcribers.frontend",
    "augment": "corpus.augment",
    "evaluate": "evaluation.evaluate",
    "explain": "explanation.recording",
    "explain_corpus": "explanation.sounds",
    "identify": "models.shortcuts",
    "identify_all": "models.shortcuts",
    "identify_archive": "batch.archive",
    "load": "models.builtin",
    "read_corpus": "corpus.reading",
    "save_timeline": "exports.saving",
    "split_audio": "exports.splitting",
    "timeline": "models.shortcuts",
    "timeline_archive": "batch.archive",
    "train": "training.train",
    "verify": "batch.verify",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tongues' has no attribute {name!r}")
        return getattr(import_module(f"tongues.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
