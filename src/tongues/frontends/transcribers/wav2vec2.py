"""English letters and words from wav2vec 2.0, on ONNX Runtime."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tongues.frontends.networks.network import Network
from tongues.frontends.networks.store import StoredGraph
from tongues.frontends.transcribers.transcript import Token, Transcript
from tongues.units import SAMPLE_RATE, Floats, Samples

if TYPE_CHECKING:
    from tongues.frontends.networks.writer import GraphWriter

SPACE = "|"
# The first four outputs are the blank and other marks that write nothing.
_ALPHABET = [""] * 4 + list("|etaonihsrdlumwcfgypbvk'xjqz")
_FRAME_SECONDS = 320 / SAMPLE_RATE
_LEAST_SAMPLES = 800


@dataclass(frozen=True)
class _Wav2Vec2(Network):
    def write(self, graph: GraphWriter, weights: Path) -> None:
        from tongues.frontends.transcribers.wav2vec2_graph import write_graph

        write_graph(graph, weights)


STORED = StoredGraph(
    _Wav2Vec2(
        "facebook/wav2vec2-base-960h",
        "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
        "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a",
        download_bytes=377_607_901,
    )
)


def logits(speech: Samples, stored: StoredGraph = STORED) -> Floats:
    speech = np.pad(speech, (0, max(0, _LEAST_SAMPLES - len(speech))))
    standard = (speech - speech.mean()) / np.sqrt(speech.var() + np.float32(1e-7))
    return np.asarray(stored.session().run(["logits"], {"samples": standard[:, None]})[0])


def letters(speech: Samples) -> list[Token]:
    """With `SPACE` between words."""
    best = logits(speech).argmax(axis=1)
    firsts = np.flatnonzero(np.diff(best, prepend=-1))
    firsts = firsts[[bool(_ALPHABET[index]) for index in best[firsts]]]
    # The network marks each letter with a spike, so a letter lasts until the next, within reason.
    stops = np.minimum(np.append(firsts[1:], len(best)), firsts + 10)
    tokens = [
        Token(_ALPHABET[best[first]], first * _FRAME_SECONDS, stop * _FRAME_SECONDS)
        for first, stop in zip(firsts.tolist(), stops.tolist(), strict=True)
    ]
    return tokens if any(token.text != SPACE for token in tokens) else []


def words(spelt: Transcript) -> Transcript:
    found = []
    for is_space, run in groupby(range(len(spelt.tokens)), lambda n: spelt.tokens[n] == SPACE):
        if not is_space:
            own = list(run)
            text = "".join(spelt.tokens[n] for n in own)
            found.append((text, spelt.times[own[0], 0], spelt.times[own[-1], 1]))
    return Transcript.of(found)
