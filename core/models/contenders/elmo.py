"""ELMo, frozen: under one of the paper's heads, or pooled under a linear model."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...scoring import Array, Gold
from ...shipping.export.steps import Exported, Step
from ...shipping.runtime.elmo_encoder import ElmoEncoder
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings.elmo_files import RELEASED
from ..embeddings.inputs import Inputs
from ..fitting.folds import Solver
from ..fitting.work import Plan, Work, elmo_work
from .base import RUNG_PREFIX, Advance, Choice, Loaded, Model, key_for
from .networks import Network, NetworkKind
from .pooling import DenseRung, Probe, dense_features, static_table
from .workspace import Workspace, require_unchanged

if TYPE_CHECKING:
    from ..embeddings.elmo import ElmoEmbedder
    from ..embeddings.features import EncoderFeatures

_PREFIX = "elmo:"


class FrozenElmo(NetworkKind):
    family = "elmo"
    role = "contextual"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = _elmo_named(name)
        return found and Choice(found[0], self.family, found[1])

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return elmo_work(contender, plan, rows)

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        elmo = _load(choice.source, workspace.device, stored)
        contender = self.contender(choice, elmo.files.name, **_facts(elmo, workspace.inputs))
        return Loaded(contender, _features(elmo, workspace.inputs, workspace))

    def model(self, saved: SavedModel, device: str) -> Model:
        return _UnderHead(saved, device)


class ElmoProbe(DenseRung):
    family = "elmo-probe"
    role = "contextual"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = _elmo_named(name.removeprefix(RUNG_PREFIX)) if name.startswith(RUNG_PREFIX) else None
        return found and Choice(f"{found[0]}-probe", self.family, found[1], cross_validated=True)

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return elmo_work(contender, plan, rows)

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        elmo = _load(choice.source, workspace.device, None)
        how = "word by word" if workspace.inputs.per_word else "pooled"
        return [self.contender(choice, f"{elmo.files.name} {how}", **_facts(elmo, workspace.inputs))]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        features = _features(_load(rungs[0].source, workspace.device, rungs[0]), workspace.inputs, workspace)
        return iter([dense_features(_table(features, workspace.inputs, advance), workspace, gold, basis)])

    def model(self, saved: SavedModel, device: str) -> Model:
        return _Pooled(saved, device)


class _UnderHead(Network):
    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        self.elmo = _load(saved.card.contender.source, device, saved.card.contender)

    def features(self, inputs: Inputs) -> "EncoderFeatures":
        return _features(self.elmo, inputs)

    def export(self, folder: Path, int8: bool) -> Exported:
        return self.export_over(folder, _exported(self.elmo, folder))


class _Pooled(Probe):
    needs_words = True
    has_context = True

    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved)
        self.elmo = _load(saved.card.contender.source, device, saved.card.contender)

    def table(self, inputs: Inputs) -> Array:
        return _table(_features(self.elmo, inputs), inputs, lambda share: None)

    def export(self, folder: Path, int8: bool) -> Exported:
        return self.export_pooled(folder, _exported(self.elmo, folder))


def _elmo_named(name: str) -> tuple[str, str] | None:
    """Its key and its source. The key keeps a user's files from passing for a released model."""
    if name in RELEASED:
        return name, name
    if not name.startswith(_PREFIX) or not (path := name.removeprefix(_PREFIX).strip()):
        return None
    # A folder that is called elmo is still a folder.
    return key_for("elmo-from", Path(path).name), f"./{path}" if path in RELEASED else path


def _load(source: str, device: str, stored: Contender | None) -> "ElmoEmbedder":
    import torch

    from ..embeddings.elmo import ElmoEmbedder

    elmo = ElmoEmbedder(source, torch.device(device))
    require_unchanged(stored, elmo.revision)
    return elmo


def _facts(elmo: "ElmoEmbedder", inputs: Inputs) -> dict[str, Any]:
    return {
        "source": elmo.files.source,
        "revision": elmo.revision,
        "dimension": elmo.dimension,
        "depth": elmo.shape["layers"],
        "base_name": elmo.files.name,
        "english_only": elmo.files.source in RELEASED,
        "truncated_rows": inputs.words.truncated_rows,
    }


def _features(elmo: "ElmoEmbedder", inputs: Inputs, caching: Workspace | None = None) -> "EncoderFeatures":
    from ..embeddings.features import EncoderFeatures

    return EncoderFeatures(elmo, elmo.pieces(inputs.words), caching.cache(elmo) if caching else None)


def _table(features: "EncoderFeatures", inputs: Inputs, advance: Advance) -> Array:
    rows = np.arange(len(features.lengths))
    features.prepare(rows.tolist(), advance)
    if inputs.per_word:
        return features.vectors_of(rows)[0]
    vectors = (features.vectors_of(row)[0].astype(np.float32) for row in rows[:, None])
    texts = (np.split(each, sizes[:-1]) for each, sizes in zip(vectors, features.lengths, strict=True))
    return static_table((text for own in texts for text in own), inputs)


def _exported(elmo: "ElmoEmbedder", folder: Path) -> Step:
    elmo.write(folder)
    return Step(ElmoEncoder, shape=elmo.shape)
