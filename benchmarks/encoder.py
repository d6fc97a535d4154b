"""Features for a sample of CR, against transformers on shuffled batches of 32."""

import random
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from statistics import median

import torch

from core.models.embeddings.cache import FeatureCache
from core.models.embeddings.features import EncoderFeatures

from .timing import Bench, Result

_ROWS = {"cpu": 384}  # an accelerator gets them all
_PRODUCTS = {"cpu": (2048, 8), "cuda": (8192, 20)}  # their size, and how many make a round
_ROUNDS = 3


def sample(bench: Bench) -> list[str]:
    texts = list(dict.fromkeys(example.text for example in bench.cr.train))
    return random.Random(0).sample(texts, _ROWS.get(bench.device.type, len(texts)))


def plain_encoding(bench: Bench, texts: Sequence[str]) -> Callable[[], None]:
    from transformers import AutoModel

    model, tokenizer = (
        AutoModel.from_pretrained(bench.encoder.folder).to(bench.device),
        bench.encoder.tokenizer,
    )

    @torch.inference_mode()
    def encode() -> None:
        for start in range(0, len(texts), 32):
            batch = tokenizer(texts[start : start + 32], padding=True, truncation=True, return_tensors="pt")
            model(**batch.to(bench.device)).last_hidden_state.cpu()

    return encode


def run(bench: Bench) -> Result:
    encoder, texts = bench.encoder, sample(bench)

    def ours() -> None:
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(FeatureCache(Path(folder, "features.sqlite"), encoder.dimension)) as cache,
        ):
            EncoderFeatures(encoder, encoder.split_texts(texts), cache).prepare(
                range(len(texts)), lambda share: None
            )

    encoder.encode(encoder.split_texts(texts[:8]))  # loads the weights
    products, operations = _products(bench)
    times = bench.alternate({"plain": plain_encoding(bench, texts), "ours": ours, **products}, _ROUNDS)
    plain, tuned, *ceilings = (median(each) for each in times.values())
    config, lengths = encoder.model.config, [pieces.vectors for pieces in encoder.split_texts(texts)]
    per_token = config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    needed = (
        2 * config.num_hidden_layers * sum(n * per_token + 2 * n * n * config.hidden_size for n in lengths)
    )
    ceiling, tokens = operations / min(ceilings), sum(lengths)
    return Result(
        plain / tuned,
        f"{encoder.name}: {tokens / tuned:,.0f} tokens/s against {tokens / plain:,.0f}; "
        f"{needed / tuned / ceiling:.0%} of the matrix-product ceiling of {ceiling / 1e9:,.0f} GFLOP/s",
    )


def _products(bench: Bench) -> tuple[dict[str, Callable[[], object]], float]:
    """Large products in the encoder's precision by each library at hand, and the operations in a round of them."""
    on_gpu = bench.device.type == "cuda"
    size, repeats = _PRODUCTS["cuda" if on_gpu else "cpu"]
    precision = torch.bfloat16 if on_gpu or bench.encoder.cpu_bf16 else torch.float32
    matrix = torch.randn(size, size, device=bench.device, dtype=precision)
    operands = {"default": matrix}
    if bench.device.type == "cpu" and torch.backends.mkldnn.is_available():
        operands["oneDNN"] = matrix.to_mkldnn()

    def repeated(operand: torch.Tensor) -> Callable[[], object]:
        return lambda: [torch.nn.functional.linear(operand, operand).shape for _ in range(repeats)]

    return {name: repeated(operand) for name, operand in operands.items()}, 2 * size**3 * repeats
