"""Pretrained word vectors: under one of the paper's heads, or pooled under a linear model."""

from os.path import expanduser, isfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import ModelError, Option
from ...scoring import Array
from ...shipping.export.steps import Exported
from ...study import Contender
from ..embeddings.inputs import Words
from ..embeddings.static import StaticVectors
from .base import RUNG_PREFIX, Advance, Choice, key_for
from .embedding import EmbeddingKind
from .networks import NetworkKind
from .pooling import DenseRung
from .workspace import GLOVES, NAMED_VECTORS, Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

# pathlib's own tests raise on names that are too long.
# ruff: noqa: PTH111, PTH113


class _OnWordVectors(EmbeddingKind):
    role = "cheap"
    needs_words = True

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> StaticVectors:
        return workspace.vectors(source, stored)

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        vectors, inputs = workspace.vectors(choice.source), workspace.inputs
        name = f"{vectors.name} {inputs.pooling_name()}" if choice.cross_validated else vectors.name
        return [self.contender(choice, name, **_facts(vectors, inputs.words))]

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.words import export_word_vectors

        return Exported([export_word_vectors(folder, workspace.vectors(contender.source, contender))])


class WordVectors(_OnWordVectors, NetworkKind):
    family = "static"

    def parse(self, name: str, bert: str) -> Choice | None:
        return Choice(key, self.family, name) if (key := _key(name)) else None

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import WordFeatures

        words = workspace.inputs.words
        return WordFeatures(_of_each_word(contender, workspace), words.ids, words.lengths)


class PooledVectors(_OnWordVectors, DenseRung):
    family = "pooled"

    def parse(self, name: str, bert: str) -> Choice | None:
        source = name.removeprefix(RUNG_PREFIX)
        key = _key(source) if source != name else None
        return Choice(f"{key}-pooled", self.family, source, cross_validated=True) if key else None

    def table(self, contender: Contender, workspace: Workspace, advance: Advance) -> Array:
        words, table = workspace.inputs.words, _of_each_word(contender, workspace)
        rows = (np.split(ids, sizes[:-1]) for ids, sizes in zip(words.ids, words.lengths, strict=True))
        return workspace.inputs.pooled(table[text] for texts in rows for text in texts)


def _key(name: str) -> str | None:
    """The prefix keeps a file called glove.txt from passing for the GloVe that worthit checks."""
    if name in NAMED_VECTORS:
        return name
    return key_for("file", Path(name).name) if isfile(expanduser(name)) else None


def _of_each_word(contender: Contender, workspace: Workspace) -> Array:
    vectors = workspace.vectors(contender.source, contender)
    return vectors.lookup(workspace.inputs.words.vocabulary, contender.dimension)


def _facts(vectors: StaticVectors, words: Words) -> dict[str, Any]:
    table = vectors.lookup(words.vocabulary)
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
