"""A transformer encoder: what the kinds that use one share, and one that is frozen under the paper's heads."""

import re
from collections.abc import Sequence
from os.path import expanduser, isdir
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...shipping.export.steps import Exported, under
from ...study import Contender
from ..embeddings.known import KNOWN_ENCODERS, SHORT_NAMES, full_source, is_english_only
from ..embeddings.pieces import Pieces
from ..fitting.work import Plan, Work, encoding_work
from .base import Choice, key_for
from .embedding import EmbeddingKind
from .networks import NetworkKind
from .workspace import Workspace

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder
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


def encoder_facts(encoder: "Encoder", pieces: Sequence[Pieces], most: int | None = None) -> dict[str, Any]:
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


class EncoderKind(EmbeddingKind):
    reads_windows = True
    title = "{}"

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> "Encoder":
        return workspace.encoder(source, stored)

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        encoder = self.load(choice.source, None, workspace).cut_to(choice.depth)
        is_plain = not choice.cross_validated and encoder.depth == encoder.layers
        name = encoder.name if is_plain else cut_name(encoder.name, encoder.depth, encoder.layers)
        most = self.most_pieces(workspace.task)
        facts = encoder_facts(encoder, workspace.pieces(encoder, most), most)
        return [self.contender(choice, self.title.format(name), **facts)]

    def encoder(self, contender: Contender, workspace: Workspace) -> "Encoder":
        """With only the layers that this contender runs."""
        return workspace.once(
            contender, lambda: self.load(contender.source, contender, workspace).cut_to(contender.depth)
        )

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.encoder import export_encoder, reading_step

        encoder, task = self.encoder(contender, workspace), workspace.task
        step = reading_step(encoder, task, contender, gives_two=self.sequences(task) > 1)
        return Exported(
            [step], export_encoder(folder, encoder, under("body.model.", workspace.weights), int8)
        )


class FrozenEncoder(EncoderKind, NetworkKind):
    family = "contextual"
    role = "contextual"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert)
        return found and Choice(found[0], self.family, found[1])

    def feature_work(self, contender: Contender, plan: Plan, rows: int) -> Work:
        return encoding_work(contender, plan, rows)

    def embed(self, contender: Contender, workspace: Workspace) -> "Features":
        from ..embeddings.features import EncoderFeatures

        encoder = self.encoder(contender, workspace)
        pieces = workspace.pieces(encoder, contender.most_pieces)
        return EncoderFeatures(encoder, pieces, workspace.cache(encoder))
