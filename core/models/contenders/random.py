"""Random circulant vectors under one of the paper's heads. A word's hash picks its row, so no word is stored."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...scoring import Array
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.random_table import RandomTable, hashed_row
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings import circulant
from ..embeddings.inputs import Inputs
from .base import Choice, Loaded, Model, Weights
from .networks import Network, NetworkKind
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import WordFeatures

# Formats 1 and 2 gave each of a study's words the next row, and so had to store a hash of every one.
_WORDS, _LISTED = "word_hashes", "circulant-seed"
_MEASURED_ROWS = 32 * circulant.DIMENSION  # for the scale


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
            revision=f"circulant-hashed-seed{workspace.seed}",
            dimension=circulant.DIMENSION,
            rms_norm=workspace.glove_norm or circulant.NOMINAL_RMS_NORM,
            truncated_rows=workspace.inputs.words.truncated_rows,
        )
        table = _Table(self.constants(contender, workspace).get(_WORDS), workspace.seed, contender)
        return Loaded(contender, table.features(workspace.inputs))

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        if not contender.revision.startswith(_LISTED):
            return {}
        return {_WORDS: _hashes(dict.fromkeys(workspace.inputs.random_keys))}

    def model(self, saved: SavedModel, device: str) -> Model:
        return _UnderHead(saved, device)


def lists_words(saved: SavedModel) -> bool:
    return _WORDS in saved.weights


class _Table:
    def __init__(self, listed: Array | None, seed: int, contender: Contender) -> None:
        self._row_of = None if listed is None else {each: row for row, each in enumerate(listed.tolist())}
        self._seed, rows = seed, _MEASURED_ROWS if listed is None else len(listed)
        self.scale = circulant.scale_for(seed, rows, contender.rms_norm or circulant.NOMINAL_RMS_NORM)

    def features(self, inputs: Inputs) -> "WordFeatures":
        from ..embeddings.features import WordFeatures

        keys, words = inputs.random_keys, inputs.words
        if self._row_of is None:
            numbers = np.array([hashed_row(key, circulant.DIMENSION) for key in keys], np.int64)
        else:
            rows = zip(keys, map(self._row_of.get, _hashes(keys).tolist()), strict=True)
            numbers = circulant.row_numbers({key: row for key, row in rows if row is not None}, keys)
        return WordFeatures(
            circulant.CirculantRows(self._seed, numbers, self.scale), words.ids, words.lengths
        )


class _UnderHead(Network):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self._table = _Table(saved.weights.get(_WORDS), saved.card.seed, saved.card.contender)

    def features(self, inputs: Inputs) -> "WordFeatures":
        return self._table.features(inputs)

    def export(self, folder: Path, int8: bool) -> Exported:
        """A list of words is never written, so a model that has one must be trained again before it ships."""
        rows = {"seed": self.card.seed, "scale": self._table.scale, "dimension": circulant.DIMENSION}
        return self.export_over(folder, Step(RandomTable, cased=self.task.per_word, **rows))


def _hashes(words: Iterable[str]) -> Array:
    return np.frombuffer(
        b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words), "<i8"
    )
