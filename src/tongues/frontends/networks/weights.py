"""Reading published weights, one tensor at a time."""

from pathlib import Path

import numpy as np
from safetensors import safe_open

from tongues.frontends.networks.writer import Affine
from tongues.units import Floats


class Weights:
    def __init__(self, path: Path, prefix: str = "") -> None:
        self._path, self._prefix = path, prefix
        with safe_open(path, "numpy") as file:
            self._names = {name.removeprefix(prefix) for name in file.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Floats:
        return self.rows(name, slice(None))

    def rows(self, name: str, rows: slice) -> Floats:
        # Opened anew each time, so that the pages already read do not stay resident.
        with safe_open(self._path, "numpy") as file:
            return np.asarray(file.get_slice(self._prefix + name)[rows], np.float32)

    def layers(self, part: str) -> list[str]:
        prefix = f"{part}.layers."
        numbers = {int(n.removeprefix(prefix).split(".")[0]) for n in self._names if prefix in n}
        return [f"{prefix}{number}" for number in sorted(numbers)]

    def linear(self, name: str) -> Affine:
        return self._with_bias(name, self[f"{name}.weight"].T)

    def convolution(self, name: str) -> Affine:
        """As a linear layer on its frames side by side."""
        weight = self[f"{name}.weight"]
        return self._with_bias(name, weight.transpose(2, 1, 0).reshape(-1, len(weight)))

    def _with_bias(self, name: str, weight: Floats) -> Affine:
        has_bias = f"{name}.bias" in self._names
        return Affine(weight, self[f"{name}.bias"] if has_bias else np.zeros_like(weight[0]))
