"""The layers above the vectors, as a graph from each text's [tokens, dimension] to [items, outputs]."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from ...models.nn.cnn import WIDTHS
from ...models.nn.spans import MATCH_SCALE
from ...scoring import Array
from ..runtime.network import Network
from .graph import Graph, integers, writing_graph
from .steps import Step, under

_END = np.iinfo(np.int64).max  # of a slice
Weights = Mapping[str, Array]
Body = Callable[[Graph, list[str]], str]  # from each text's vectors to a vector for each item


def export_head(folder: Path, body: Body, texts: int, weight: Array, bias: Array) -> Step:
    """`weight` is [outputs, inputs]."""
    names = ["vectors", "vectors_b"][:texts]
    shapes = {name: (TensorProto.FLOAT, list[int | str]([f"{name}_tokens", "dimension"])) for name in names}
    with writing_graph(folder / "head.onnx", shapes) as graph:
        graph.linear(body(graph, names), weight, bias)
    return Step(Network, file="head.onnx")


def each_word(graph: Graph, texts: list[str]) -> str:
    return texts[0]


def mean(graph: Graph, texts: list[str]) -> str:
    return graph.op("ReduceMean", texts[0], integers(0))


def with_endings(endings: Sequence[int], graph: Graph, texts: list[str]) -> str:
    """The first token, the mean and the maximum, and the means of so many last tokens."""
    first = graph.op("Gather", texts[0], integers(0))
    ends = (graph.op("Slice", texts[0], integers(-size), integers(_END)) for size in endings)
    return graph.op(
        "Concat", first, mean_and_max(graph, texts), *(mean(graph, [end]) for end in ends), axis=1
    )


def mean_and_max(graph: Graph, texts: list[str]) -> str:
    pooled = [graph.op("Concat", mean(graph, [text]), _max(graph, text), axis=1) for text in texts]
    return _compared(graph, pooled)


def compared_means(graph: Graph, texts: list[str]) -> str:
    return _compared(graph, [graph.op("LpNormalization", mean(graph, [text])) for text in texts])


def in_windows(reach: int, graph: Graph, texts: list[str]) -> str:
    padded = graph.op("Pad", texts[0], integers(reach, 0, reach, 0))
    ends = [*range(-2 * reach, 0), _END]
    shifted = (graph.op("Slice", padded, integers(start), integers(end)) for start, end in enumerate(ends))
    return graph.op("Concat", *shifted, axis=1)


def cnn(weights: Weights, graph: Graph, texts: list[str]) -> str:
    channels, pooled = graph.op("Unsqueeze", graph.op("Transpose", texts[0]), integers(0)), []
    for taps in np.split(weights["body.weight"], np.cumsum(WIDTHS[:-1])):
        windows = graph.op("Conv", channels, taps.transpose(1, 2, 0), pads=[len(taps) - 1] * 2)
        pooled.append(graph.op("ReduceMax", windows, integers(2), keepdims=0))
    return graph.op("Relu", graph.op("Add", graph.op("Concat", *pooled, axis=1), weights["body.bias"]))


def pooled_bilstm(weights: Weights, graph: Graph, texts: list[str]) -> str:
    own = under("body.", weights)
    summary = _compared(graph, [_max(graph, bilstm(own, graph, [text])) for text in texts])
    return graph.op("Relu", graph.linear(summary, own["mlp.0.weight"], own["mlp.0.bias"]))


def bilstm(weights: Weights, graph: Graph, texts: list[str]) -> str:
    own, states, number = under("lstm.", weights), texts[0], 0
    if "project.weight" in own:
        states = graph.linear(states, own["project.weight"], own["project.bias"])
    while under(f"forwards.{number}.", own):
        reading, recurrent, *biases = (
            np.stack([_onnx_gates(own[f"{side}.{number}.{name}_l0"]) for side in ("forwards", "backwards")])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        both_ways = graph.op(
            "LSTM",
            graph.op("Unsqueeze", states, integers(1)),
            reading,
            recurrent,
            np.hstack(biases),
            direction="bidirectional",
            hidden_size=recurrent.shape[2],
        )
        states, number = graph.op("Flatten", both_ways), number + 1
    return states


def passage(graph: Graph, texts: list[str]) -> str:
    return texts[1]


def attentive_spans(weights: Weights, graph: Graph, texts: list[str]) -> str:
    size = len(weights["project.bias"])
    projected = (graph.linear(text, weights["project.weight"], weights["project.bias"]) for text in texts)
    asked, read = (graph.op("LayerNormalization", each, np.ones(size)) for each in projected)

    def products(rows: str, others: str) -> str:
        return graph.op("MatMul", rows, graph.op("Transpose", others))

    def attended(scores: str) -> str:
        return graph.op("MatMul", graph.op("Softmax", scores), asked)

    aligned = attended(graph.op("Div", products(read, asked), np.array(size**0.5)))
    pooled = attended(
        graph.op("Transpose", graph.linear(asked, weights["weigh.weight"], weights["weigh.bias"]))
    )
    summary = graph.op("Expand", pooled, graph.op("Shape", read))
    units = [
        graph.op("Div", text, graph.op("Max", graph.op("ReduceL2", text, integers(1)), np.array(1e-12)))
        for text in texts
    ]
    match = graph.op("Mul", graph.op("ReduceMax", products(*units[::-1]), integers(1)), np.array(MATCH_SCALE))
    mixed = (graph.op("Mul", read, each) for each in (aligned, summary))
    return bilstm(weights, graph, [graph.op("Concat", read, *mixed, summary, match, axis=1)])


def _onnx_gates(array: Array) -> Array:
    admit, keep, cell, show = np.split(array, 4)
    return np.concatenate([admit, show, keep, cell])


def _max(graph: Graph, vectors: str) -> str:
    return graph.op("ReduceMax", vectors, integers(0))


def _compared(graph: Graph, pooled: list[str]) -> str:
    if len(pooled) == 1:
        return pooled[0]
    distance = graph.op("Abs", graph.op("Sub", *pooled))
    return graph.op("Concat", *pooled, distance, graph.op("Mul", *pooled), axis=1)
