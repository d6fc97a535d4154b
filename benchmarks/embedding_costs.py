"""The time and memory of the three embeddings alone, with no head: the paper's Section 2.1."""

import random
import time
from collections.abc import Callable, Sequence
from statistics import mean, median

import numpy as np
import torch

from core.data.load import load_corpus
from core.machine import machine_name
from core.models.embeddings import circulant
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.known import BERT_UNCASED
from core.models.embeddings.pieces import Pieces
from core.models.embeddings.static import glove_840b
from core.paper.profiles import EmbeddingCost, EmbeddingCosts
from core.shipping.runtime.random_table import random_block

_SENTENCES = 200
_VOCABULARY = 400_000  # the paper's
_BATCH, _PIECES = 32, 128


def measure() -> EmbeddingCosts:
    texts = random.Random(0).sample([example.text for example in load_corpus("cr").train], _SENTENCES)
    encoder, glove = Encoder(BERT_UNCASED, torch.device("cpu")), glove_840b()
    known = {word: row for row, word in enumerate(sorted({word for text in texts for word in text.split()}))}
    rows = circulant.CirculantRows(0, np.arange(_VOCABULARY), 1.0)
    blocks = [
        random_block(0, number, circulant.DIMENSION) for number in range(_VOCABULARY // circulant.DIMENSION)
    ]
    length = mean(len(text.split()) for text in texts)
    return EmbeddingCosts(
        machine=machine_name(),
        method=f"The median over {_SENTENCES} sentences of CR, of {length:.0f} words on average, one at a time. "
        f"BERT's products are in {'bf16' if encoder.cpu_bf16 else 'fp32'}.",
        rows=[
            EmbeddingCost(
                key="bert",
                title=encoder.name,
                milliseconds=_median_ms(lambda text: encoder.encode(encoder.split_texts([text])), texts),
                memory_bytes=sum(weights.nbytes for weights in encoder.model.parameters()),
                memory_holds="its weights",
            ),
            EmbeddingCost(
                key="activations",
                title=f"Fine-tuning {encoder.name}",
                milliseconds=None,
                memory_bytes=_activation_bytes(encoder),
                memory_holds=f"activations for {_BATCH} texts of {_PIECES} pieces",
            ),
            EmbeddingCost(
                key="glove",
                title=glove.name,
                milliseconds=_median_ms(lambda text: glove.lookup(text.split()), texts),
                memory_bytes=glove.disk_bytes,
                memory_holds="its table and word index",
            ),
            EmbeddingCost(
                key="random",
                title="Random circulant",
                milliseconds=_median_ms(
                    lambda text: rows[np.array([known[word] for word in text.split()])], texts
                ),
                memory_bytes=sum(c.nbytes + r.nbytes for c, r in blocks),
                memory_holds=f"c and r for {_VOCABULARY:,} words",
            ),
        ],
    )


def _median_ms(embed: Callable[[str], object], texts: Sequence[str]) -> float:
    embed(texts[0])  # loads the model
    times = []
    for text in texts:
        started = time.perf_counter()
        embed(text)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def _activation_bytes(encoder: Encoder) -> int:
    """What autograd keeps for the backward pass, other than the weights."""
    model = encoder.fresh_model().train()
    weights = {each.untyped_storage().data_ptr() for each in model.parameters()}
    kept: dict[int, int] = {}

    def note(tensor: torch.Tensor) -> torch.Tensor:
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        encoder.states(model, [Pieces(np.arange(1000, 1000 + _PIECES))] * _BATCH)
    return sum(size for address, size in kept.items() if address not in weights)
