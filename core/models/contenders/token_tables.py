"""Static vectors of wordpieces under a linear model: an encoder's own token table, or a model2vec model."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import ModelError
from ...scoring import Array, Gold
from ...shipping.export.steps import Exported, Step
from ...store.models import SavedModel
from ...study import Contender
from ..embeddings.inputs import MAX_WORDS, Inputs
from ..embeddings.known import is_english_only
from ..embeddings.sources import file_digest, first_line, hub_snapshot
from ..fitting.folds import Solver
from .base import Advance, Choice, Model, key_for
from .encoders import encoder_named
from .pooling import DenseRung, Probe, dense_features, static_table
from .workspace import Workspace, load_encoder, require_unchanged


@dataclass(frozen=True)
class PieceVectors:
    name: str
    base_name: str
    source: str
    revision: str
    table: Array
    ids: Callable[[list[str]], Sequence[Sequence[int]]]  # each text's rows of the table
    tokenizer: Any  # behind `ids`; the fields below say what else that does
    most_pieces: int = MAX_WORDS
    most_characters: int | None = None
    dropped: int | None = None

    @property
    def facts(self) -> dict[str, Any]:
        """Of a contender that reads them."""
        own = {name: getattr(self, name) for name in ("base_name", "source", "revision")}
        return own | {
            "dimension": self.table.shape[1],
            "depth": 0,
            "english_only": is_english_only(self.source),
        }

    def item_table(self, inputs: Inputs) -> Array:
        if not inputs.per_word:
            texts = [text for row in zip(*inputs.columns, strict=True) for text in row]
            return static_table((self.table[list(ids[:MAX_WORDS])] for ids in self.ids(texts)), inputs)
        # The space marks a word's start for byte-level tokenizers, and is nothing to the others.
        pieces = self.ids([f" {word}" for word in inputs.words.vocabulary])
        of_word = np.array([self.table[list(ids)].sum(0) / max(1, len(ids)) for ids in pieces])
        return static_table((of_word[ids] for ids in inputs.words.ids), inputs)


class _PieceRung(DenseRung):
    role = "cheap"

    @abstractmethod
    def vectors(self, source: str, stored: Contender | None) -> PieceVectors: ...

    def rungs(self, choice: Choice, workspace: Workspace) -> list[Contender]:
        found = self.vectors(choice.source, None)
        return [self.contender(choice, found.name, **found.facts)]

    def features(
        self, rungs: Sequence[Contender], workspace: Workspace, gold: Gold, basis: Array, advance: Advance
    ) -> Iterator[Solver]:
        table = self.vectors(rungs[0].source, rungs[0]).item_table(workspace.inputs)
        yield dense_features(table, workspace, gold, basis)

    def model(self, saved: SavedModel, device: str) -> Model:
        return PooledPieces(saved, self.vectors(saved.card.contender.source, saved.card.contender))


class TokenTable(_PieceRung):
    family = "token-table"

    def parse(self, name: str, bert: str) -> Choice | None:
        found = encoder_named(name, bert, "tokens:")
        return found and Choice(f"{found[0]}-0", self.family, found[1], cross_validated=True)

    def vectors(self, source: str, stored: Contender | None) -> PieceVectors:
        encoder = load_encoder(source, "cpu", stored, depth=1)
        return PieceVectors(
            f"{encoder.name}'s token table",
            encoder.name,
            encoder.source,
            encoder.revision,
            encoder.fresh_model().get_input_embeddings().weight.detach().numpy(),
            lambda texts: encoder.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"],
            encoder.tokenizer.backend_tokenizer,
        )


class Model2Vec(_PieceRung):
    family = "model2vec"

    def parse(self, name: str, bert: str) -> Choice | None:
        prefix, _, source = name.partition(":")
        if prefix != self.family or not source:
            return None
        return Choice(key_for(prefix, Path(source).name), self.family, source, cross_validated=True)

    def vectors(self, source: str, stored: Contender | None) -> PieceVectors:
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
        require_unchanged(stored, revision)
        table = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
        weighted = table.astype(np.float32) * (1 if model.weights is None else model.weights[:, None])
        name = f"model2vec {Path(source).name}"
        return PieceVectors(
            name,
            name,
            source,
            revision,
            weighted.astype(np.float32),
            model.tokenize,
            model.tokenizer,
            min(MAX_WORDS, model.max_length or MAX_WORDS),
            model.max_length and model.max_length * model.median_token_length,
            model.unk_token_id,
        )


class PooledPieces(Probe):
    def __init__(self, saved: SavedModel, vectors: PieceVectors) -> None:
        super().__init__(saved)
        self.vectors = vectors

    def table(self, inputs: Inputs) -> Array:
        return self.vectors.item_table(inputs)

    def export(self, folder: Path, int8: bool) -> Exported:
        from ...shipping.export.tables import write_tokenizer, write_vectors
        from ...shipping.runtime.piece_table import PieceTable

        write_tokenizer(folder, self.vectors.tokenizer)
        write_vectors(folder, self.vectors.table)
        reading = {
            name: getattr(self.vectors, name) for name in ("most_pieces", "most_characters", "dropped")
        }
        return self.export_pooled(folder, Step(PieceTable, **reading))
