"""The published Whisper checkpoints."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tongues.errors import UsageError
from tongues.frontends.networks.network import Network
from tongues.languages.tags import SPOKEN_AS

if TYPE_CHECKING:
    from tongues.frontends.networks.writer import GraphWriter

START_TOKEN = 50258

# Whisper's language tokens follow START_TOKEN in this order. `jv` is its `jw`.
_TOKEN_LANGUAGES = """
    en zh de es ru ko fr ja pt tr pl ca nl ar sv it id hi fi vi he uk el ms cs ro da hu ta no th ur
    hr bg lt la mi ml cy sk te fa lv bn sr az sl kn et mk br eu is hy ne mn bs kk sq sw gl mr pa si
    km sn yo so af oc ka be tg sd gu am yi lo uz fo ht ps tk nn mt sa lb my bo tl mg as tt haw ln
    ha ba jv su yue
"""


@dataclass(frozen=True)
class Checkpoint(Network):
    padding_frames: int
    """How many silent frames must stand for the padding before it answers as it does padded."""
    language_count: int = 99
    is_student: bool = False

    @property
    def name(self) -> str:
        return f"{super().name}-25hz" if self.is_student else super().name

    def needed_rows(self, tensor: str) -> slice:
        """The decoder sees one token, which attends only to itself, and names only languages."""
        if tensor.endswith("embed_tokens.weight"):
            return slice(START_TOKEN, START_TOKEN + 1 + self.language_count)
        return slice(0 if re.search(r"decoder.*self_attn\.[qk]_proj", tensor) else None)

    def write(self, graph: GraphWriter, weights: Path) -> None:
        from tongues.frontends.networks.weights import Weights
        from tongues.frontends.whisper.graph import write_graph
        from tongues.frontends.whisper.student import STUDENTS_FOLDER, StudentWeights

        read = (
            StudentWeights(weights, "model.", STUDENTS_FOLDER / f"{self.name}.safetensors")
            if self.is_student
            else Weights(weights, "model.")
        )
        write_graph(graph, read, self.name, self.needed_rows("decoder.embed_tokens.weight"))

    @property
    def token_languages(self) -> list[str]:
        return _TOKEN_LANGUAGES.split()[: self.language_count]

    @property
    def spoken_languages(self) -> list[str]:
        """Our code for each language token. Nynorsk, for one, is spoken Norwegian."""
        return [SPOKEN_AS.get(code, code) for code in self.token_languages]


CHECKPOINTS = {
    checkpoint.name.removeprefix("whisper-"): checkpoint
    for checkpoint in (
        Checkpoint(
            "openai/whisper-tiny",
            "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
            "fd1d2875d028df679ddeedfabd02caf15ea96e3bed077b8bf6447c9b7efb83f9",
            download_bytes=66_825_896,
            padding_frames=16,
        ),
        Checkpoint(
            "openai/whisper-base",
            "e37978b90ca9030d5170a5c07aadb050351a65bb",
            "258cbb031b11572817720324de2987da25aa79b3a5604f033cf01033584c75af",
            download_bytes=171_794_016,
            padding_frames=16,
        ),
        Checkpoint(
            "openai/whisper-small",
            "973afd24965f72e36ca33b3055d56a652f456b4d",
            "1ee49993f5442dc91e55b086b43a663ac15d1469d3dcdabe48dfea624e25ad0d",
            download_bytes=751_313_032,
            padding_frames=16,
        ),
        Checkpoint(
            "openai/whisper-large-v3-turbo",
            "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
            "79128592c26b8c30e8a01d70304183e8f3d9c245d3cf164970f61a77730dfdcf",
            download_bytes=1_459_081_824,
            padding_frames=192,
            language_count=100,
        ),
    )
}
STUDENTS = {name: replace(CHECKPOINTS[name], is_student=True) for name in ("base", "small")}


def checkpoint_named(name: str) -> Checkpoint:
    if name not in CHECKPOINTS:
        raise UsageError(f"no Whisper checkpoint is named {name!r}: use {', '.join(CHECKPOINTS)}")
    return CHECKPOINTS[name]
