"""What classes and numbers share: a row's whole answer is one label, to replace, to compare and to trace to words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..corpus import Example
from ..scoring import Array, Gold, Predictions
from ..shipping.runtime.scripts import UNSPACED
from .base import Task

MOST_OCCLUDED_WORDS = 80
# With the space after it. In a script without spaces, each letter is weighed.
WEIGHED_WORD = re.compile(rf"(?:[{UNSPACED}]|[^\s{UNSPACED}]+)\s*")


class OneLabel(Task):
    judged_as = "labels"

    def labels_to_give(self, said: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(said))

    def labelled_otherwise(self, gold: Gold, values: Array, row: int) -> Array:
        return self.misses(gold, np.full(len(gold), values[row]))

    def should_agree(self, copies: Array, near_copies: Array) -> Array:
        return near_copies

    def pulls(
        self, example: Example, given: Array, ask: Callable[[list[Example]], list[Predictions]]
    ) -> tuple[float, ...]:
        if not (variants := _each_word_left_out(example)):
            return ()
        whole, *rest = (
            row.values[0] if row.probabilities is None else row.probabilities[0, given[0]]
            for row in ask([example, *variants])
        )
        return tuple(float(whole - each) for each in rest)


def _each_word_left_out(example: Example) -> list[Example]:
    """In the order of the words. A text's only word stays, as no model reads an empty text."""
    texts = dict(zip(("text", "text_b"), map(WEIGHED_WORD.findall, example.texts), strict=False))
    if sum(map(len, texts.values())) > MOST_OCCLUDED_WORDS:
        return []
    variants = []
    for field, words in texts.items():
        for at in range(len(words)):
            rest = "".join(words[:at] + words[at + 1 :] or words).strip()
            variants.append(replace(example, text=rest) if field == "text" else replace(example, text_b=rest))
    return variants
