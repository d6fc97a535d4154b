"""Random circulant vectors under one of the paper's heads. A word's hash picks its row, so no word is stored."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.random_table import RandomTable, hashed_row
from ...store import migrations
from ...study import Contender
from ..embeddings import circulant
from .base import Choice, Weights
from .networks import NetworkKind
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.features import Features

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
        return migrations.word_list(contender, workspace.inputs.random_keys)

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import WordFeatures

        keys, words = workspace.inputs.random_keys, workspace.inputs.words
        row_of, scale = workspace.once(contender, lambda: self._rows_and_scale(contender, workspace))
        numbers = np.array([*map(row_of, keys)], np.int64)
        return WordFeatures(circulant.CirculantRows(workspace.seed, numbers, scale), words.ids, words.lengths)

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        """A list of words is never written, so a model that has one must be trained again before it ships."""
        scale = self._rows_and_scale(contender, workspace)[1]
        rows = {"seed": workspace.seed, "scale": scale, "dimension": circulant.DIMENSION}
        return Exported([Step(RandomTable, cased=workspace.task.cased, **rows)])

    def _rows_and_scale(
        self, contender: Contender, workspace: Workspace
    ) -> tuple[Callable[[str], int], float]:
        """What gives a word its row, and the factor on all rows."""
        listed = migrations.listed_rows(workspace.weights or self.constants(contender, workspace))
        rows, row_of = listed or (_MEASURED_ROWS, partial(hashed_row, dimension=circulant.DIMENSION))
        norm = contender.rms_norm or circulant.NOMINAL_RMS_NORM
        return row_of, circulant.scale_for(workspace.seed, rows, norm)
