"""From the names in --embeddings to loaded contenders, and from a contender to its features."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
import torch

from ..embeddings import circulant, static
from ..embeddings.cache import open_cache
from ..embeddings.contextual import Encoder
from ..embeddings.features import EncoderFeatures, Features, PieceFeatures, WordFeatures
from ..embeddings.inputs import Inputs
from ..embeddings.known import BERT_CASED, BERT_UNCASED, full_source
from ..errors import ModelError
from ..study import Contender
from ..tasks.base import Task
from .baselines import BASELINES
from .names import Wanted, resolve

NAMED_VECTORS: dict[str, Callable[[str | None], static.StaticVectors]] = {
    "glove": lambda revision: static.glove_840b(),
    "glove-6b": static.glove_6b,
}


@dataclass(frozen=True)
class Loaded:
    contender: Contender
    features: Features | None  # None for a baseline, which reads the text itself
    disk_bytes: int = 0  # of the pretrained files that its saved model needs


class Loader:
    """Loads the contenders of one study. Each model is read once, however many inputs it then meets."""

    def __init__(
        self, own: Inputs, task: Task, seed: int, device: torch.device, caches: ExitStack | None
    ) -> None:
        """`own` are the study's texts. Features go to the disk cache only with `caches`, which closes it."""
        self._own, self._task, self._seed, self._caches = own, task, seed, caches
        self._encoder = cache(lambda source, revision: Encoder(source, device, revision))
        self._vectors = cache(_static_vectors)
        self._random_scale = cache(partial(circulant.scale_for, seed))

    def by_names(
        self, names: Sequence[str], encoder: str | None, stored: Sequence[Contender]
    ) -> list[Loaded]:
        """The named contenders, after those the study already has, which keep their stored revision."""
        own_bert = next((each.source for each in stored if each.key in ("bert", "finetuned")), None)
        default = own_bert or (BERT_CASED if self._task.per_word else BERT_UNCASED)
        wanted = [resolve(name, self._task, full_source(encoder) if encoder else default) for name in names]
        loaded = {each.key: self.again(each) for each in stored if each.family != "given"}
        order = dict.fromkeys([*loaded, *(each.key for each in wanted)])
        taken = {each.name for each in stored}
        for each in sorted(wanted, key=lambda each: each.family == "random"):  # it is scaled to GloVe
            if each.key in loaded:
                _require_same_source(loaded[each.key].contender, each.source)
                continue
            norms = (other.contender.rms_norm for key, other in loaded.items() if key in NAMED_VECTORS)
            new = self._load(each, self._own, None, next(norms, None))
            if new.contender.name in taken:  # charts tell contenders apart by name
                renamed = new.contender.model_copy(update={"name": f"{new.contender.name} ({each.key})"})
                new = replace(new, contender=renamed)
            loaded[each.key] = new
            taken.add(new.contender.name)
        return [loaded[key] for key in order]

    def again(self, contender: Contender, inputs: Inputs | None = None) -> Loaded:
        """A stored contender, over the study's own texts or new ones."""
        wanted = Wanted(contender.key, contender.family, contender.source)
        loaded = self._load(wanted, inputs or self._own, contender.revision, contender.rms_norm)
        if loaded.contender.revision != contender.revision:
            raise ModelError(
                f"{contender.source} has changed since the study was trained on it. "
                "Put the earlier files back, or run a new study."
            )
        return replace(loaded, contender=contender)

    def _load(self, wanted: Wanted, inputs: Inputs, revision: str | None, rms_norm: float | None) -> Loaded:
        described = partial(Contender, key=wanted.key, family=wanted.family)
        if wanted.family in BASELINES:
            name = BASELINES[wanted.family].name
            return Loaded(described(name=name, source=wanted.source, revision="1", dimension=0), None)
        if wanted.family == "random":
            return self._random(described, inputs, rms_norm or circulant.NOMINAL_RMS_NORM)
        load = self._static if wanted.family == "static" else self._contextual
        return load(described, wanted, inputs, revision)

    def _contextual(
        self, described: Callable[..., Contender], wanted: Wanted, inputs: Inputs, revision: str | None
    ) -> Loaded:
        encoder, tuned = self._encoder(wanted.source, revision), wanted.family == "finetuned"
        pieces = inputs.pieces(encoder)
        contender = described(
            name=f"Fine-tuned {encoder.name}" if tuned else encoder.name,
            source=encoder.source,
            revision=encoder.revision,
            dimension=encoder.dimension,
            truncated_rows=sum(example.truncated for example in pieces),
        )
        if tuned:
            return Loaded(contender, PieceFeatures(encoder, pieces))
        cache = None
        if self._caches is not None:
            cache = self._caches.enter_context(open_cache(encoder.cache_name, encoder.dimension))
        return Loaded(contender, EncoderFeatures(encoder, pieces, cache), encoder.disk_bytes)

    def _static(
        self, described: Callable[..., Contender], wanted: Wanted, inputs: Inputs, revision: str | None
    ) -> Loaded:
        vectors, words = self._vectors(wanted.source, revision), inputs.words
        # New texts may have no known word, so one of the study's comes along to give the table its width.
        own = [] if inputs is self._own or wanted.source in NAMED_VECTORS else self._known_word(vectors)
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
        contender = described(
            name=vectors.name,
            source=vectors.source,
            revision=vectors.revision,
            dimension=table.shape[1],
            coverage=float(covered[np.concatenate(words.ids)].mean()),
            rms_norm=float(np.sqrt(squares[covered].mean())) if covered.any() else None,
            truncated_rows=words.truncated_rows,
        )
        return Loaded(contender, WordFeatures(table, words.ids, words.lengths), vectors.disk_bytes)

    @cached_property
    def _known_word(self) -> Callable[[static.StaticVectors], list[str]]:
        words = self._own.words.vocabulary
        return cache(lambda vectors: [words[int(vectors.lookup(words).any(1).argmax())]])

    @cached_property
    def _random_rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(dict.fromkeys(self._own.random_keys))}

    def _random(self, described: Callable[..., Contender], inputs: Inputs, rms_norm: float) -> Loaded:
        rows = circulant.row_numbers(self._random_rows, inputs.random_keys)
        table = circulant.CirculantRows(
            self._seed, rows, self._random_scale(len(self._random_rows), rms_norm)
        )
        words = inputs.words
        contender = described(
            name="Random",
            source="random",
            revision=f"circulant-seed{self._seed}",
            dimension=circulant.DIMENSION,
            rms_norm=rms_norm,
            truncated_rows=words.truncated_rows,
        )
        return Loaded(contender, WordFeatures(table, words.ids, words.lengths))


def _static_vectors(source: str, revision: str | None) -> static.StaticVectors:
    named = NAMED_VECTORS.get(source)
    return named(revision) if named else static.vector_file(Path(source).expanduser())


def _require_same_source(contender: Contender, wanted: str) -> None:
    if contender.source not in (wanted, str(Path(wanted).expanduser().resolve())):
        raise ModelError(
            f"The study's '{contender.key}' is {contender.source}, not {wanted}. "
            "Name the same model, or give another --out for a new study."
        )
