"""A transformer encoder: its files, and the vectors that its layers give for wordpieces."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.checkpoint import checkpoint

from ...errors import ModelError
from ...scoring import Array
from ...study import Usage
from ..nn.batch import by_token_budget
from ..nn.device import attention_for_any_shape, to_device
from ..nn.memory import before_encoding
from ..nn.packing import Packing
from ..nn.products import cpu_has_bf16, multiply_in_bf16, quicken_inference
from ..nn.replay import LastLayer, Replay
from .known import KNOWN_ENCODERS
from .pieces import Pieces, PieceSplitter
from .sources import file_digest, first_line, hub_snapshot
from .usage import SENTENCE_SETTINGS, add_prefix, makers_usage

MAX_PIECES = 512
# Unless told not to, transformers fetches a GPU's kernels from the Hub, at no pinned revision.
NO_REMOTE_CODE: dict[str, Any] = {"trust_remote_code": False, "use_kernels": False}
_BATCH_TOKENS = {"cpu": 1024, "mps": 8192, "cuda": 16384}  # padding included
# These end in a plain layer, with no final norm, so their first layers are a model of the same kind.
_CUTTABLE = ("bert", "camembert", "distilbert", "electra", "mpnet", "roberta", "xlm-roberta")
# These take positions and a whole mask from the caller, so several texts can share a row.
_PACKABLE = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
_MASKED = -1e4
_SMALL_FILES = ("config.json", "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model")
_SAFETENSORS = ("model*.safetensors", "model.safetensors.index.json")
_OLDER_WEIGHTS = ("pytorch_model*.bin", "pytorch_model.bin.index.json")  # torch reads only tensors from them


class Encoder(PieceSplitter):
    def __init__(
        self,
        source: str,
        device: torch.device,
        revision: str | None = None,
        depth: int | None = None,
        usage: Usage | None = None,
        pairs: bool = False,
    ) -> None:
        """With `depth`, only that many layers are loaded. The `usage` is by default its makers'."""
        from transformers import AutoConfig, AutoTokenizer
        from transformers.utils import logging

        logging.set_verbosity_error()  # it would list the unused pretraining weights on every load
        logging.disable_progress_bar()
        self.device = device
        self.cpu_bf16 = device.type == "cpu" and cpu_has_bf16()
        self.source = source
        self.adapted: Mapping[str, Array] = {}  # weights that take the place of the pretrained ones
        try:
            self._locate(revision)
            config = self.config = AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            self.tokenizer = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
            self.dimension: int = config.hidden_size
            self.layers: int = config.num_hidden_layers
            self.depth, self.cuttable = depth or self.layers, config.model_type in _CUTTABLE
            if config.is_encoder_decoder:
                raise ModelError("it is an encoder-decoder model")
            # transformers makes a tokenizer even with no vocabulary file, and it reads every word as unknown.
            if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
                raise ModelError("its tokenizer files are missing")
            if not self.tokenizer.is_fast:
                raise ModelError("it has no fast tokenizer")
            self.usage = usage or makers_usage(self.source, self.folder, pairs)
            longest = min(MAX_PIECES, self.tokenizer.model_max_length, _usable_positions(config))
            self.limit = min(longest, self.usage.window or longest)
            if self.usage.prefix:
                add_prefix(self.tokenizer.backend_tokenizer, self.usage.prefix)
        except Exception as error:
            raise self._unusable(error) from error
        probe = self.tokenizer("a", "a")
        self._second_segment: int | None = None
        if "token_type_ids" in probe:
            self._second_segment = probe["token_type_ids"][probe.sequence_ids().index(1)]

    def _locate(self, revision: str | None) -> None:
        path = Path(self.source).expanduser()
        if path.is_dir():
            self.folder = path.resolve()
            self.name, self.source = self.folder.name, str(self.folder)
            patterns = (*_SMALL_FILES, *_SAFETENSORS, _OLDER_WEIGHTS[0])
            self.revision = file_digest(sorted({file for pattern in patterns for file in path.glob(pattern)}))
        elif path.is_absolute() or self.source.startswith("."):
            raise ModelError("there is no such folder")
        else:
            known = KNOWN_ENCODERS.get(self.source)
            self.name = known.name if known else self.source.rpartition("/")[2]
            revision = revision or (known.commit if known else None)
            small = (*_SMALL_FILES, SENTENCE_SETTINGS)
            self.folder = hub_snapshot(self.source, revision, small, _SAFETENSORS, _OLDER_WEIGHTS)
            self.revision = self.folder.name

    def _unusable(self, error: Exception) -> ModelError:
        return ModelError(
            f"Cannot load the encoder '{self.source}': {first_line(error)}. "
            "Check the name and the connection, or give a folder that holds the model."
        )

    def with_weights(self, adapted: Mapping[str, Array]) -> "Encoder":
        return self._but(adapted=adapted)

    def cut_to(self, depth: int | None) -> "Encoder":
        """With only its first layers."""
        if depth not in (None, self.layers) and not (self.cuttable and depth in range(1, self.layers)):
            fix = f"Give from 1 to {self.layers}." if self.cuttable else "Use it whole."
            raise ModelError(f"{self.name} cannot be cut to {depth} layers.", fix)
        return self._but(depth=depth or self.layers)

    def _but(self, **changes: object) -> "Encoder":
        other = copy.copy(self)
        vars(other).pop("model", None)
        vars(other).update(changes)
        return other

    @property
    def cache_name(self) -> str:
        """The coarser vectors of bf16 must not reach a study that computes in fp32."""
        weights = hashlib.sha256()
        for _, array in sorted(self.adapted.items()):
            weights.update(array.tobytes())
        name = weights.hexdigest()[:40] if self.adapted else self.revision
        name += f"-{self.usage.window}" * bool(self.usage.window) + "-prefixed" * bool(self.usage.prefix)
        return name + ("-cuda" if self.device.type == "cuda" else "-bf16" * self.cpu_bf16)

    @cached_property
    def model(self) -> Any:
        model = self.fresh_model()
        if self.cpu_bf16:
            multiply_in_bf16(model)
        return model

    def fresh_model(self) -> Any:
        """A copy of its own, as it was pretrained or adapted."""
        from transformers import AutoModel

        try:
            cut: dict[str, Any] = {"num_hidden_layers": self.depth} if self.depth < self.layers else {}
            model, loading = AutoModel.from_pretrained(
                self.folder, dtype=torch.float32, output_loading_info=True, **NO_REMOTE_CODE, **cut
            )
            model.config.use_cache = False  # a decoder would keep every layer's keys for a next token
            # transformers fills in missing weights at random. Only the pooler's are never used.
            if missing := sorted(name for name in loading["missing_keys"] if "pooler" not in name):
                raise ModelError(f"{len(missing)} of its weights are missing, such as {missing[0]}")
        except Exception as error:
            raise self._unusable(error) from error
        if self.adapted:  # they have no pooler
            adapted = {name: torch.tensor(each) for name, each in self.adapted.items()}
            model.load_state_dict(adapted, strict=False)
        quicken_inference(model)
        return model.to(self.device).eval()

    def encode(self, batch: Sequence[Pieces]) -> list[Array]:
        """fp16 [vectors, dimension] per example: one per wordpiece, or for tagging one per word."""
        return [layers[0] for layers in self.encode_layers(batch, [self.depth])]

    def encode_layers(self, batch: Sequence[Pieces], depths: Sequence[int]) -> list[Array]:
        """fp16 [depths, vectors, dimension] per example, from one pass."""
        windows = [list(self.windows(pieces)) for pieces in batch]
        states = iter(self._layers([window for example in windows for window, _ in example], depths))
        encoded = []
        for pieces, example in zip(batch, windows, strict=True):
            vectors = np.concatenate([next(states)[:, kept] for _, kept in example], axis=1)
            if (starts := pieces.word_starts) is not None:
                sizes = np.diff(starts, append=vectors.shape[1])
                vectors = np.add.reduceat(vectors, starts, axis=1, dtype=np.float32) / sizes[:, None]
            encoded.append(torch.from_numpy(vectors).half().numpy())  # NumPy's own cast is much slower
        return encoded

    def batches(self, examples: Sequence[Pieces]) -> list[Array]:
        """Their positions, in batches that need little padding, longest first."""
        widths = np.array([self._width(len(next(self.windows(each))[0].ids)) for each in examples], np.int64)
        return self._of_one_width(widths, np.maximum(widths, [len(each.ids) for each in examples]))

    def _of_one_width(self, widths: Array, sizes: Array) -> list[Array]:
        alike = (np.flatnonzero(widths == width) for width in np.unique(widths)[::-1])
        return [rows[part] for rows in alike for part in by_token_budget(sizes[rows], self.batch_tokens)]

    @property
    def batch_tokens(self) -> int:
        return _BATCH_TOKENS[self.device.type]

    def _width(self, length: int) -> int:
        """What a row is padded to. On a CPU it follows from the row alone, so its batch cannot move its last bits.

        A GPU's kernels vary with the batch anyway, and want large ones, so there it is 0: pad to the longest.
        """
        if self.device.type != "cpu":
            return 0
        step = 1 << max(0, (length - 1).bit_length() - 4)
        return min(self.limit, -(-length // step) * step)

    def _layers(self, inputs: Sequence[Pieces], depths: Sequence[int]) -> list[Array]:
        """[depths, padded length, dimension] per input."""
        model, found = self.model, dict[int, Array]()
        lengths = [len(each.ids) for each in inputs]
        widths = np.array([*map(self._width, lengths)])
        precision = torch.autocast(self.device.type, torch.bfloat16) if _has_bf16(self.device) else None
        # Vectors are kept in fp16, so a GPU need send no more.
        sent = torch.float16 if self.device.type == "cuda" else torch.float32
        with torch.inference_mode(), attention_for_any_shape(), precision or nullcontext():
            # One text may have more windows than fit one pass.
            for rows in self._of_one_width(widths, np.where(widths, widths, max(lengths))):
                feed = self.feed([inputs[row] for row in rows], int(widths[rows[0]]))
                output = model(**feed, output_hidden_states=min(depths) < self.depth)
                layers = [
                    output.last_hidden_state if depth == self.depth else output.hidden_states[depth]
                    for depth in depths
                ]
                found.update(zip(rows, torch.stack(layers, dim=1).to(sent).cpu().numpy(), strict=True))
        return [found[row] for row in range(len(inputs))]

    @property
    def has_bf16(self) -> bool:
        return self.cpu_bf16 or _has_bf16(self.device)

    def states(
        self, model: Any, inputs: Sequence[Pieces], replay: Replay | None = None
    ) -> tuple[torch.Tensor, Array]:
        """The model's last layer as [places, dimension], and the place at which each input starts."""
        lengths, packs = np.array([len(each.ids) for each in inputs]), self.config.model_type in _PACKABLE
        if packs and replay and (fixed := replay.packing(lengths)):
            return replay(self._packed_feed(model, inputs, fixed)).flatten(0, 1), fixed.starts
        packing = Packing.side_by_side(lengths) if packs else Packing.padded(lengths)
        feed = self._packed_feed(model, inputs, packing) if packs else self.feed(inputs, 0)
        size, run = max(1, 2 * self.batch_tokens // packing.shape[1]), LastLayer(model, tuple(feed))
        if packing.shape[0] <= size:
            return run(*feed.values()).flatten(0, 1), packing.starts
        # The windows of a long text are computed again for their gradients, as they would not fit in memory.
        parts = zip(*(each.split(size) for each in feed.values()), strict=True)
        states = torch.cat([checkpoint(run, *part, use_reentrant=False) for part in parts])
        return states.flatten(0, 1), packing.starts

    def feed(self, inputs: Sequence[Pieces], width: int) -> dict[str, torch.Tensor]:
        """A row for each input, padded to `width`, or with 0 to the longest."""
        packing = Packing.padded(np.array([len(each.ids) for each in inputs]), width)
        return self._on_device(inputs, packing, attention_mask=packing.laid_out(1))

    def _packed_feed(self, model: Any, inputs: Sequence[Pieces], packing: Packing) -> dict[str, torch.Tensor]:
        """Each input counts its own positions, and attends to itself alone."""
        padding = model.embeddings.position_embeddings.padding_idx  # RoBERTa counts from past it
        owners = packing.laid_out(np.repeat(np.arange(len(inputs)), packing.lengths), -1)
        return self._on_device(
            inputs,
            packing,
            position_ids=packing.laid_out(packing.positions + (0 if padding is None else padding + 1)),
            attention_mask=np.float32(_MASKED) * (owners[:, None, :, None] != owners[:, None, None]),
        )

    def _on_device(
        self, inputs: Sequence[Pieces], packing: Packing, **feed: Array
    ) -> dict[str, torch.Tensor]:
        before_encoding(self.device)
        ids = np.concatenate([each.ids for each in inputs])
        feed["input_ids"] = packing.laid_out(ids, self.tokenizer.pad_token_id or 0)
        if self._second_segment is not None:
            seconds = [len(each.ids) if each.second_text is None else each.second_text for each in inputs]
            in_second = packing.positions >= np.repeat(seconds, packing.lengths)
            feed["token_type_ids"] = packing.laid_out(self._second_segment * in_second)
        return {name: to_device(array, self.device) for name, array in feed.items()}


def _usable_positions(config: Any) -> int:
    """RoBERTa and its kin count positions from past the padding id. Only the model's own table says so."""
    from transformers import AutoModel

    positions: int = getattr(config, "max_position_embeddings", -1)
    if positions <= 0:
        return MAX_PIECES
    with torch.device("meta"):
        modules = AutoModel.from_config(config, trust_remote_code=False).named_modules()
    table = next((module for name, module in modules if name.endswith("position_embeddings")), None)
    padding = getattr(table, "padding_idx", None)
    return positions if padding is None else positions - int(padding) - 1


def _has_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
