"""A trained model as one safetensors file: its weights, what it needs to read raw text, and a checksum of both."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ..scoring import Array
from ..study import Architecture, Contender, Dataset, Record
from ..tasks.words import WordRule
from .files import reading
from .migrations import completed_model, holds_rare_words, migrated_weights
from .read import Study

_ENTRY = "worthit"  # one entry, since safetensors writes several in no fixed order
_CHECKSUM_CHARACTERS = 64


class ModelCard(Record):
    contender: Contender
    dataset: Dataset  # for its task and labels, without anything that may quote a row
    architecture: Architecture
    seed: int  # of the random embedding
    parser: str | None  # whose tokenizer split its training texts into words
    word_rule: WordRule | None = None  # in tagging, how its training sentences were split


@dataclass(frozen=True)
class SavedModel:
    card: ModelCard
    weights: Mapping[str, Array]

    @property
    def holds_rare_words(self) -> bool:
        return holds_rare_words(self.card.contender, self.weights)


def write_model(file: Path, model: SavedModel) -> None:
    card = model.card.model_dump_json()
    weights = {name: np.asarray(array, order="C") for name, array in model.weights.items()}
    file.write_bytes(save(weights, {_ENTRY: _checksum(card, weights) + card}))


def read_model(file: Path) -> tuple[ModelCard | None, dict[str, Array]]:
    """Raises ValueError for a damaged file."""
    with safe_open(file, "np") as opened:
        entries, weights = opened.metadata(), opened.get_tensors()
    if not entries:
        return None, migrated_weights(weights)
    checksum, card = entries[_ENTRY][:_CHECKSUM_CHARACTERS], entries[_ENTRY][_CHECKSUM_CHARACTERS:]
    if checksum != _checksum(card, weights):
        raise ValueError("its checksum does not match")
    return ModelCard.model_validate_json(card), weights


def stored_model(study: Study, contender: Contender, file: Path) -> SavedModel:
    with reading(file, redo=file.parent):
        card, weights = read_model(file)
    if card is None:
        fields, completed = completed_model(study.manifest, contender, weights, study.all_texts)
        return SavedModel(ModelCard(**fields), completed)
    return SavedModel(card.replace(contender=contender), weights)


def _checksum(card: str, weights: Mapping[str, Array]) -> str:
    total = hashlib.sha256(card.encode())
    for name, array in sorted(weights.items()):
        total.update(f"{name} {array.dtype} {array.shape}".encode())
        total.update(array.tobytes())
    return total.hexdigest()
