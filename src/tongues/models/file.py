"""The model file: safetensors, with a JSON description of the model in its header."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from tongues.decide.calibration import Calibrator, Stage
from tongues.decide.parameters import DecoderParameters
from tongues.errors import ModelError, TonguesError
from tongues.languages.classes import Class
from tongues.models.held_out import HeldOut
from tongues.models.provenance import Provenance
from tongues.systems.base import System
from tongues.systems.fusion import Member
from tongues.systems.table import SYSTEMS
from tongues.systems.vad_screen import VadScreen
from tongues.units import Floats

FORMAT_VERSION = 2
# A dataclass's field names are the file's keys. Format 1 had these for fields since renamed.
_RENAMED_KEYS = {
    "allowances": "lda_biases",
    "corrections": "whisper_biases",
    "join": "combiner",
    "profiles": "mean_posteriors",
    "rarities": "idf",
    "readers": "classifiers",
    "scribes": "tokenizers",
    "whisper_share": "whisper_interpolation",
    "words": "codewords",
}

Parts = tuple[
    tuple[Class, ...],
    tuple[Stage, ...],
    Floats,
    HeldOut | None,
    DecoderParameters,
    Provenance | None,
]


@dataclass(frozen=True)
class _SavedStage:
    system: str
    parameters: Any
    calibrator: Calibrator
    sure_above: float
    screen: VadScreen | None = None


@dataclass(frozen=True)
class _Saved:
    classes: tuple[Class, ...]
    stages: tuple[_SavedStage, ...]
    priors: list[float]
    held_out: HeldOut | None
    decoder: DecoderParameters = field(default_factory=DecoderParameters)
    provenance: Provenance | None = None


def checksum_in(content: bytes) -> str:
    """Of a model file. The bytes themselves vary, with the order of the header's keys."""
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    return str(header["__metadata__"]["sha256"])


def model_bytes(parts: Parts) -> bytes:
    description, arrays = _described(parts)
    text = msgspec.json.encode(description).decode()
    header = {
        "tongues_format": str(FORMAT_VERSION),
        "model": text,
        "sha256": _checksum(text, arrays),
    }
    return safetensors.numpy.save(arrays, header)


def _described(parts: Parts) -> tuple[Any, dict[str, np.ndarray]]:
    """The model as JSON's types, and the arrays whose names stand in it."""
    classes, stages, priors, held_out, decoder, provenance = parts
    arrays: dict[str, np.ndarray] = {}

    def set_aside(part: np.ndarray | Member) -> object:
        if isinstance(part, Member):
            return {"system": part.system.name, "parameters": part.system}
        arrays[name := str(len(arrays))] = np.ascontiguousarray(part)
        return name

    saved = tuple(
        _SavedStage(s.system.name, s.system, s.calibrator, s.sure_above, s.screen) for s in stages
    )
    whole = _Saved(classes, saved, priors.tolist(), held_out, decoder, provenance)
    return msgspec.to_builtins(whole, enc_hook=set_aside), arrays


def is_model_file(path: Path) -> bool:
    try:
        with safe_open(path, "numpy") as file:
            return "tongues_format" in (file.metadata() or {})
    except SafetensorError:
        return False


def read_model_file(path: Path) -> Parts:
    try:
        # safetensors words the system's errors poorly, so let Python meet them first.
        with path.open("rb"), safe_open(path, "numpy") as file:
            header = file.metadata() or {}
            if "tongues_format" not in header:
                raise ModelError("it is not a tongues model")
            if (version := int(header["tongues_format"])) > FORMAT_VERSION:
                raise ModelError(
                    f"it has format {version}, and this tongues reads up to {FORMAT_VERSION}: "
                    "upgrade tongues"
                )
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["sha256"] != _checksum(header["model"], arrays):
            raise ModelError("it is damaged: its checksum does not match")
        description = msgspec.json.decode(header["model"])
        if version == 1:
            description = _migrated(description)
        parts = _parts(msgspec.convert(description, _Saved), arrays, path)
        # msgspec skips a key that no field takes, and the field that it was meant for would
        # silently get its default.
        if unread := next(_missing_keys(description, _described(parts)[0]), None):
            raise ModelError(f"its parameter {unread!r} is unknown here: upgrade tongues")
        return parts
    except OSError as error:
        raise ModelError(f"{path}: it cannot be read: {error.strerror or error}") from error
    except TonguesError as error:
        raise ModelError(f"{path}: {error}") from error
    except (SafetensorError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise ModelError(f"{path}: it is damaged, or is not a tongues model ({error})") from error


def _parts(saved: _Saved, arrays: Mapping[str, np.ndarray], path: Path) -> Parts:
    def system(name: str, parameters: Any) -> System:
        if name not in SYSTEMS:
            raise ModelError(f"its system, {name}, is unknown here: upgrade tongues")
        return msgspec.convert(parameters, SYSTEMS[name], dec_hook=put_back)

    def put_back(kind: type, part: Any) -> object:
        return (
            Member(system(part["system"], part["parameters"])) if kind is Member else arrays[part]
        )

    stages = [
        Stage(system(s.system, s.parameters), s.calibrator, s.sure_above, str(path), s.screen)
        for s in saved.stages
    ]
    if not stages or len(saved.priors) != len(saved.classes):
        raise ValueError("its parts do not agree")
    if len(saved.classes) < 2 or not all(1e-100 < prior < 1e100 for prior in saved.priors):
        raise ValueError("it needs two classes or more, with priors above 0")
    priors = np.array(saved.priors)
    return saved.classes, tuple(stages), priors, saved.held_out, saved.decoder, saved.provenance


def _migrated(part: Any) -> Any:
    if isinstance(part, dict):
        # Its Whisper front ends all ran the published networks.
        added = {"frame_rate": 50} if "padding_frames" in part else {}
        return added | {_RENAMED_KEYS.get(key, key): _migrated(v) for key, v in part.items()}
    return list(map(_migrated, part)) if isinstance(part, list) else part


def _missing_keys(stored: Any, read: Any) -> Iterator[str]:
    """The keys of `stored`, at any depth, that `read` lacks at the same place."""
    if isinstance(stored, dict):
        for key, value in stored.items():
            yield from _missing_keys(value, read[key]) if key in read else [key]
    elif isinstance(stored, list):
        for pair in zip(stored, read, strict=True):
            yield from _missing_keys(*pair)


def _checksum(description: str, arrays: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256(description.encode())
    for name, array in sorted(arrays.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode() + array.tobytes())
    return digest.hexdigest()
