"""ELMo, frozen: under one of the paper's heads, or pooled under a linear model."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...scoring import Array
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.elmo_encoder import ElmoEncoder
from ...study import Contender
from ..embeddings.elmo_files import RELEASED
from ..fitting.work import Plan, Work, elmo_work
from .base import RUNG_PREFIX, Advance, Choice, key_for
from .embedding import EmbeddingKind
from .networks import NetworkKind
from .pooling import DenseRung
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.elmo import ElmoEmbedder
    from ..embeddings.features import EncoderFeatures

_PREFIX = "elmo:"


class _OnElmo(EmbeddingKind):
    role = "contextual"
    needs_words = True

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return elmo_work(contender, plan, rows)

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> "ElmoEmbedder":
        return workspace.shared(_load, source, stored)

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        elmo, inputs = self.load(choice.source, None, workspace), workspace.inputs
        how = f" {inputs.pooling_name(has_context=True)}"
        facts = {
            "source": elmo.source,
            "revision": elmo.revision,
            "dimension": elmo.dimension,
            "depth": elmo.shape["layers"],
            "base_name": elmo.files.name,
            "english_only": elmo.source in RELEASED,
            "truncated_rows": inputs.words.truncated_rows,
        }
        return [self.contender(choice, elmo.files.name + how * choice.cross_validated, **facts)]

    def embed(self, contender: Contender, workspace: Workspace) -> "EncoderFeatures":
        from ..embeddings.features import EncoderFeatures

        elmo = self.load(contender.source, contender, workspace)
        return EncoderFeatures(elmo, elmo.pieces(workspace.inputs.words), workspace.cache(elmo))

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        elmo = self.load(contender.source, contender, workspace)
        elmo.write(folder)
        return Exported([Step(ElmoEncoder, shape=elmo.shape)])


class FrozenElmo(_OnElmo, NetworkKind):
    family = "elmo"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = _elmo_named(name)
        return found and Choice(found[0], self.family, found[1])


class ElmoProbe(_OnElmo, DenseRung):
    family = "elmo-probe"
    has_context = True

    def parse(self, name: str, bert: str) -> Choice | None:
        found = _elmo_named(name.removeprefix(RUNG_PREFIX)) if name.startswith(RUNG_PREFIX) else None
        return found and Choice(f"{found[0]}-probe", self.family, found[1], cross_validated=True)

    def table(self, contender: Contender, workspace: Workspace, advance: Advance) -> Array:
        features = self.embed(contender, workspace)
        rows = np.arange(len(features.lengths))
        features.prepare(rows.tolist(), advance)
        vectors = (features.vectors_of(row)[0].astype(np.float32) for row in rows[:, None])
        texts = (np.split(each, sizes[:-1]) for each, sizes in zip(vectors, features.lengths, strict=True))
        return workspace.inputs.pooled((text for own in texts for text in own), has_context=True)


def _elmo_named(name: str) -> tuple[str, str] | None:
    """Its key and its source. The key keeps a user's files from passing for a released model."""
    if name in RELEASED:
        return name, name
    if not name.startswith(_PREFIX) or not (path := name.removeprefix(_PREFIX).strip()):
        return None
    # A folder that is called elmo is still a folder.
    return key_for("elmo-from", Path(path).name), f"./{path}" if path in RELEASED else path


def _load(source: str, stored: Contender | None, device: str) -> "ElmoEmbedder":
    import torch

    from ..embeddings.elmo import ElmoEmbedder

    return ElmoEmbedder(source, torch.device(device))
