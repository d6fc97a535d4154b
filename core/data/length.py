"""Which texts are longer than an encoder reads at once, judged without its tokenizer."""

import re
from collections.abc import Iterator, Sequence

from ..corpus import Corpus, Example
from ..shipping.runtime.scripts import UNSPACED
from .wording import counted

LONG_TEXT_WORDS = 400  # about BERT's 512 wordpieces
NOTABLE_SHARE = 0.1  # of the rows
_OVERLAP = 4 / 3  # of the windows
_UNSPACED_LETTER, _WORDS_PER_LETTER = re.compile(f"[{UNSPACED}]"), 0.75


def has_many_long(examples: Sequence[Example]) -> bool:
    return sum(_words(each) > LONG_TEXT_WORDS for each in examples) >= NOTABLE_SHARE * len(examples)


def long_texts(corpus: Corpus) -> Iterator[str]:
    if corpus.kind == "tagging" or corpus.target == "span":  # these are windowed, not cut
        return
    words = [_words(each) for each in corpus.examples]
    if not (long := [count for count in words if count > LONG_TEXT_WORDS]):
        return
    found = f"Long texts: {counted(len(long), 'row')} over {LONG_TEXT_WORDS} words."
    if corpus.kind == "pair":
        yield f"{found} Encoders read only the start of a long pair."
        return
    starts = sum(words) - sum(long) + LONG_TEXT_WORDS * len(long)
    times = 1 + _OVERLAP * (sum(long) - LONG_TEXT_WORDS * len(long)) / starts
    cost = f", which takes about {times:.1f}× the time of their start alone" if times >= 1.05 else ""
    yield f"{found} Encoders read them in windows{cost}."


def _words(example: Example) -> float:
    text = " ".join(example.texts)
    unspaced = 0 if text.isascii() else len(_UNSPACED_LETTER.findall(text))
    return 1 + text.count(" ") + text.count("\n") + _WORDS_PER_LETTER * unspaced
