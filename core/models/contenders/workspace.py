"""The texts that contenders read, and the pretrained models that they share."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

from ...errors import ModelError
from ...scoring import Array
from ...study import Contender
from ...tasks.base import Task
from ..embeddings.cache import FeatureCache, open_cache
from ..embeddings.inputs import Inputs
from ..embeddings.pieces import Pieces
from ..embeddings.pipelines import VECTORS_PREFIX, WITH_VECTORS
from ..embeddings.static import StaticVectors, glove_6b, glove_840b, spacy_vectors, vector_file

if TYPE_CHECKING:
    from ..embeddings.contextual import Encoder
    from ..embeddings.features import Embedder

GLOVES = ("glove", "glove-6b")
NAMED_VECTORS: dict[str, Callable[[str | None], StaticVectors]] = {
    "glove": lambda revision: glove_840b(),
    "glove-6b": glove_6b,
    **{VECTORS_PREFIX + code: partial(spacy_vectors, code) for code in WITH_VECTORS},
}


class Pretrained(Protocol):
    @property
    def source(self) -> str: ...

    @property
    def revision(self) -> str: ...


T = TypeVar("T")
P = TypeVar("P", bound=Pretrained)


@dataclass
class Workspace:
    """Each model is read once. Features go to the disk cache only with `caches`, which closes it."""

    task: Task
    inputs: Inputs
    seed: int
    device: str
    caches: ExitStack | None = None
    owner: str = ""  # of the cached features, where the texts are more than the dataset's
    glove_norm: float | None = None  # the study's, for scaling the random embedding
    adapted: dict[str, Mapping[str, Array]] = field(default_factory=dict)  # weights, by encoder source
    weights: Mapping[str, Array] = field(default_factory=dict)  # of a stored model that reads these texts
    allows_bf16: bool = True
    _loaded: dict[Hashable, Any] = field(default_factory=dict)
    _pieces: dict[Hashable, list[Pieces]] = field(default_factory=dict)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._loaded:
            self._loaded[key] = make()
        return cast(T, self._loaded[key])

    def shared(
        self, load: Callable[[str, Contender | None, str], P], source: str, stored: Contender | None
    ) -> P:
        """`load` is also given the device. A path is then known both as it was typed and as it is stored."""
        found = self.once((load, source), lambda: load(source, stored, self.device))
        require_unchanged(stored, found.revision)
        self._loaded[load, found.source] = found
        return found

    def vectors(self, source: str, stored: Contender | None = None) -> StaticVectors:
        return self.shared(_load_vectors, source, stored)

    def encoder(self, source: str, stored: Contender | None = None) -> "Encoder":
        """A study may have contenders from two revisions of it, or that feed it in two ways."""
        known: Encoder | None = self._loaded.get(source)
        if known is None or (stored and (stored.revision, stored.usage) != (known.revision, known.usage)):
            known = load_encoder(source, self.device, stored, pairs=self.task.dataset.kind == "pair")
            known.cpu_bf16 &= self.allows_bf16
        self._loaded[source] = self._loaded[known.source] = known
        return known

    def pieces(self, encoder: "Encoder", most: int | None, apart: bool = False) -> list[Pieces]:
        """Of each row, or with `apart` of each of its texts."""
        if (key := (encoder.revision, encoder.usage, most, apart)) not in self._pieces:
            whole = encoder.split_texts(self.inputs.each_text) if apart else self.inputs.pieces(encoder)
            self._pieces[key] = [encoder.cut(pieces, most) for pieces in whole]
        return self._pieces[key]

    def cache(self, encoder: "Embedder") -> FeatureCache | None:
        if self.caches is None:
            return None
        owner = self.owner or self.task.dataset.fingerprint
        return self.caches.enter_context(open_cache(encoder.cache_name, encoder.dimension, owner))

    def unload(self) -> None:
        self._loaded, self._pieces = {}, {}

    def emptied(self, caches: ExitStack | None) -> "Workspace":
        """Over the same texts, with no model in memory."""
        return replace(self, caches=caches, _loaded={}, _pieces={})

    def over(self, inputs: Inputs) -> "Workspace":
        """With the same models in memory."""
        return replace(self, inputs=inputs, _pieces={})


def load_encoder(
    source: str, device: str, stored: Contender | None, depth: int | None = None, pairs: bool = False
) -> "Encoder":
    import torch

    from ..embeddings.contextual import Encoder

    revision, usage = (stored.revision, stored.usage) if stored else (None, None)
    encoder = Encoder(source, torch.device(device), revision, depth, usage, pairs)
    require_unchanged(stored, encoder.revision)
    return encoder


def _load_vectors(source: str, stored: Contender | None, device: str) -> StaticVectors:
    named = NAMED_VECTORS.get(source)
    return named(stored.revision if stored else None) if named else vector_file(Path(source).expanduser())


def require_unchanged(stored: Contender | None, revision: str) -> None:
    if stored and stored.revision != revision:
        raise ModelError(
            f"{stored.source} has changed since the study was trained on it. "
            "Put the earlier files back, or run a new study."
        )
