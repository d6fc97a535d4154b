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
from .base import Choice, Weights
from .networks import NetworkKind
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

# Formats 1 and 2 gave each of a study's words the next row, and so had to store a hash of every one.
_WORDS, _LISTED = "word_hashes", "circulant-seed"
_MEASURED_ROWS = 32 * circulant.DIMENSION  # for the scale


class RandomVectors(NetworkKind):
    family = "random"
    role = "cheap"
    needs_words = True
    loads_last = True

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        facts = {
            "revision": f"circulant-hashed-seed{workspace.seed}",
            "dimension": circulant.DIMENSION,
            "rms_norm": workspace.glove_norm or circulant.NOMINAL_RMS_NORM,
            "truncated_rows": workspace.inputs.words.truncated_rows,
        }
        return [self.contender(choice, "Random", **facts)]

    def constants(self, contender: Contender, workspace: Workspace) -> Weights:
        if not contender.revision.startswith(_LISTED):
            return {}
        return {_WORDS: _hashes(dict.fromkeys(workspace.inputs.random_keys))}

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import WordFeatures

        keys, words = workspace.inputs.random_keys, workspace.inputs.words
        listed, scale = workspace.once(contender, lambda: self._listed_and_scale(contender, workspace))
        if listed:
            rows = zip(keys, map(listed.get, _hashes(keys).tolist()), strict=True)
            numbers = circulant.row_numbers({key: row for key, row in rows if row is not None}, keys)
        else:
            numbers = np.array([hashed_row(key, circulant.DIMENSION) for key in keys], np.int64)
        return WordFeatures(circulant.CirculantRows(workspace.seed, numbers, scale), words.ids, words.lengths)

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        """A list of words is never written, so a model that has one must be trained again before it ships."""
        scale = self._listed_and_scale(contender, workspace)[1]
        rows = {"seed": workspace.seed, "scale": scale, "dimension": circulant.DIMENSION}
        return Exported([Step(RandomTable, cased=workspace.task.per_word, **rows)])

    def _listed_and_scale(self, contender: Contender, workspace: Workspace) -> tuple[dict[int, int], float]:
        """The row of each listed word's hash, and the factor on all rows."""
        hashes = (workspace.weights or self.constants(contender, workspace)).get(_WORDS, np.empty(0))
        norm = contender.rms_norm or circulant.NOMINAL_RMS_NORM
        scale = circulant.scale_for(workspace.seed, len(hashes) or _MEASURED_ROWS, norm)
        return {each: row for row, each in enumerate(hashes.tolist())}, scale


def lists_words(saved: SavedModel) -> bool:
    return _WORDS in saved.weights


def _hashes(words: Iterable[str]) -> Array:
    return np.frombuffer(
        b"".join(hashlib.blake2b(word.encode(), digest_size=8).digest() for word in words), "<i8"
    )
