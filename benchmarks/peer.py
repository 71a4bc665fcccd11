"""faster-whisper in int8, the peer of every benchmark, with its answers kept on disk."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import STORE
from faster_whisper import WhisperModel
from peer_command import decode_audio

from tongues.storage.files import write_atomically

# Whisper's codes where ours differ.
RESPELLED = {"jw": "jv", "nn": "no", "tl": "fil"}


def converted(size: str) -> Path:
    """The folder of Whisper `size` in CTranslate2's format, converted at first use."""
    folder = STORE / f"faster-whisper-{size}"
    if not folder.exists():
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        options = ["--model", f"openai/whisper-{size}", "--output_dir", str(folder)]
        options += ["--quantization", "int8"]
        options += ["--copy_files", "tokenizer.json", "preprocessor_config.json"]
        subprocess.run([converter, *options], check=True)
    return folder


class Peer:
    def __init__(self, size: str, *, threads: int, workers: int = 1) -> None:
        self._answers = STORE / f"answers-{size}"
        self._model = WhisperModel(
            str(converted(size)), compute_type="int8", cpu_threads=threads, num_workers=workers
        )

    def probabilities(self, audio) -> dict[str, float]:
        """Each language's probability, from a file or samples to the answer."""
        samples = (
            audio
            if isinstance(audio, np.ndarray)
            else decode_audio(str(audio) if isinstance(audio, Path) else audio)
        )
        _, _, ranking = self._model.detect_language(samples)
        summed: dict[str, float] = {}
        for code, probability in ranking:
            language = RESPELLED.get(code, code)
            summed[language] = summed.get(language, 0.0) + probability
        return summed

    def remembered(self, path: Path) -> dict[str, float]:
        """As `probabilities`, but computed once for each file's content."""
        if not self._place(path).exists():
            self.remember(path, self.probabilities(path))
        return json.loads(self._place(path).read_text())

    def remember(self, path: Path, probabilities: dict[str, float]) -> None:
        write_atomically(self._place(path), json.dumps(probabilities).encode())

    def _place(self, path: Path) -> Path:
        return self._answers / f"{hashlib.sha256(path.read_bytes()).hexdigest()}.json"


def top(probabilities: dict[str, float], among: Sequence[str] | None = None) -> str:
    return max(among or probabilities, key=lambda language: probabilities.get(language, 0))
