"""Finding a label that is written in its own text."""

import re
from collections import Counter
from collections.abc import Sequence

from ..corpus import Example

_SAMPLE_ROWS = 2000
_EDGE_WORDS = 60  # of a long text, at each end
_LONGEST_PHRASE = 3
_STRAY = 0.05  # the share of rows that may have a phrase without its label
_FEWEST_ROWS = 3
_SOLVED = 0.9  # of the rows outside the commonest class
_WORD = re.compile(r"\w+")


def giveaways(examples: Sequence[Example]) -> tuple[str, ...]:
    """A phrase for each class, where these all but decide the label. ^ and $ stand for the ends of a text."""
    sample = examples[:: len(examples) // _SAMPLE_ROWS + 1]
    sizes, everywhere = Counter(example.label for example in sample), Counter[str]()
    within = {label: Counter[str]() for label in sizes}
    for example in sample:
        phrases = _phrases(example)
        everywhere.update(phrases)
        within[example.label].update(phrases)
    found = {}
    for label, counts in within.items():
        # Among skewed classes, any common word is nearly pure. So it must be rare in the other classes too.
        others = len(sample) - sizes[label]
        pure = [
            (rows, phrase)
            for phrase, rows in counts.items()
            if rows >= _FEWEST_ROWS and everywhere[phrase] - rows <= _STRAY * min(rows, others)
        ]
        if pure:
            found[label] = min(pure, key=lambda each: (-each[0], len(each[1]), each[1]))
    missed = [size - found.get(label, (0, ""))[0] for label, size in sizes.items()]
    to_solve = len(sample) - max(sizes.values())
    # One class needs no phrase: it is what is left.
    if not to_solve or sum(missed) - max(missed) > (1 - _SOLVED) * to_solve:
        return ()
    return tuple(phrase for label, (rows, phrase) in sorted(found.items()) if 2 * rows > sizes[label])


def _phrases(example: Example) -> set[str]:
    phrases: set[str] = set()
    for text in example.texts:
        words = ["^", *_WORD.findall(text.casefold()), "$"]
        words[_EDGE_WORDS : max(_EDGE_WORDS, len(words) - _EDGE_WORDS)] = []
        for size in range(1, _LONGEST_PHRASE + 1):
            phrases.update(" ".join(words[at : at + size]) for at in range(len(words) - size + 1))
    return phrases
