"""Training problems on a real dataset's words and lengths. The vectors are noise: a step takes as long on any."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from core.corpus import Corpus, Example
from core.data.splits.making import make_splits
from core.models.embeddings.circulant import DIMENSION, CirculantRows
from core.models.embeddings.features import FrozenFeatures, ReadyFeatures, WordFeatures
from core.models.fitting.trial import Problem
from core.scoring import Array, Gold
from core.study import FULL, Recipe
from core.tasks import task_of

from .timing import Bench

BERT_DIMENSION, GLOVE_DIMENSION = 768, 300


def noise(rows: int, dimension: int) -> Array:
    return 0.4 * np.random.default_rng(0).standard_normal((rows, dimension), np.float32)


def contextual_noise(lengths: Sequence[int]) -> ReadyFeatures:
    vectors = np.split(noise(sum(lengths), BERT_DIMENSION).astype(np.float16), np.cumsum(lengths)[:-1])
    return ReadyFeatures(dict(enumerate(vectors)), np.array(lengths)[:, None])


@dataclass
class Rows:
    """A corpus's training rows, then its dev rows, as a study splits them."""

    corpus: Corpus

    def __post_init__(self) -> None:
        splits = make_splits(self.corpus, 0, None, None, None, None)
        self.task, self.train, self.dev = (
            task_of(splits.dataset),
            splits.examples["train"],
            splits.examples["dev"],
        )

    def problem(self, features: FrozenFeatures, recipe: Recipe, bench: Bench) -> Problem:
        size, train, dev = len(self.train), self._gold(self.train), self._gold(self.dev)
        return Problem(
            self.task, recipe, features, train, size, FULL, dev, range(size, size + len(dev)), 0, bench.device
        )

    def _gold(self, examples: Sequence[Example]) -> Gold:
        labels = [self.task.encode(example) for example in examples]
        return self.task.gold(np.concatenate(labels), np.cumsum([0, *map(len, labels)]))

    def three_embeddings(self, bench: Bench) -> dict[str, FrozenFeatures]:
        """For a corpus whose text is already tokenised."""
        texts, numbers = [example.text for example in (*self.train, *self.dev)], dict[str, int]()
        ids = [np.array([numbers.setdefault(word, len(numbers)) for word in text.split()]) for text in texts]
        lengths = np.array([[len(row)] for row in ids])
        return {
            f"{BERT_DIMENSION}-d contextual": contextual_noise(
                [each.vectors for each in bench.encoder.split_texts(texts)]
            ),
            f"{GLOVE_DIMENSION}-d static": WordFeatures(noise(len(numbers), GLOVE_DIMENSION), ids, lengths),
            f"{DIMENSION}-d circulant": WordFeatures(
                CirculantRows(0, np.arange(len(numbers)), 0.2), ids, lengths
            ),
        }
