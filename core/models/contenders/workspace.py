"""The texts that contenders read, and the pretrained models that they share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...corpus import Example
from ...errors import ModelError
from ...scoring import Array
from ...shipping.export.steps import Step
from ...store.models import ModelCard
from ...study import Contender
from ...tasks import task_of
from ...tasks.base import Task
from ..embeddings.cache import FeatureCache, open_cache
from ..embeddings.inputs import Inputs
from ..embeddings.parser import Parser
from ..embeddings.passages import inputs_for
from ..embeddings.pipelines import VECTORS_PREFIX, WITH_VECTORS
from ..embeddings.static import StaticVectors, glove_6b, glove_840b, spacy_vectors, vector_file
from ..embeddings.texts import text_table

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder
    from ..embeddings.features import Embedder

GLOVES = ("glove", "glove-6b")
NAMED_VECTORS: dict[str, Callable[[str | None], StaticVectors]] = {
    "glove": lambda revision: glove_840b(),
    "glove-6b": glove_6b,
    **{VECTORS_PREFIX + code: partial(spacy_vectors, code) for code in WITH_VECTORS},
}


@dataclass
class Workspace:
    """Each model is read once. Features go to the disk cache only with `caches`, which closes it."""

    task: Task
    inputs: Inputs
    seed: int
    device: str
    caches: ExitStack | None = None
    owner: str = ""  # of the cached features, where the texts are more than the dataset's
    glove_norm: float | None = None  # once GloVe is loaded, for scaling the random embedding
    adapted: dict[str, Mapping[str, Array]] = field(
        default_factory=dict
    )  # weights, by their encoder's source
    _encoders: dict[str, "Encoder"] = field(default_factory=dict)
    _vectors: dict[str, StaticVectors] = field(default_factory=dict)

    def encoder(self, source: str, stored: Contender | None = None) -> "Encoder":
        known = self._encoders.get(source)
        if known is None or (stored and (stored.revision, stored.usage) != (known.revision, known.usage)):
            known = load_encoder(source, self.device, stored, pairs=self.task.dataset.kind == "pair")
        self._encoders[source] = self._encoders[known.source] = known
        return known

    def vectors(self, source: str, stored: Contender | None = None) -> StaticVectors:
        if source not in self._vectors:
            self._vectors[source] = load_vectors(source, stored)
        return self._vectors[source]

    def cache(self, encoder: "Embedder") -> FeatureCache | None:
        if self.caches is None:
            return None
        owner = self.owner or self.task.dataset.fingerprint
        return self.caches.enter_context(open_cache(encoder.cache_name, encoder.dimension, owner))

    def emptied(self, caches: ExitStack | None) -> "Workspace":
        """Over the same texts, with no model in memory."""
        return replace(self, caches=caches, _encoders={}, _vectors={})


def load_encoder(
    source: str, device: str, stored: Contender | None, depth: int | None = None, pairs: bool = False
) -> "Encoder":
    import torch

    from ..embeddings.contextual import Encoder

    revision, usage = (stored.revision, stored.usage) if stored else (None, None)
    encoder = Encoder(source, torch.device(device), revision, depth, usage, pairs)
    require_unchanged(stored, encoder.revision)
    return encoder


def load_vectors(source: str, stored: Contender | None) -> StaticVectors:
    named = NAMED_VECTORS.get(source)
    vectors = named(stored.revision if stored else None) if named else vector_file(Path(source).expanduser())
    require_unchanged(stored, vectors.revision)
    return vectors


def require_unchanged(stored: Contender | None, revision: str) -> None:
    if stored and stored.revision != revision:
        raise ModelError(
            f"{stored.source} has changed since the study was trained on it. "
            "Put the earlier files back, or run a new study."
        )


class Reader:
    """Turns a model's new examples into inputs. Words are split by the tokenizer that its training had."""

    def __init__(self, card: ModelCard, needs_words: bool) -> None:
        self._task = task_of(card.dataset)
        self._parser = Parser(card.dataset.language) if needs_words and card.parser else None
        if self._parser and self._parser.name != card.parser:
            raise ModelError(
                f"{card.contender.name} was trained on the words of {card.parser}, and the parser here is "
                f"{self._parser.name}. Point WORTHIT_PARSER at the first, or unset it if that is the default."
            )

    def __call__(self, examples: Sequence[Example]) -> Inputs:
        return inputs_for(self._task, text_table([(examples, False)], self._parser))

    def export(self, folder: Path) -> list[Step]:
        """Nothing for a model that reads raw text, or a tagger's ready words."""
        if self._parser is None:
            return []
        from ...shipping.export.words import export_tokenizer

        return [export_tokenizer(folder, self._parser)]
