"""Random circulant vectors under one of the paper's heads."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..embeddings import circulant
from ..embeddings.inputs import Inputs
from ..export.steps import Exported, Step
from ..scoring import Array
from ..standalone.random_table import RandomTable
from ..store.models import SavedModel
from ..study import Contender
from .base import Choice, Loaded, Model, Weights
from .networks import Network, NetworkKind
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import WordFeatures

_WORDS = "word_hashes"  # of the study's words, in the order of their rows; a model holds none of the text


class RandomVectors(NetworkKind):
    family = "random"
    role = "cheap"
    loads_last = True

    def parse(self, name: str, bert: str) -> Choice | None:
        return Choice(name, self.family, name) if name == "random" else None

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        contender = stored or self.contender(
            choice,
            "Random",
            revision=f"circulant-seed{workspace.seed}",
            dimension=circulant.DIMENSION,
            rms_norm=workspace.glove_norm or circulant.NOMINAL_RMS_NORM,
            truncated_rows=workspace.inputs.words.truncated_rows,
        )
        table = _Table(self.constants(contender, workspace)[_WORDS], workspace.seed, contender)
        return Loaded(contender, table.features(workspace.inputs))

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        return {_WORDS: _hashes(dict.fromkeys(workspace.inputs.random_keys))}

    def model(self, saved: SavedModel, device: str) -> Model:
        return _UnderHead(saved, device)


class _Table:
    def __init__(self, hashes: Array, seed: int, contender: Contender) -> None:
        self._row_of, self._seed = {each: row for row, each in enumerate(hashes.tolist())}, seed
        self.scale = circulant.scale_for(seed, len(hashes), contender.rms_norm or circulant.NOMINAL_RMS_NORM)

    def features(self, inputs: Inputs) -> "WordFeatures":
        from ..embeddings.features import WordFeatures

        keys, words = inputs.random_keys, inputs.words
        rows = zip(keys, map(self._row_of.get, _hashes(keys).tolist()), strict=True)
        numbers = circulant.row_numbers({key: row for key, row in rows if row is not None}, keys)
        return WordFeatures(
            circulant.CirculantRows(self._seed, numbers, self.scale), words.ids, words.lengths
        )


class _UnderHead(Network):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self._table = _Table(saved.weights[_WORDS], saved.card.seed, saved.card.contender)

    def features(self, inputs: Inputs) -> "WordFeatures":
        return self._table.features(inputs)

    def export(self, folder: Path, int8: bool) -> Exported:
        np.save(folder / "words.npy", self.weights[_WORDS])
        rows = {"seed": self.card.seed, "scale": self._table.scale, "dimension": circulant.DIMENSION}
        return self.export_over(folder, Step(RandomTable, cased=self.task.per_word, **rows))


def _hashes(words: Iterable[str]) -> Array:
    return np.frombuffer(
        b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words), "<i8"
    )
