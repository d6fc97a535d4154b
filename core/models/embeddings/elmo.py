"""ELMo as a frozen encoder of words. Its pieces are their bytes, and a word's vector is the mean of its layers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ...scoring import Array
from ...shipping.runtime.elmo_layout import spelt
from ..nn.batch import by_token_budget
from ..nn.elmo import Elmo
from ..nn.memory import before_encoding, is_out_of_memory
from .elmo_files import ElmoFiles, unusable
from .inputs import Words
from .pieces import Pieces
from .sources import first_line

_BATCH_WORDS = 2048  # padding included


class ElmoEmbedder:
    def __init__(self, source: str, device: torch.device) -> None:
        self.files, self.device = ElmoFiles.of(source), device
        self.source, self.shape, self.revision = self.files.source, self.files.shape(), self.files.digest()
        self.cache_name = self.revision + "-cuda" * (device.type == "cuda")
        try:
            self.network = Elmo(self.shape, self.files.arrays(), device)
            self.dimension: int = self.network([spelt([b"a"], self.shape["characters"])])[0].shape[2]
        except (LookupError, RuntimeError, ValueError) as error:
            if isinstance(error, RuntimeError) and is_out_of_memory(error):
                raise
            raise unusable(source, f"its weights do not fit its options ({first_line(error)})") from error

    def pieces(self, words: Words) -> list[Pieces]:
        spellings, split = [word.encode() for word in words.vocabulary], []
        for ids, lengths in zip(words.ids, words.lengths, strict=True):
            own = [spellings[word] for word in ids]
            starts = np.cumsum([0, *map(len, own)], dtype=np.int32)[:-1]
            second = int(lengths[0]) if len(lengths) > 1 else None
            split.append(Pieces(np.frombuffer(b"".join(own), np.uint8), second, starts))
        return split

    def batches(self, examples: Sequence[Pieces]) -> list[Array]:
        return list(by_token_budget(np.array([each.vectors + 2 for each in examples]), _BATCH_WORDS))

    def encode(self, batch: Sequence[Pieces]) -> list[Array]:
        """fp16 [words, dimension] per example. Every text starts from a state of zeros, a pair's second too."""
        before_encoding(self.device)
        texts = [self._texts(each) for each in batch]
        layers = iter(self.network([text for own in texts for text in own]))
        return [torch.cat([next(layers).mean(0)[1:-1] for _ in own]).half().cpu().numpy() for own in texts]

    def _texts(self, pieces: Pieces) -> list[Array]:
        assert pieces.word_starts is not None
        words = [each.tobytes() for each in np.split(pieces.ids, pieces.word_starts)[1:]]
        second = pieces.second_text
        texts = [words] if second is None else [words[:second], words[second:]]
        return [spelt(text, self.shape["characters"]) for text in texts]

    def write(self, folder: Path) -> None:
        np.savez(folder / "elmo.npz", allow_pickle=False, **self.files.arrays())
