"""Say which language is spoken in a recording."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tongues.errors import AudioError, CorpusError, ModelError, TonguesError, UsageError

if TYPE_CHECKING:
    from tongues.corpus.augment import augment
    from tongues.corpus.clip import Clip
    from tongues.corpus.reading import read_corpus
    from tongues.decide.results import Identification
    from tongues.evaluation.evaluate import evaluate
    from tongues.evaluation.results import Evaluation
    from tongues.explanation.recording import explain
    from tongues.explanation.sounds import explain_corpus
    from tongues.frontends.transcribers.frontend import add_transcriber
    from tongues.models.builtin import load
    from tongues.models.model import Model
    from tongues.models.shortcuts import identify, identify_all
    from tongues.training.train import train

__version__ = "0.1.0"
__all__ = [
    "AudioError",
    "Clip",
    "CorpusError",
    "Evaluation",
    "Identification",
    "Model",
    "ModelError",
    "TonguesError",
    "UsageError",
    "add_transcriber",
    "augment",
    "evaluate",
    "explain",
    "explain_corpus",
    "identify",
    "identify_all",
    "load",
    "read_corpus",
    "train",
]

# Imported at first use, so that `tongues --help` loads nothing heavy.
_HOMES = {
    "Clip": "corpus.clip",
    "Evaluation": "evaluation.results",
    "Identification": "decide.results",
    "Model": "models.model",
    "add_transcriber": "frontends.transcribers.frontend",
    "augment": "corpus.augment",
    "evaluate": "evaluation.evaluate",
    "explain": "explanation.recording",
    "explain_corpus": "explanation.sounds",
    "identify": "models.shortcuts",
    "identify_all": "models.shortcuts",
    "load": "models.builtin",
    "read_corpus": "corpus.reading",
    "train": "training.train",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tongues' has no attribute {name!r}")
        return getattr(import_module(f"tongues.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
