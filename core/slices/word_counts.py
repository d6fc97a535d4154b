"""How often words occur with each class in a training subset."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..scoring import Array, example_of, ratio
from ..store.read import Study
from ..tasks.base import Level


@dataclass(frozen=True)
class WordCounts:
    """Counts for some wanted words: token i has the row `word_of_token[i]` of `counts`."""

    word_of_token: Array
    counts: Array  # [distinct words, classes]
    classes: tuple[str, ...]
    seen: Array  # [distinct words]; less than its counts' sum where a row can have several labels
    independent: bool = False  # each label is a yes or a no of its own

    def class_shares(self) -> Array:
        """p(class | word), and zeros for a word that training never saw."""
        return ratio(self.counts, self.seen[:, None])


def count_words(
    wanted: pa.ChunkedArray, train: pa.ChunkedArray, classes: Array, names: tuple[str, ...], level: Level
) -> WordCounts:
    """`wanted` and `train` hold a list of words per example.

    At the level of words, `classes` has an entry per training token, and tokens are counted as written.
    Otherwise it has one per example, words are lower-cased, and examples that contain a word are counted.
    """
    train, per_word = train.combine_chunks(), level == "word"
    asked, known = (column.flatten() for column in (wanted.combine_chunks(), train))
    if not per_word:
        asked, known = pc.utf8_lower(asked), pc.utf8_lower(known)
    encoded = pc.dictionary_encode(asked)
    size = len(encoded.dictionary)
    word = pc.index_in(known, value_set=encoded.dictionary).fill_null(-1).to_numpy().astype(np.int64)
    item = np.flatnonzero(word >= 0)
    word = word[item]
    if not per_word:
        example = example_of(train.offsets.to_numpy())[item]
        item, word = np.divmod(np.unique(example * size + word), size)
    seen = np.bincount(word, minlength=size)
    if classes.ndim > 1:
        counts = np.column_stack([np.bincount(word[given[item] > 0], minlength=size) for given in classes.T])
    else:
        counts = np.bincount(word * len(names) + classes[item], minlength=size * len(names))
        counts = counts.reshape(size, len(names))
    return WordCounts(encoded.indices.to_numpy(), counts, names, seen, classes.ndim > 1)


def training_counts(study: Study, fraction: Fraction, examples: Array | None = None) -> WordCounts:
    """For the words of these test examples, or of all. Each is counted in the rows that its own model learned from."""
    wanted = study.texts("test")["words"]
    wanted = wanted if examples is None else wanted.take(examples)
    lengths, words = pc.list_value_length(wanted).to_numpy(), study.task.class_words(study.all_texts)
    found, model_of_token = [], np.zeros(lengths.sum(), np.int64)
    for model, (answered, rows) in enumerate(study.training_rows(fraction)):
        classes, names = study.task.word_classes(study.gold_of(rows))
        found.append(count_words(wanted, words.take(rows), classes, names, study.task.level))
        model_of_token[np.repeat(answered if examples is None else answered[examples], lengths)] = model
    first = found[0]
    word_of_token = first.word_of_token + len(first.counts) * model_of_token
    counts = np.concatenate([each.counts for each in found])
    seen = np.concatenate([each.seen for each in found])
    return replace(first, word_of_token=word_of_token, counts=counts, seen=seen)
