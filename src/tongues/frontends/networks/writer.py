"""Writing an ONNX graph node by node, with linear layers in float32 or int8."""

from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, TensorProto, helper, numpy_helper

from tongues.units import Floats

WEIGHTS_FILE = "weights.bin"
_PAGE = 4096
_GELU_MINIMUM = -0.17
HEAD_WIDTH = 64
_HEADS_AT_ONCE = 4

Spread = Literal["unit", "gelu", "any"]
"""What is known of a layer's input: near-normal with unit variance, a GELU's output, or nothing."""


@dataclass(frozen=True)
class Affine:
    """`inputs @ weight + bias`"""

    weight: Floats
    bias: Floats

    def then(self, other: Affine) -> Affine:
        return Affine(self.weight @ other.weight, self.bias @ other.weight + other.bias)

    def times(self, matrix: Floats) -> Affine:
        return Affine(self.weight @ matrix, self.bias @ matrix)


class GraphWriter:
    """Values are known by their names. Large constants go straight to `weights`, to save memory."""

    def __init__(self, weights: BinaryIO | None, *, int8: bool) -> None:
        self._weights = weights
        self._int8 = int8
        self._names = (f"v{number}" for number in count())
        self._graph = helper.make_graph([], "network", [], [])

    def input(self, name: str, dtype: type, shape: list[int | str]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        array: np.ndarray = np.asarray(values, dtype, order="C")
        tensor = numpy_helper.from_array(array, next(self._names))
        if self._weights and array.nbytes > 4 * _PAGE:
            offset = self._weights.seek(-self._weights.tell() % _PAGE, 1)
            self._weights.write(tensor.raw_data)
            tensor.ClearField("raw_data")
            tensor.data_location = TensorProto.EXTERNAL
            place = {"location": WEIGHTS_FILE, "offset": offset, "length": array.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
        self._graph.initializer.append(tensor)
        return str(tensor.name)

    def indices(self, *values: int) -> str:
        return self.constant(values, np.int64)

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.outputs_of(kind, 1, *inputs, **attributes)[0]

    def outputs_of(self, kind: str, count: int, *inputs: str, **attributes: Any) -> list[str]:
        domain, _, operator = kind.rpartition(".")
        names = list(islice(self._names, count))
        self._graph.node.append(
            helper.make_node(operator, inputs, names, domain=domain, **attributes)
        )
        return names

    def gelu(self, value: str) -> str:
        return self.op("com.microsoft.Gelu", value)

    def layer_norm(self, rows: str, gain: Floats, shift: Floats) -> str:
        constants = map(self.constant, (gain, shift))
        return self.op("LayerNormalization", rows, *constants, epsilon=1e-5)

    def side_by_side(self, rows: str, width: int, stride: int) -> str:
        """Each run of `width` rows as one row, so that a convolution becomes a linear layer."""
        shifted = [
            self.op(
                "Slice", rows, *map(self.indices, (first, first + 1 - width or 2**31, 0, stride))
            )
            for first in range(width)
        ]
        return self.op("Concat", *shifted, axis=1)

    def attention(self, *parts: str, heads: int, mask: str = "") -> str:
        """Over queries, keys and values. A few heads at a time, since each holds a large matrix."""
        batch_axis = self.indices(0)
        batched = [self.op("Unsqueeze", part, batch_axis) for part in parts]
        groups = []
        for first in range(0, heads, _HEADS_AT_ONCE):
            count = min(_HEADS_AT_ONCE, heads - first)
            channels = [
                self.indices(n) for n in (first * HEAD_WIDTH, (first + count) * HEAD_WIDTH, 2)
            ]
            own = [self.op("Slice", part, *channels) for part in batched]
            groups.append(self.op("Attention", *own, mask, q_num_heads=count, kv_num_heads=count))
        return self.op("Squeeze", self.op("Concat", *groups, axis=2), batch_axis)

    def float_linear(self, rows: str, layer: Affine) -> str:
        return self.op("Gemm", rows, self.constant(layer.weight), self.constant(layer.bias))

    def linear(self, rows: str, layer: Affine, spread: Spread = "any") -> str:
        """Each row is quantised alone, so that Whisper's outlier frames coarsen no other."""
        if not self._int8:
            return self.float_linear(rows, layer)
        if spread == "unit":
            step, zero = self.constant(4 / 127), self.constant(128, np.uint8)
            quantised = self.op("QuantizeLinear", rows, step, zero)
            return self._product(quantised, step, zero, layer.weight, self.constant(layer.bias))

        if spread == "gelu":
            zero_point, magnitudes = 15, rows
            least_step = -_GELU_MINIMUM / zero_point
        else:
            zero_point, magnitudes = 128, self.op("Abs", rows)
            least_step = 1e-12
        peaks = self.op("ReduceMax", magnitudes, self.indices(1), keepdims=0)
        steps = self.op("Div", peaks, self.constant(255 - zero_point))
        steps = self.op("Max", steps, self.constant(least_step))
        zero = self.constant(zero_point, np.uint8)
        zeros = self.op("Expand", zero, self.op("Shape", steps))
        quantised = self.op("QuantizeLinear", rows, steps, zeros, axis=0)
        product = self._product(quantised, self.constant(1), zero, layer.weight)
        product = self.op("Mul", product, self.op("Unsqueeze", steps, self.indices(1)))
        return self.op("Add", product, self.constant(layer.bias))

    def _product(self, rows: str, step: str, zero: str, weight: Floats, bias: str = "") -> str:
        steps = np.maximum(np.abs(weight).max(axis=0) / 127, 1e-12)
        quantised = self.constant(np.rint(weight / steps), np.int8)
        inputs = rows, quantised, step, self.constant(steps), zero, self.constant(0, np.int8), bias
        return self.op("com.microsoft.MatMulIntegerToFloat", *inputs)

    def model(self) -> ModelProto:
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=10)


def upgrade_from_version_1(path: Path) -> None:
    """It differs only in a shape, so its weights need not be downloaded again."""
    model = ModelProto.FromString(path.read_bytes())
    for given in model.graph.input:
        if given.name == "pooling":
            given.type.tensor_type.shape.dim[0].dim_param = "means"
    path.write_bytes(model.SerializeToString())
