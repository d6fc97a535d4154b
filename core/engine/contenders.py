"""From the names in --embeddings to loaded contenders, and from a contender to its features."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import torch

from ..embeddings import circulant, static
from ..embeddings.contextual import BERT_CASED, BERT_UNCASED, Encoder, Pieces
from ..errors import ModelError
from ..scoring import Array
from ..study import Contender
from .cache import open_cache
from .features import EncoderFeatures, Features, WordFeatures

MAX_WORDS = 2048  # per text, for word tables outside tagging; it bounds a batch's memory
NAMED_VECTORS: dict[str, Callable[[str | None], static.StaticVectors]] = {
    "glove": lambda revision: static.glove_840b(),
    "glove-6b": static.glove_6b,
}
NAMES = ("bert", *NAMED_VECTORS, "random")


@dataclass(frozen=True)
class Words:
    vocabulary: list[str]  # by first appearance, so training rows number their words whatever the test set is
    ids: list[Array]
    lengths: Array
    truncated_rows: int


class Inputs:
    """A table of annotated texts, in the forms that the embeddings read."""

    def __init__(self, texts: pa.Table, per_word: bool) -> None:
        self._texts = texts
        self.per_word = per_word
        self._is_pair = texts["text_b"].null_count == 0

    def pieces(self, encoder: Encoder) -> list[Pieces]:
        split: list[Pieces] = []
        for chunk in self._texts.to_batches(4096):
            if self.per_word:
                split += encoder.split_words(chunk["words"].to_pylist())
            else:
                second = chunk["text_b"].to_pylist() if self._is_pair else None
                split += encoder.split_texts(chunk["text"].to_pylist(), second)
        return split

    @cached_property
    def words(self) -> Words:
        """As written."""
        numbers: dict[str, int] = {}
        ids, lengths, truncated = [], [], 0
        limit = None if self.per_word else MAX_WORDS
        for chunk in self._texts.to_batches(4096):
            for words, first in zip(
                chunk["words"].to_pylist(), chunk["first_text_words"].to_pylist(), strict=True
            ):
                texts = [words[:first][:limit], words[first:][:limit]] if self._is_pair else [words[:limit]]
                ids.append(np.array([numbers.setdefault(w, len(numbers)) for w in chain(*texts)], np.int32))
                lengths.append([len(text) for text in texts])
                truncated += len(ids[-1]) < len(words)
        return Words(list(numbers), ids, np.array(lengths), truncated)

    @cached_property
    def random_keys(self) -> list[str]:
        """The vocabulary as the random embedding sees it: cased only where BERT is."""
        return self.words.vocabulary if self.per_word else [word.lower() for word in self.words.vocabulary]


@dataclass(frozen=True)
class Loaded:
    contender: Contender
    features: Features


class Loader:
    """Loads the contenders of one study over some inputs: the study's own texts, or new ones."""

    def __init__(
        self, inputs: Inputs, own: Inputs, seed: int, device: torch.device, caches: ExitStack | None
    ) -> None:
        """Encoder features go to the disk cache only if `caches` is given, which then closes it."""
        self._inputs, self._own, self._seed, self._device, self._caches = inputs, own, seed, device, caches

    def by_names(
        self, names: Sequence[str], encoder: str | None, stored: Sequence[Contender]
    ) -> list[Loaded]:
        """The named contenders, after those the study already has, which keep their stored revision."""
        default_encoder = BERT_CASED if self._inputs.per_word else BERT_UNCASED
        loaded = {contender.key: self.again(contender) for contender in stored}
        for name in sorted(names, key="random".__eq__):  # random is scaled to GloVe, so it comes last
            key = name if name in NAMES else _file_key(name)
            wanted = {"bert": encoder or default_encoder}.get(name, name)
            if key in loaded:
                _require_same_source(loaded[key].contender, wanted)
            elif name == "bert":
                loaded[key] = self._contextual(key, wanted, None)
            elif name == "random":
                norms = (
                    each.contender.rms_norm for each in loaded.values() if each.contender.key in NAMED_VECTORS
                )
                loaded[key] = self._random(next(norms, None) or circulant.NOMINAL_RMS_NORM)
            else:
                loaded[key] = self._static(key, name, None)
        return list(loaded.values())

    def again(self, contender: Contender) -> Loaded:
        if contender.family == "random":
            loaded = self._random(contender.rms_norm or circulant.NOMINAL_RMS_NORM)
        else:
            load = self._contextual if contender.family == "contextual" else self._static
            loaded = load(contender.key, contender.source, contender.revision)
        if loaded.contender.revision != contender.revision:
            raise ModelError(
                f"{contender.source} has changed since the study was trained on it. "
                "Put the earlier files back, or run a new study."
            )
        return Loaded(contender, loaded.features)

    def _contextual(self, key: str, source: str, revision: str | None) -> Loaded:
        encoder = Encoder(source, self._device, revision)
        pieces = self._inputs.pieces(encoder)
        cache = None
        if self._caches is not None:
            cache = self._caches.enter_context(open_cache(encoder.revision, encoder.dimension))
        contender = Contender(
            key=key,
            name=encoder.name,
            family="contextual",
            source=encoder.source,
            revision=encoder.revision,
            dimension=encoder.dimension,
            truncated_rows=sum(example.truncated for example in pieces),
        )
        return Loaded(contender, EncoderFeatures(encoder, pieces, cache))

    def _static(self, key: str, source: str, revision: str | None) -> Loaded:
        named = NAMED_VECTORS.get(source)
        vectors = named(revision) if named else static.vector_file(Path(source).expanduser())
        words = self._inputs.words
        # New texts may have no known word, so the study's own words come along to give the table its width.
        own = [] if named or self._inputs is self._own else self._own.words.vocabulary
        table = vectors.lookup([*words.vocabulary, *own])[: len(words.vocabulary)]
        squares = np.einsum("wd,wd->w", table, table)
        if not np.isfinite(squares).all():  # too large for float32
            squares = np.einsum("wd,wd->w", table, table, dtype=np.float64)
        covered = squares > 0
        if revision is None and not covered.any():
            raise ModelError(
                f"{vectors.name} has a vector for none of the dataset's words. "
                "Name vectors of the dataset's language in --embeddings, or leave these out."
            )
        contender = Contender(
            key=key,
            name=vectors.name,
            family="static",
            source=vectors.source,
            revision=vectors.revision,
            dimension=table.shape[1],
            coverage=float(covered[np.concatenate(words.ids)].mean()),
            rms_norm=float(np.sqrt(squares[covered].mean())) if covered.any() else None,
            truncated_rows=words.truncated_rows,
        )
        return Loaded(contender, WordFeatures(table, words.ids, words.lengths))

    def _random(self, rms_norm: float) -> Loaded:
        vocabulary = list(dict.fromkeys(self._own.random_keys))
        rows = circulant.row_numbers(vocabulary, self._inputs.random_keys)
        table = circulant.CirculantRows(
            self._seed, rows, circulant.scale_for(self._seed, len(vocabulary), rms_norm)
        )
        words = self._inputs.words
        contender = Contender(
            key="random",
            name="Random",
            family="random",
            source="random",
            revision=f"circulant-seed{self._seed}",
            dimension=circulant.DIMENSION,
            rms_norm=rms_norm,
            truncated_rows=words.truncated_rows,
        )
        return Loaded(contender, WordFeatures(table, words.ids, words.lengths))


def _file_key(name: str) -> str:
    path = Path(name).expanduser()
    if not path.is_file():
        raise ModelError(
            f"'{name}' is neither a known embedding nor a vector file. "
            f"In --embeddings, use {', '.join(NAMES)} or the path of a GloVe, word2vec or fastText file."
        )
    # The prefix keeps a file called glove.txt from passing for the GloVe that worthit checks.
    return "file-" + re.sub(r"[^a-z0-9]+", "-", path.name.lower()).strip("-")


def _require_same_source(contender: Contender, wanted: str) -> None:
    if contender.source not in (wanted, str(Path(wanted).expanduser().resolve())):
        raise ModelError(
            f"The study's '{contender.key}' is {contender.source}, not {wanted}. "
            "Name the same model, or give another --out for a new study."
        )
