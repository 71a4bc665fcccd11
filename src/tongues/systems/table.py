"""Every system, by the name that `--system` and model files use."""

from tongues.errors import UsageError
from tongues.systems.base import System
from tongues.systems.fusion import FusionSystem
from tongues.systems.gmm import GmmSystem
from tongues.systems.pca_lda import PcaLdaSystem
from tongues.systems.prlm import PrlmSystem
from tongues.systems.transcript import TranscriptSystem
from tongues.systems.vq import VqSystem
from tongues.systems.whisper import WhisperSystem

SYSTEMS: dict[str, type[System]] = {
    system.name: system
    for system in (
        WhisperSystem,
        GmmSystem,
        VqSystem,
        PcaLdaSystem,
        PrlmSystem,
        TranscriptSystem,
        FusionSystem,
    )
}


def system_named(name: str) -> type[System]:
    if name.lower() not in SYSTEMS:
        raise UsageError(f"there is no system {name!r}: use {', '.join(SYSTEMS)}")
    return SYSTEMS[name.lower()]
