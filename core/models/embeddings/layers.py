"""What a linear model reads of an encoder: one vector for each item, at several depths, from one pass."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...scoring import Array
from .cache import FeatureCache
from .contextual import Encoder
from .features import encoded_batches, in_this_process
from .inputs import compared
from .pieces import Pieces


def read_layers(
    encoder: Encoder,
    examples: Sequence[Pieces],
    depths: Sequence[int],
    cache: FeatureCache | None = None,
    advance: Callable[[float], None] = lambda share: None,
    keep_last_layer: bool = False,
    endings: Sequence[int] = (),
) -> list[Array]:
    """fp16 [items, width] for each depth. With `keep_last_layer`, a head will find its own vectors cached too."""

    def key_of(pieces: Pieces) -> bytes:
        return hashlib.blake2b(pieces.key + bytes(depths), digest_size=16, salt=bytes(endings)).digest()

    keys = [*map(key_of, examples)]
    distinct, found = dict(zip(keys, examples, strict=True)), {}
    if cache is not None:
        cache.hold([*distinct, *(pieces.key for pieces in examples if keep_last_layer)])
        found = {key: stored for key in distinct if (stored := cache.get(key)) is not None}
    missing = [pieces for key, pieces in distinct.items() if key not in found]
    encode = in_this_process(partial(encoder.encode_layers, depths=depths))
    for batch in encoded_batches(encoder, missing, encode, advance):
        new = {key_of(pieces): _summary(pieces, layers, endings) for pieces, layers in batch}
        found |= new
        if cache is not None:
            cache.put([*new.items(), *((p.key, layers[-1]) for p, layers in batch if keep_last_layer)])
    width = encoder.dimension * (3 + len(endings) if examples[0].word_starts is None else 1)
    return list(np.concatenate([found[key].reshape(len(depths), -1, width) for key in keys], axis=1))


def compared_means(summaries: Array) -> Array:
    """From a table of `read_layers` with a pair's two texts in a row. At length 1, their product sums to the cosine."""
    means = np.split(summaries, 3, axis=1)[1].astype(np.float32)
    return compared(means / np.linalg.norm(means, axis=1, keepdims=True))


def _summary(pieces: Pieces, layers: Array, endings: Sequence[int]) -> Array:
    """Depth after depth: each word's vector in tagging, and else the first token, mean, maximum and endings."""
    if pieces.word_starts is None:
        exact = layers.astype(np.float32)
        ends = (exact[:, -size:].mean(1) for size in endings)
        layers = np.stack([exact[:, 0], exact.mean(1), exact.max(1), *ends], axis=1).astype(np.float16)
    return layers.reshape(-1, layers.shape[-1])
