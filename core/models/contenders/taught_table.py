"""An encoder's token table whose vectors learn from a teacher. It costs no more to serve than the table's probe."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ...store.models import SavedModel
from ...study import Contender, Manifest, Recipe
from ..embeddings.inputs import MAX_WORDS
from .base import Advance, Assignment, Choice, Fit, Model
from .finetuned import TAUGHT, FineTuning, cut_encoder_named
from .pooling import Probe
from .token_tables import OnPieceVectors, TokenTable
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

_FEWEST_TEXTS = 3  # with a piece, for its vector to change; a changed vector shows that the piece was there


class TaughtTable(OnPieceVectors, FineTuning):
    family = "taught-table"
    method = "taught"
    title = "{}'s taught token table"
    levels = ("row",)

    def parse(self, name: str, bert: str) -> Choice | None:
        found = cut_encoder_named(name, bert, TAUGHT)
        return (
            Choice(f"taught-{found[0]}", self.family, found[1], True, 0) if found and found[2] == 0 else None
        )

    def recipe(self, manifest: Manifest) -> Recipe:
        """Its passes cost next to nothing."""
        return super().recipe(manifest).replace(min_passes=6, batch_size=64)

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import TableFeatures

        vectors = self.load(contender.source, contender, workspace)
        columns = [vectors.ids(texts) for texts in workspace.inputs.columns]
        ids = [[np.array(text[:MAX_WORDS], np.int64) for text in row] for row in zip(*columns, strict=True)]
        return TableFeatures(vectors.table, ids, np.empty(0, np.int64))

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
        probe = Probe(TokenTable(), saved, device)
        vectors = self.load(probe.contender.source, probe.contender, probe.workspace)
        vectors.table[saved.weights["pieces"]] += saved.weights["changes"]
        return probe
