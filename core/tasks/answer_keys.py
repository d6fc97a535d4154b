"""SQuAD's token F1 and exact match for any run of a passage's words, from numbers that hold none of its text.

SQuAD compares texts split at white space, without case, ASCII punctuation and articles. A *part* is a run of words
with no space between them. A key lists the parts that give a token of an answer, no token, or several. Every other
part gives one token that no answer has.
"""

import re
import string
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from ..scoring import Array
from ..shipping.runtime.passage import LONGEST_ANSWER, PASSAGE_WORD, UNSPACED

_PLACES = 1 << 20  # more than a text has words
_F1_STEPS = 1_000_000
_NOTHING, _FOREIGN, _FIRST_TOKEN = 0, 1, 2
_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(a|an|the)\b")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def span_value(first: int, stop: int) -> int:
    """The words[first:stop] as the one number that a study stores. No answer is 0."""
    return first * _PLACES + stop


def span_words(value: float) -> tuple[int, int]:
    """A negative value is an answer in a model's own words, which has none of the passage's."""
    return divmod(max(0, int(value)), _PLACES)


@lru_cache(maxsize=1 << 16)
def answer_tokens(text: str) -> tuple[str, ...]:
    """As in MLQA (Lewis et al., 2020), each Chinese or Japanese character is a token."""
    return tuple(_ARTICLE.sub(" ", _UNSPACED.sub(r" \g<0> ", text).lower().translate(_PUNCTUATION)).split())


def key_numbers(passage: str, answers: Sequence[str]) -> list[int]:
    """Lists, each after its length: the words with no space before them, the parts, then each answer's tokens."""
    wanted = [tokens for tokens in map(answer_tokens, answers) if tokens]
    ids = {token: at for at, token in enumerate(dict.fromkeys(sum(wanted, ())), _FIRST_TOKEN)}
    words, joined, parts, start = [*PASSAGE_WORD.finditer(passage)], [], [], 0
    for last, word in enumerate(words):
        is_joined = last and words[last - 1].end() == word.start()
        if is_joined and not _UNSPACED.search(words[last - 1][0] + word[0]):
            joined.append(last)
        else:
            start = last
        for first in range(max(start, last + 1 - LONGEST_ANSWER), last + 1):
            tokens = answer_tokens(passage[words[first].start() : word.end()])
            if (own := [ids.get(token, _FOREIGN) for token in tokens]) != [_FOREIGN]:
                place = first * LONGEST_ANSWER + last - first
                parts += [place * _PLACES + token for token in own or [_NOTHING]]
    lists = [joined, parts, *([ids[token] for token in tokens] for tokens in dict.fromkeys(wanted))]
    return [number for each in lists for number in (len(each), *each)]


class AnswerKey:
    def __init__(self, numbers: Array) -> None:
        self._numbers = numbers
        self._known: dict[int, tuple[float, bool]] = {}

    def __call__(self, value: int) -> tuple[float, bool]:
        """The F1 of a span, and whether it is exact, each against the answer that suits it best."""
        if value < 0:
            steps, is_exact = divmod(-1 - value, 2)
            return steps / _F1_STEPS, bool(is_exact)
        if value not in self._known:
            self._known[value] = self._credit(self._tokens(*span_words(value)))
        return self._known[value]

    def free_value(self, passage: str, answer: str) -> int:
        """For any words at all: a negative number that holds their F1, and whether they are exact."""
        words, ids = [*PASSAGE_WORD.finditer(passage)], dict[str, int]()
        for (first, stop), own in self._parts().items():
            ids.update(
                zip(answer_tokens(passage[words[first].start() : words[stop - 1].end()]), own, strict=False)
            )
        f1, is_exact = self._credit([ids.get(token, _FOREIGN) for token in answer_tokens(answer)])
        return -1 - 2 * round(f1 * _F1_STEPS) - is_exact

    def _credit(self, said: list[int]) -> tuple[float, bool]:
        answers = self._lists[2:] or [[]]
        return max(_f1(said, each) for each in answers), said in answers

    @cached_property
    def _lists(self) -> list[list[int]]:
        numbers, lists, at = self._numbers.tolist(), [], 0
        while at < len(numbers):
            lists.append(numbers[at + 1 : at + 1 + numbers[at]])
            at += 1 + len(lists[-1])
        return lists

    def _parts(self) -> dict[tuple[int, int], list[int]]:
        parts = defaultdict(list)
        for number in self._lists[1]:
            place, token = divmod(number, _PLACES)
            start, more = divmod(place, LONGEST_ANSWER)
            parts[start, start + more + 1].append(token)
        return parts

    def _tokens(self, first: int, stop: int) -> list[int]:
        joined, parts = set(self._lists[0]), self._parts()
        edges = sorted({first, stop, *(at for at in range(first, stop) if at not in joined)})
        return [token for part in pairwise(edges) for token in parts.get(part, [_FOREIGN]) if token]


def _f1(said: Sequence[int], wanted: Sequence[int]) -> float:
    if not said or not wanted:
        return float(said == wanted)
    return 2 * (Counter(said) & Counter(wanted)).total() / (len(said) + len(wanted))
