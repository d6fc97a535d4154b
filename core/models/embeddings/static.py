"""Pretrained word vectors: GloVe from its sources, spaCy's for other languages, or the user's own file."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import compress
from pathlib import Path

import numpy as np

from ...data.language import language_names
from ...errors import ModelError
from ...scoring import Array
from .pipelines import MEDIUM, SPACY_VERSION, VECTORS_PREFIX
from .sources import file_digest, first_line, hub_snapshot, spacy_model
from .vector_files import read_vectors

GLOVE_6B_REPO = "sentence-transformers/average_word_embeddings_glove.6B.300d"
_GLOVE_6B_WORDS = 400_000
_GLOVE_840B_SHAPE = (342_918, 300)
# Other versions of the spaCy model hold other vectors under the same name.
_GLOVE_840B_STARTS = {
    "the": (0.27204, -0.06203, -0.1884),
    "good": (-0.42625, 0.4431, -0.34517),
    "bad": (-0.73351, 0.41392, -0.4425),
}


@dataclass(frozen=True)
class StaticVectors:
    name: str
    source: str
    revision: str
    find: Callable[[Collection[str]], Mapping[str, Array]]  # the vectors of those words that have one
    whole: Path | Callable[[], Mapping[str, Array]]  # the folder of its spaCy model, or what reads every word
    disk_bytes: int

    def lookup(self, words: Sequence[str], width: int = 0) -> Array:
        """A row per word, as written or else lower-cased, and zeros for a word with no vector."""
        # Where no `width` is given, "the" tells it even for a text with no known word.
        found = self.find({*words, *(word.lower() for word in words), "the"})
        if not (found or width):
            raise ModelError(f"{self.name} has a vector for none of the dataset's words. Check its language.")
        table = np.zeros((len(words), width or len(next(iter(found.values())))), np.float32)
        for row, word in enumerate(words):
            if (vector := found.get(word, found.get(word.lower()))) is not None:
                table[row] = vector
        if not np.isfinite(table).all():
            raise ModelError(f"{self.name} holds values that are not finite numbers. Get the file again.")
        return table


def glove_840b() -> StaticVectors:
    folder = spacy_model("en_core_web_lg", _check_glove_840b, "name a vector file in place of glove")
    return _of_pipeline("GloVe 840B", "glove", "en_core_web_lg", folder)


def spacy_vectors(code: str, revision: str | None = None) -> StaticVectors:
    folder = spacy_model(MEDIUM[code], spacy_index, "name a vector file in its place")
    name = f"spaCy's {language_names()[code]} vectors"
    return _of_pipeline(name, VECTORS_PREFIX + code, MEDIUM[code], folder)


def _of_pipeline(name: str, source: str, pipeline: str, folder: Path) -> StaticVectors:
    size = sum((folder / "vocab" / file).stat().st_size for file in ("vectors", "key2row"))
    return StaticVectors(name, source, f"{pipeline}-{SPACY_VERSION}", _spacy_table(folder), folder, size)


def _spacy_table(folder: Path) -> Callable[[Collection[str]], dict[str, Array]]:
    # Not hash_string: words such as "number" and "root" are spaCy symbols, keyed by small integers.
    from spacy.strings import get_string_id

    table, (keys, rows) = np.load(folder / "vocab" / "vectors", mmap_mode="r"), spacy_index(folder)

    def find(words: Collection[str]) -> dict[str, Array]:
        wanted = np.fromiter(map(get_string_id, words), np.uint64)
        places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        known = keys[places] == wanted
        return dict(zip(compress(words, known), np.array(table[rows[places[known]]]), strict=True))

    return find


def spacy_index(folder: Path) -> Array:
    """The words' keys, ascending, above their rows."""
    file = folder / "vocab" / "key2row"
    return _read_index(file, file.stat().st_mtime_ns)


@lru_cache(maxsize=1)
def _read_index(file: Path, changed: int) -> Array:
    import srsly  # type: ignore[import-untyped]

    return sorted_index(srsly.read_msgpack(file))


def sorted_index(row_of: Mapping[int, int]) -> Array:
    index = np.stack([np.fromiter(column, np.uint64) for column in (row_of, row_of.values())])
    return np.asarray(index.take(index[0].argsort(), axis=1))


def _check_glove_840b(folder: Path) -> None:
    shape = np.load(folder / "vocab" / "vectors", mmap_mode="r").shape
    found = _spacy_table(folder)(_GLOVE_840B_STARTS)
    if shape != _GLOVE_840B_SHAPE or not all(
        word in found and np.allclose(found[word][:3], start) for word, start in _GLOVE_840B_STARTS.items()
    ):
        raise ModelError("its vectors are not GloVe 840B")


def glove_6b(revision: str | None = None) -> StaticVectors:
    from safetensors.numpy import load_file

    weights = "0_WordEmbeddings/model.safetensors"
    tokenizer = "0_WordEmbeddings/whitespacetokenizer_config.json"
    try:
        folder = hub_snapshot(GLOVE_6B_REPO, revision, [tokenizer], [weights])
        vocabulary = json.loads((folder / tokenizer).read_bytes())["vocab"]
        table = load_file(folder / weights)["emb_layer.weight"]
        if table.shape != (len(vocabulary), 300) or len(vocabulary) < _GLOVE_6B_WORDS:
            raise ModelError(f"its table is {table.shape} for {len(vocabulary):,} words, not GloVe 6B 300-d")
    except Exception as error:
        raise ModelError(
            f"Cannot get GloVe 6B from {GLOVE_6B_REPO}: {first_line(error)}. "
            "Name your own glove.6B.300d.txt in place of glove-6b, or use glove."
        ) from error
    row_of = {word: row for row, word in enumerate(vocabulary)}

    def find(words: Collection[str]) -> dict[str, Array]:
        return {word: table[row_of[word]] for word in words if word in row_of}

    return StaticVectors("GloVe 6B", "glove-6b", folder.name, find, partial(find, vocabulary), table.nbytes)


def vector_file(path: Path) -> StaticVectors:
    if not path.is_file():
        raise ModelError(f"The vector file {path} does not exist. Put it back, or correct the path.")
    found: dict[str, Array] = {}
    asked: set[str] = set()

    def find(words: Collection[str]) -> dict[str, Array]:
        """The file is read again only for new words."""
        if new := set(words) - asked:
            found.update(read_vectors(path, new))
            asked.update(new)
        return {word: found[word] for word in words if word in found}

    whole, size = partial(read_vectors, path, None), path.stat().st_size
    return StaticVectors(path.name, str(path.resolve()), file_digest([path]), find, whole, size)
