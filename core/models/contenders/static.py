"""Pretrained word vectors: under one of the paper's heads, or pooled under a linear model."""

from collections.abc import Iterator, Sequence
from os.path import expanduser, isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import ModelError, Option
from ...scoring import Array, Gold
from ...shipping.export.steps import Exported
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings.inputs import Inputs, Words
from ..embeddings.static import StaticVectors
from ..fitting.folds import Solver
from .base import RUNG_PREFIX, Advance, Choice, Loaded, Model, key_for
from .networks import Network, NetworkKind
from .pooling import DenseRung, Probe, dense_features, static_table
from .workspace import GLOVES, NAMED_VECTORS, Workspace, load_vectors

if TYPE_CHECKING:
    from ..embeddings.features import WordFeatures

# pathlib's own tests raise on names that are too long.
# ruff: noqa: PTH111, PTH113


class WordVectors(NetworkKind):
    family = "static"
    role = "cheap"

    def parse(self, name: str, bert: str) -> Choice | None:
        return Choice(key, self.family, name) if (key := _key(name)) else None

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        vectors, words = workspace.vectors(choice.source, stored), workspace.inputs.words
        table = vectors.lookup(words.vocabulary)
        contender = self.contender(choice, vectors.name, **_facts(vectors, table, words))
        if choice.source in NAMED_VECTORS and workspace.glove_norm is None:
            workspace.glove_norm = contender.rms_norm
        return Loaded(contender, _word_features(table, words))

    def model(self, saved: SavedModel, device: str) -> Model:
        return _UnderHead(saved, device)


class PooledVectors(DenseRung):
    family = "pooled"
    role = "cheap"

    def parse(self, name: str, bert: str) -> Choice | None:
        source = name.removeprefix(RUNG_PREFIX)
        key = _key(source) if source != name else None
        return Choice(f"{key}-pooled", self.family, source, cross_validated=True) if key else None

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        vectors, words = workspace.vectors(choice.source), workspace.inputs.words
        how = "in a window" if workspace.inputs.per_word else "pooled"
        facts = _facts(vectors, vectors.lookup(words.vocabulary), words)
        return [self.contender(choice, f"{vectors.name} {how}", **facts)]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        table = _pooled(workspace.vectors(rungs[0].source, rungs[0]), rungs[0], workspace.inputs)
        yield dense_features(table, workspace, gold, basis)

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Pooled(saved)


class _UnderHead(Network):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self.vectors = load_vectors(saved.card.contender.source, saved.card.contender)

    def features(self, inputs: Inputs) -> "WordFeatures":
        return _word_features(_table(self.vectors, self.card.contender, inputs.words), inputs.words)

    def export(self, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.word_vectors import export_word_vectors

        return self.export_over(folder, export_word_vectors(folder, self.vectors))


class _Pooled(Probe):
    needs_words = True

    def __init__(self, saved: SavedModel) -> None:
        super().__init__(saved)
        self.vectors = load_vectors(saved.card.contender.source, saved.card.contender)

    def table(self, inputs: Inputs) -> Array:
        return _pooled(self.vectors, self.card.contender, inputs)

    def export(self, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.word_vectors import export_word_vectors

        return self.export_pooled(folder, export_word_vectors(folder, self.vectors))


def _key(name: str) -> str | None:
    """The prefix keeps a file called glove.txt from passing for the GloVe that worthit checks."""
    if name in NAMED_VECTORS:
        return name
    return key_for("file", Path(name).name) if isfile(expanduser(name)) else None


def _table(vectors: StaticVectors, contender: Contender, words: Words) -> Array:
    """A new text may have no known word."""
    if vectors.find({*words.vocabulary, *map(str.lower, words.vocabulary)}):
        return vectors.lookup(words.vocabulary)
    return np.zeros((len(words.vocabulary), contender.dimension), np.float32)


def _pooled(vectors: StaticVectors, contender: Contender, inputs: Inputs) -> Array:
    words, table = inputs.words, _table(vectors, contender, inputs.words)
    texts = (
        text
        for ids, sizes in zip(words.ids, words.lengths, strict=True)
        for text in np.split(ids, sizes[:-1])
    )
    return static_table((table[text] for text in texts), inputs)


def _word_features(table: Array, words: Words) -> "WordFeatures":
    from ..embeddings.features import WordFeatures

    return WordFeatures(table, words.ids, words.lengths)


def _facts(vectors: StaticVectors, table: Array, words: Words) -> dict[str, Any]:
    squares = np.einsum("wd,wd->w", table, table)
    if not np.isfinite(squares).all():  # too large for float32
        squares = np.einsum("wd,wd->w", table, table, dtype=np.float64)
    covered = squares > 0
    if not covered.any():
        raise ModelError(
            f"{vectors.name} has a vector for none of the dataset's words.",
            "Name vectors of the dataset's language in ",
            Option("embeddings"),
            ", or leave these out.",
        )
    return {
        "source": vectors.source,
        "revision": vectors.revision,
        "dimension": table.shape[1],
        "english_only": vectors.source in GLOVES,
        "coverage": float(covered[np.concatenate(words.ids)].mean()),
        "rms_norm": float(np.sqrt(squares[covered].mean())),
        "truncated_rows": words.truncated_rows,
    }
