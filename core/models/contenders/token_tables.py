"""Static vectors of wordpieces under a linear model: an encoder's own token table, or a model2vec model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ModelError
from ...scoring import Array
from ...shipping.export.steps import Exported, Step
from ...study import Contender
from ..embeddings.inputs import MAX_WORDS, PieceIds
from ..embeddings.known import is_english_only
from ..embeddings.sources import file_digest, first_line, hub_snapshot
from .base import Advance, Choice, key_for
from .embedding import EmbeddingKind
from .encoders import encoder_named
from .pooling import DenseRung
from .workspace import Workspace, load_encoder


@dataclass(frozen=True)
class PieceVectors:
    name: str
    source: str
    revision: str
    table: Array
    ids: PieceIds
    tokenizer: Any  # behind `ids`; the fields below say what else that does
    most_pieces: int = MAX_WORDS
    most_characters: int | None = None
    dropped: int | None = None


class OnPieceVectors(EmbeddingKind):
    role = "cheap"
    title = "{}'s token table"

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> PieceVectors:
        return workspace.shared(_token_table, source, stored)

    def contenders(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        found = self.load(choice.source, None, workspace)
        facts = {"base_name": found.name, "source": found.source, "revision": found.revision}
        shape = {"dimension": found.table.shape[1], "depth": 0, "english_only": is_english_only(found.source)}
        return [self.contender(choice, self.title.format(found.name), **facts, **shape)]

    def export(self, contender: Contender, workspace: Workspace, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.tables import write_tokenizer, write_vectors
        from ...shipping.runtime.piece_table import PieceTable

        vectors = self.load(contender.source, contender, workspace)
        write_tokenizer(folder, vectors.tokenizer)
        write_vectors(folder, vectors.table, int8)
        reading = {name: getattr(vectors, name) for name in ("most_pieces", "most_characters", "dropped")}
        return Exported([Step(PieceTable, **reading)], int8)


class TokenTable(OnPieceVectors, DenseRung):
    family = "token-table"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, "tokens:")
        return found and Choice(f"{found[0]}-0", self.family, found[1], cross_validated=True)

    def table(self, contender: Contender, workspace: Workspace, advance: Advance) -> Array:
        vectors, inputs = self.load(contender.source, contender, workspace), workspace.inputs
        return inputs.pooled(inputs.piece_vectors(vectors.table, vectors.ids))


class Model2Vec(TokenTable):
    family = "model2vec"
    title = "{}"

    def parse(self, name: str, bert: str) -> Choice | None:
        prefix, _, source = name.partition(":")
        if prefix != self.family or not source:
            return None
        return Choice(key_for(prefix, Path(source).name), self.family, source, cross_validated=True)

    def load(self, source: str, stored: Contender | None, workspace: Workspace) -> PieceVectors:
        return workspace.shared(_model2vec, source, stored)


def _token_table(source: str, stored: Contender | None, device: str) -> PieceVectors:
    encoder = load_encoder(source, "cpu", stored, depth=1)
    return PieceVectors(
        encoder.name,
        encoder.source,
        encoder.revision,
        encoder.fresh_model().get_input_embeddings().weight.detach().numpy(),
        lambda texts: encoder.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"],
        encoder.tokenizer.backend_tokenizer,
    )


def _model2vec(source: str, stored: Contender | None, device: str) -> PieceVectors:
    from model2vec import StaticModel

    folder, files = Path(source).expanduser().resolve(), ["*.json", "model.safetensors"]
    try:
        if folder.is_dir():
            source, revision = str(folder), file_digest([folder / "tokenizer.json", folder / files[1]])
        else:
            folder = hub_snapshot(source, stored.revision if stored else None, files[:1], files[1:])
            revision = folder.name
        model = StaticModel.from_pretrained(folder)
    except Exception as error:  # its own, the tokenizer's and the system's
        raise ModelError(
            f"Cannot load the model2vec model '{source}': {first_line(error)}. "
            "Check the name and the connection, or give a folder that holds the model."
        ) from error
    table = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
    weighted = table.astype(np.float32) * (1 if model.weights is None else model.weights[:, None])
    return PieceVectors(
        f"model2vec {Path(source).name}",
        source,
        revision,
        weighted.astype(np.float32),
        model.tokenize,
        model.tokenizer,
        min(MAX_WORDS, model.max_length or MAX_WORDS),
        model.max_length and model.max_length * model.median_token_length,
        model.unk_token_id,
    )
