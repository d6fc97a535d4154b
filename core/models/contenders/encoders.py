"""A transformer encoder: what the kinds that use one share, and one that is frozen under the paper's heads."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from os.path import expanduser, isdir
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ...shipping.export.steps import Exported
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings.inputs import Inputs
from ..embeddings.known import KNOWN_ENCODERS, SHORT_NAMES, full_source, is_english_only
from ..fitting.work import Plan, Work, encoding_work
from .base import Choice, Loaded, Model, key_for
from .networks import Network, NetworkKind
from .workspace import Workspace, load_encoder

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder, Pieces
    from ..embeddings.features import Features

# pathlib's own tests raise on names that are too long.
# ruff: noqa: PTH111, PTH112

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_VECTOR_ENDINGS = (".txt", ".vec", ".bin", ".gz", ".w2v", ".zip")


def encoder_named(name: str, bert: str, prefix: str = "") -> tuple[str, str] | None:
    """Its key and its source. The key's prefix keeps a folder called bert from passing for the real one."""
    if not name.startswith(prefix):
        return None
    name = name.removeprefix(prefix).strip()
    source, path = full_source(name), Path(expanduser(name))
    if name == "bert" or (source == bert and name not in SHORT_NAMES):
        return "bert", bert
    if source in KNOWN_ENCODERS:
        return KNOWN_ENCODERS[source].key or key_for("enc", source), source
    if name and isdir(path):
        return key_for("enc", path.resolve().name), name
    if _HUB_ID.fullmatch(name) and not name.lower().endswith(_VECTOR_ENDINGS):
        return key_for("enc", name), name
    return None


def cut_name(encoder: str, depth: int, layers: int) -> str:
    if depth == layers:
        return f"{layers}-layer {encoder}"
    return f"{encoder} cut to {depth} layer{'s' if depth > 1 else ''}"


def pieces_of(inputs: Inputs, encoder: "Encoder", most: int | None) -> list["Pieces"]:
    return [encoder.cut(pieces, most) for pieces in inputs.pieces(encoder)]


def encoder_facts(encoder: "Encoder", pieces: Sequence["Pieces"], most: int | None = None) -> dict[str, Any]:
    return {
        "most_pieces": most,
        "usage": encoder.usage,
        "source": encoder.source,
        "revision": encoder.revision,
        "dimension": encoder.dimension,
        "depth": encoder.depth,
        "base_name": encoder.name,
        "english_only": is_english_only(encoder.source),
        "truncated_rows": sum(example.truncated for example in pieces),
    }


class EncoderKind(NetworkKind):
    reads_windows = True
    title: ClassVar[str] = "{}"  # around the encoder's name

    def load(self, choice: Choice, workspace: Workspace, stored: Contender | None) -> Loaded:
        return self.load_on(workspace.encoder(choice.source, stored), choice, workspace, stored)

    def load_on(
        self, encoder: "Encoder", choice: Choice, workspace: Workspace, stored: Contender | None
    ) -> Loaded:
        most = self.most_pieces(workspace.task, stored)
        pieces = pieces_of(workspace.inputs, encoder, most)
        contender = self.contender(
            choice, self.name_on(encoder, choice), **encoder_facts(encoder, pieces, most)
        )
        return Loaded(contender, self.features(encoder, pieces, workspace))

    def name_on(self, encoder: "Encoder", choice: Choice) -> str:
        return self.title.format(encoder.name)

    @abstractmethod
    def features(self, encoder: "Encoder", pieces: list["Pieces"], workspace: Workspace) -> "Features": ...


class FrozenEncoder(EncoderKind):
    family = "contextual"
    role = "contextual"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert)
        return found and Choice(found[0], self.family, found[1])

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return encoding_work(contender, plan, rows)

    def features(self, encoder: "Encoder", pieces: list["Pieces"], workspace: Workspace) -> "Features":
        from ..embeddings.features import EncoderFeatures

        return EncoderFeatures(encoder, pieces, workspace.cache(encoder))

    def model(self, saved: SavedModel, device: str) -> Model:
        return FrozenModel(saved, device)


class EncoderModel(Network):
    """With the encoder's own weights among its stored ones."""

    needs_words = False

    def __init__(self, saved: SavedModel, device: str) -> None:
        super().__init__(saved, device)
        contender = saved.card.contender
        self.encoder = load_encoder(contender.source, device, contender, contender.depth)
        self._most = contender.most_pieces

    def features(self, inputs: Inputs) -> "Features":
        from ..embeddings.features import PieceFeatures

        return PieceFeatures(self.encoder, pieces_of(inputs, self.encoder, self._most))

    def avoid_bf16(self) -> None:
        self.encoder.cpu_bf16 = False

    def export(self, folder: Path, int8: bool) -> Exported:
        import torch

        from ...shipping.export.heads import under

        network, tuned = self.encoder.fresh_model(), under("body.model.", self.weights)
        network.load_state_dict(
            network.state_dict() | {name: torch.tensor(each) for name, each in tuned.items()}
        )
        return self._export(folder, network, int8, texts=1)

    def _export(self, folder: Path, network: Any, int8: bool, texts: int) -> Exported:
        from ...shipping.export.encoder import export_encoder

        below = export_encoder(folder, self.encoder, network, int8, self.task.per_word, self._most, texts > 1)
        return self.export_on_encoder(folder, below, texts)


class FrozenModel(EncoderModel):
    def features(self, inputs: Inputs) -> "Features":
        from ..embeddings.features import EncoderFeatures

        return EncoderFeatures(self.encoder, pieces_of(inputs, self.encoder, self._most), None)

    def export(self, folder: Path, int8: bool) -> Exported:
        return self._export(folder, self.encoder.fresh_model(), int8, self.task.texts_per_row)
