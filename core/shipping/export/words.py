"""For a model that reads words: spaCy's tokenizer for its language, and a table of word vectors."""

from pathlib import Path

import numpy as np
from spacy.strings import get_string_id
from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

from ...models.embeddings.inputs import MAX_WORDS
from ...models.embeddings.parser import Parser
from ...models.embeddings.static import StaticVectors, sorted_index, spacy_index
from ..runtime.spacy_words import SpacyWords
from ..runtime.word_table import WordTable
from .steps import Step
from .tables import copy_vectors, write_vectors

_SEGMENTERS = {"zh": ["spacy_pkuseg"], "ja": ["sudachipy", "sudachidict_core"]}


def export_tokenizer(folder: Path, parser: Parser) -> Step:
    tokenizer, language = parser.nlp.tokenizer, str(parser.nlp.lang)
    tokenizer.to_disk(folder / "tokenizer.spacy")  # type: ignore[union-attr]
    if isinstance(tokenizer, Tokenizer):  # its file holds all of its rules
        language = "xx"
    return Step(SpacyWords, *_SEGMENTERS.get(language, ()), language=language, most_words=MAX_WORDS)


def export_word_vectors(folder: Path, vectors: StaticVectors) -> Step:
    """Of every word. A study reads only its own, and a shipped model meets new ones."""
    if isinstance(vectors.whole, Path):
        index = spacy_index(vectors.whole)
        copy_vectors(folder, vectors.whole / "vocab" / "vectors")
    else:
        found = vectors.whole()
        index = sorted_index({get_string_id(word): row for row, word in enumerate(found)})
        write_vectors(folder, np.stack([*found.values()]))
    np.save(folder / "words.npy", index)
    return Step(WordTable)
