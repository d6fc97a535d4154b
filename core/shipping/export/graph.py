"""An ONNX graph, written operation by operation. Large weights go straight to a file beside it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ...scoring import Array

OPSET = 23
_IR_VERSION = 11
_RUNTIME_DOMAIN = "com.microsoft"
_PAGE_BYTES = 4096  # weights that start on a page are mapped, so a token that never comes takes no memory
_USUAL_COLUMNS = 0.75

Value = str | Array  # the name of a result, or a constant
Shapes = Mapping[str, tuple[int, list[int | str]]]  # each input's element type and shape


class Graph:
    def __init__(self, weights: BinaryIO) -> None:
        self._weights, self._numbers = weights, count()
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{kind}.{next(self._numbers)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, array: Array) -> str:
        name = f"constant.{next(self._numbers)}"
        array = np.asarray(array, np.float32 if array.dtype.kind == "f" else None, order="C")
        if array.nbytes < 4 * _PAGE_BYTES:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE_BYTES))
        tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
        file, offset = Path(self._weights.name).name, self._weights.tell()
        for key, value in {"location": file, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.data)
        self.constants.append(tensor)
        return name

    def linear(self, rows: str, weight: Array, bias: Array) -> str:
        """`weight` is [outputs, inputs], as torch keeps it."""
        return self.op("Add", self.op("MatMul", rows, weight.T), bias)

    def int8_linear(self, rows: str, weight: Array, bias: Array, sample: Array) -> str:
        """`sample` are some typical rows. A few of their columns are huge, and would take all 8 bits.

        So half of each column's excess moves into the weights, as in SmoothQuant (Xiao et al., 2023).
        """
        peaks = np.abs(sample).max(0)
        excess = np.sqrt(np.maximum(peaks / np.quantile(peaks, _USUAL_COLUMNS), 1)).astype(np.float32)
        whole, scales = quantised(weight * excess)
        mean = sample.mean(0)
        lost = weight @ mean - scales[:, 0] * (whole @ (mean / excess))
        # Unsigned, since signed weights overflow on x86 processors without VNNI.
        unsigned, zeros = (whole.view(np.uint8) ^ 128).T, np.full(len(whole), 128, np.uint8)
        inputs = self.op("Mul", rows, 1 / excess), unsigned, scales[:, 0], zeros, bias + lost
        return self.op("DynamicQuantizeMatMul", *inputs, domain=_RUNTIME_DOMAIN)

    def int8_linear_by_row(self, rows: str, weight: Array, bias: Array, sample: Array, is_first: str) -> str:
        """Slower, but it keeps the little that sets one text's first token apart from another's in early layers.

        That token's usual value is multiplied exactly, and what is left of each row gets a scale of its own.
        """
        usual = np.stack([np.zeros_like(sample[0]), sample[0]])
        rest = self.op("Sub", rows, self.op("Gather", usual, is_first))
        lengths = self.op("Max", self.op("ReduceL2", rest, integers(-1)), np.array(1e-6))
        units = sample[1:] / np.linalg.norm(sample[1:], axis=1, keepdims=True)
        # With their negatives the mean is 0, so no bias is corrected: the first row's rest has none.
        balanced = np.vstack([units, -units])
        product = self.int8_linear(self.op("Div", rest, lengths), weight, 0 * bias, balanced)
        scaled = self.op("Mul", product, lengths)
        return self.op("Add", scaled, self.op("Gather", usual @ weight.T + bias, is_first))

    def int8_lookup(self, table: Array, ids: str) -> str:
        whole, scales = (self.op("Gather", part, ids) for part in quantised(table))
        return self.op("Mul", self.op("Cast", whole, to=TensorProto.FLOAT), scales)

    def split(self, value: str, parts: int) -> list[str]:
        """Along its last axis."""
        whole = self.op("Split", value, axis=-1, num_outputs=parts)
        self.nodes[-1].output.extend(f"{whole}.{part}" for part in range(1, parts))
        return list(self.nodes[-1].output)


@contextmanager
def writing_graph(file: Path, inputs: Shapes) -> Iterator[Graph]:
    """The last operation gives the graph's output."""
    with file.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        yield graph
    described = helper.make_graph(
        graph.nodes,
        file.stem,
        [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()],
        [helper.make_tensor_value_info(graph.nodes[-1].output[0], TensorProto.FLOAT, None)],
        graph.constants,
    )
    versions = [helper.make_opsetid("", OPSET), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
    onnx.save(helper.make_model(described, opset_imports=versions, ir_version=_IR_VERSION), file)


def integers(*values: int) -> Array:
    return np.array(values, np.int64)


def quantised(weights: Array) -> tuple[Array, Array]:
    """int8, and a scale for each row."""
    peaks = np.maximum(weights.max(-1, keepdims=True), -weights.min(-1, keepdims=True))
    scales = np.maximum(peaks / 127, 1e-20).astype(np.float32)
    scaled = weights / scales
    return np.rint(scaled, out=scaled).astype(np.int8), scales
