"""Whether new texts differ from a model's training texts in length, in unseen words or in its confidence."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import mmh3
import numpy as np

from ..corpus import Example
from ..models.contenders.ngrams import FEWEST_ROWS
from ..scoring import Array
from ..shipping.runtime.scripts import LETTER_OR_WORD
from ..study import Record

Measure = Literal["length", "unseen_words", "confidence"]

_MOST_WORDS = 5000
_BEYOND_CHANCE = 3  # standard errors
_WORTH_SAYING = 0.3  # standard deviations among the training rows


class Spread(Record):
    mean: float
    deviation: float
    rows: int

    @classmethod
    def of(cls, values: Array) -> Self:
        return cls(mean=values.mean(), deviation=values.std(), rows=len(values))


class TextProfile(Record):
    """What a shipped folder keeps of its training texts."""

    spreads: dict[Measure, Spread]
    common_words: tuple[int, ...]  # hashes, and none of a word that fewer than FEWEST_ROWS texts have


@dataclass(frozen=True)
class Drift:
    """Geometric means of words a row, or means in percent."""

    measure: Measure
    before: float
    now: float
    differs: bool


def profile_of(examples: Sequence[Example], confidence: Array | None) -> TextProfile:
    """`confidence` is that of held-out answers."""
    distinct = {tuple(_words(text)) for example in examples for text in example.texts}
    counts = Counter(word for words in distinct for word in set(words))
    left_out = sorted(counts.values(), reverse=True)[_MOST_WORDS:]
    fewest = max(FEWEST_ROWS, max(left_out, default=0) + 1)
    # A training text must not make its own words common, as a new one cannot.
    common_in_others = {word for word, count in counts.items() if count > fewest}
    return TextProfile(
        spreads=_spreads(examples, common_in_others, confidence),
        common_words=sorted(word for word, count in counts.items() if count >= fewest),
    )


def drift(profile: TextProfile, examples: Sequence[Example], confidence: Array | None) -> list[Drift]:
    found = []
    for measure, now in _spreads(examples, set(profile.common_words), confidence).items():
        before = profile.spreads[measure]
        error = math.sqrt(
            before.deviation**2 / before.rows + max(before.deviation, now.deviation) ** 2 / now.rows
        )
        differs = abs(now.mean - before.mean) > max(_BEYOND_CHANCE * error, _WORTH_SAYING * before.deviation)
        shown = [math.exp(each.mean) if measure == "length" else 100 * each.mean for each in (before, now)]
        found.append(Drift(measure, shown[0], shown[1], differs))
    return found


def _spreads(
    examples: Sequence[Example], common: set[int], confidence: Array | None
) -> dict[Measure, Spread]:
    rows = [_words(" ".join(example.texts)) for example in examples]
    lengths = np.array([max(1, len(words)) for words in rows])
    unseen = np.array([sum(word not in common for word in words) for words in rows])
    values: dict[Measure, Array | None] = {
        "length": np.log(lengths),
        "unseen_words": unseen / lengths,
        "confidence": confidence,
    }
    return {measure: Spread.of(own) for measure, own in values.items() if own is not None}


def _words(text: str) -> list[int]:
    return [mmh3.hash(word.encode(errors="replace")) for word in re.findall(LETTER_OR_WORD, text.lower())]
