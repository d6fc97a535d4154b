"""A transformer encoder as a graph from one row's wordpieces to their vectors.

BERT and its kin are written from their weights, which is quick enough to do for every rung of a ladder.
Any other architecture goes through torch's exporter, and stays in fp32.
"""

import logging
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto

from ...errors import ModelError
from ...models.embeddings.contextual import Encoder
from ...models.embeddings.sources import first_line
from ...models.nn.replay import LastLayer
from ...scoring import Array
from ...study import Contender
from ...tasks.base import Task
from ..runtime.encoders import EachTextEncoder, TextEncoder, WordEncoder
from ..runtime.passage_encoder import PassageEncoder
from .graph import Graph, integers, writing_graph
from .steps import Step
from .tables import write_tokenizer

_BERT_LIKE = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
_BERT_NAMES = {  # for DistilBERT's
    r"^transformer\.": "encoder.",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}
_LATE_SHARE = 0.9  # of the layers; past it, texts' first tokens differ enough for one scale to serve all
# An encoder's huge columns are the same for any text, so no user's row need shape the weights.
_TYPICAL_PAIR = (
    "Why was the parcel late? Anna paid $20 in May, and it's still not here.",
    "The film is slow, but its actors are very good!",
)


def reading_step(encoder: Encoder, task: Task, own: Contender, gives_two: bool) -> Step:
    limits = {"limit": encoder.limit, "unknown": encoder.unknown}
    of_rows = EachTextEncoder if own.reads_apart else TextEncoder
    steps = {
        "row": Step(of_rows, most=own.most_pieces, gives_two=gives_two, **limits),
        "word": Step(WordEncoder, **limits),
        "span": Step(PassageEncoder, **limits),
    }
    return steps[task.level]


def export_encoder(folder: Path, encoder: Encoder, tuned: Mapping[str, Array], int8: bool) -> bool:
    """With the `tuned` weights in place of its own. Returns whether it is in int8."""
    model = encoder.fresh_model()
    if tuned:
        model.load_state_dict(model.state_dict() | {name: torch.tensor(each) for name, each in tuned.items()})
    config, file = model.config, folder / "encoder.onnx"
    activation = getattr(config, "hidden_act", None) or getattr(config, "activation", None)
    is_bert = (
        config.model_type in _BERT_LIKE and activation == "gelu" and not getattr(config, "is_decoder", False)
    )
    if is_bert:
        pieces = (TensorProto.INT64, list[int | str]([1, "pieces"]))
        with writing_graph(file, {"ids": pieces, "segments": pieces}) as graph:
            _write_bert(graph, encoder, model, int8)
    else:
        _trace(file, encoder, model)
    write_tokenizer(folder, encoder.tokenizer.backend_tokenizer)
    return int8 and is_bert


def _write_bert(graph: Graph, encoder: Encoder, model: Any, int8: bool) -> None:
    weights = {_as_in_bert(name): tensor.numpy() for name, tensor in model.state_dict().items()}
    typical = _typical_inputs(encoder, model) if int8 else {}
    length, is_first = graph.op("Shape", "ids", start=1), None
    if int8 and encoder.depth < _LATE_SHARE * encoder.layers:
        is_first = graph.op("Slice", (np.arange(encoder.limit) == 0).astype(np.int64), integers(0), length)

    def dense(rows: str, *names: str) -> str:
        weight, bias = (
            np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in ("weight", "bias")
        )
        if is_first:
            return graph.int8_linear_by_row(rows, weight, bias, typical[names[0]], is_first)
        if int8:
            return graph.int8_linear(rows, weight, bias, typical[names[0]])
        return graph.linear(rows, weight, bias)

    def normed_sum(one: str, other: str, name: str) -> str:
        scale, shift = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
        total = graph.op("Add", one, other)
        return graph.op("LayerNormalization", total, scale, shift, epsilon=model.embeddings.LayerNorm.eps)

    padding = model.embeddings.position_embeddings.padding_idx  # RoBERTa counts from past it
    positions = weights["embeddings.position_embeddings.weight"][0 if padding is None else padding + 1 :]
    places = graph.op("Slice", positions, integers(0), length)
    if (segments := weights.get("embeddings.token_type_embeddings.weight")) is not None:
        own = graph.op("Gather", segments, "segments") if _reads_segments(encoder) else segments[0]
        places = graph.op("Add", places, own)
    table, heads = weights["embeddings.word_embeddings.weight"], model.config.num_attention_heads
    tokens = graph.int8_lookup(table, "ids") if int8 else graph.op("Gather", table, "ids")
    states = normed_sum(tokens, places, "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(model.config.num_hidden_layers)):
        asked = dense(states, *(f"{layer}.attention.self.{part}" for part in ("query", "key", "value")))
        attended = graph.op("Attention", *graph.split(asked, 3), q_num_heads=heads, kv_num_heads=heads)
        states = normed_sum(
            dense(attended, f"{layer}.attention.output.dense"), states, f"{layer}.attention.output"
        )
        wide = graph.op("Gelu", dense(states, f"{layer}.intermediate.dense"))
        states = normed_sum(dense(wide, f"{layer}.output.dense"), states, f"{layer}.output")


def _as_in_bert(name: str) -> str:
    for pattern, usual in _BERT_NAMES.items():
        name = re.sub(pattern, usual, name)
    return name


def _reads_segments(encoder: Encoder) -> bool:
    return "token_type_ids" in encoder.tokenizer.model_input_names


def _typical_inputs(encoder: Encoder, model: Any) -> dict[str, Array]:
    """What each linear layer is given, by its name."""
    names = {layer: name for name, layer in model.named_modules() if isinstance(layer, torch.nn.Linear)}
    seen: dict[str, Array] = {}

    def keep(layer: torch.nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        seen[_as_in_bert(names[layer])] = inputs[0][0].numpy()

    hooks = [layer.register_forward_pre_hook(keep) for layer in names]
    with torch.no_grad():
        encoder.states(model, encoder.split_texts(_TYPICAL_PAIR[:1], _TYPICAL_PAIR[1:]))
    for hook in hooks:
        hook.remove()
    return seen


def _trace(file: Path, encoder: Encoder, model: Any) -> None:
    # It would list the torchvision operators that it lacks.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    model.set_attn_implementation("eager")
    inputs = (torch.full((1, 7), 5), torch.zeros(1, 7, dtype=torch.int64))[: 1 + _reads_segments(encoder)]
    try:
        # With gradients, the products are torch's plain ones.
        with warnings.catch_warnings(action="ignore"), torch.enable_grad():
            torch.onnx.export(
                LastLayer(model, ("input_ids", "token_type_ids")).eval(),
                inputs,
                file,
                dynamic_shapes=(tuple({1: torch.export.Dim.DYNAMIC} for _ in inputs),),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise ModelError(
            f"{encoder.name} cannot be written as ONNX: {first_line(error.__cause__ or error)}.",
            "Ship another model.",
        ) from error
    _drop_provenance(file)


def _drop_provenance(file: Path) -> None:
    """The exporter notes the stack trace behind each operation, with this machine's paths."""

    def clear(message: Any) -> None:
        for field, value in message.ListFields():
            if field.name in ("metadata_props", "doc_string"):
                message.ClearField(field.name)
            elif field.message_type:
                for inner in [value] if hasattr(value, "ListFields") else value:
                    clear(inner)

    traced = onnx.load(file, load_external_data=False)
    clear(traced)
    onnx.save(traced, file)
