"""Every word of a table of word vectors. A study reads only its own words, and a shipped model meets new ones."""

import gzip
import json
from pathlib import Path

import numpy as np
from spacy.strings import get_string_id

from ...models.embeddings import static, vector_files
from ...models.embeddings.sources import hub_snapshot
from ...models.embeddings.static import StaticVectors
from ...scoring import Array
from ..runtime.word_table import WordTable
from .steps import Step
from .tables import copy_vectors, write_vectors


def export_word_vectors(folder: Path, vectors: StaticVectors) -> Step:
    if vectors.pipeline:
        index = static.spacy_index(vectors.pipeline)
        copy_vectors(folder, vectors.pipeline / "vocab" / "vectors")
    else:
        found = _glove_6b(vectors) if vectors.source == "glove-6b" else _whole_file(Path(vectors.source))
        index = static.sorted_index({get_string_id(word): row for row, word in enumerate(found)})
        write_vectors(folder, np.stack([*found.values()]))
    np.save(folder / "words.npy", index)
    return Step(WordTable)


def _glove_6b(vectors: StaticVectors) -> dict[str, Array]:
    words = "0_WordEmbeddings/whitespacetokenizer_config.json"
    folder = hub_snapshot(static.GLOVE_6B_REPO, vectors.revision, [], [words])
    return dict(vectors.find(json.loads((folder / words).read_bytes())["vocab"]))


class _AnyWord(set[bytes]):
    """The reader of text files also wants to be told how the lines start."""

    def __contains__(self, word: object) -> bool:
        return isinstance(word, bytes) and word.decode(errors="ignore").encode() == word


def _whole_file(path: Path) -> dict[str, Array]:
    with path.open("rb") as raw:
        is_packed = raw.read(2) == b"\x1f\x8b"
    found: dict[str, Array] = {}
    with gzip.open(path) if is_packed else path.open("rb") as stream:
        wanted = _AnyWord(
            word for line in stream for word in line.removeprefix(vector_files.BOM).split(None, 1)[:1]
        )
        stream.seek(0)
        for word, vector in vector_files.read_entries(stream, wanted):
            found.setdefault(word.decode(), vector)
    return found
