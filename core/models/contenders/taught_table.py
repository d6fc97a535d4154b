"""An encoder's token table whose vectors learn from a teacher. It costs no more to serve than the table's probe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...store.models import SavedModel
from ...study import Contender, Manifest, Recipe
from ...tasks.base import Task
from ..embeddings.inputs import MAX_WORDS
from .base import Advance, Assignment, Choice, Fit, Loaded, Model
from .finetuned import TAUGHT, FineTuning, cut_encoder_named
from .token_tables import PooledPieces, TokenTable
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

_FEWEST_TEXTS = 3  # with a piece, for its vector to change; a changed vector shows that the piece was there


class TaughtTable(FineTuning):
    family = "taught-table"
    role = "cheap"
    method = "taught"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = cut_encoder_named(name, bert, TAUGHT)
        return (
            Choice(f"taught-{found[0]}", self.family, found[1], True, 0) if found and found[2] == 0 else None
        )

    def applies(self, task: Task) -> bool:
        return task.is_linear and not task.per_word

    def recipe(self, manifest: Manifest) -> Recipe:
        """Its passes cost next to nothing."""
        return super().recipe(manifest).model_copy(update={"min_passes": 6, "batch_size": 64})

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        from ..embeddings.features import TableFeatures

        vectors = TokenTable().vectors(choice.source, stored)
        columns = [vectors.ids(texts) for texts in workspace.inputs.columns]
        ids = [[np.array(text[:MAX_WORDS], np.int64) for text in row] for row in zip(*columns, strict=True)]
        contender = self.contender(choice, f"{vectors.base_name}'s taught token table", **vectors.facts)
        return Loaded(contender, TableFeatures(vectors.table, ids, np.empty(0, np.int64)))

    def fit(self, job: Assignment, features: "Features", device: str, advance: Advance) -> Iterator[Fit]:
        """On the CPU, as its steps are too small for a GPU."""
        from ..embeddings.features import TableFeatures

        assert isinstance(features, TableFeatures)
        distinct = {tuple(np.unique(np.concatenate(row))) for row in features.ids[: job.n_train]}
        learning = np.flatnonzero(np.bincount([piece for row in distinct for piece in row]) >= _FEWEST_TEXTS)
        for fit in super().fit(job, TableFeatures(features.table, features.ids, learning), "cpu", advance):
            own = {name: array.astype(np.float32) for name, array in fit.weights.items()}
            spread, mean = own.get("spread", 1), own.get("mean", 0)  # a regressor's
            linear = {"matrix": spread * own["output.weight"].T, "bias": spread * own["output.bias"] + mean}
            yield replace(
                fit, weights={"pieces": learning, "changes": fit.weights["body.changes.weight"][1:], **linear}
            )

    def model(self, saved: SavedModel, device: str) -> Model:
        vectors = TokenTable().vectors(saved.card.contender.source, saved.card.contender)
        vectors.table[saved.weights["pieces"]] += saved.weights["changes"]
        return PooledPieces(saved, vectors)
