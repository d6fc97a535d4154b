"""Which language a dataset is in."""

from collections import Counter
from collections.abc import Sequence

from ..corpus import Example

_SAMPLE_ROWS, _ROWS_PER_VOTE = 200, 5  # a few rows together, as one short text is easily mistaken
_MOST_CHARACTERS = 300
_AGREEMENT = 0.7


def language_of(examples: Sequence[Example]) -> str | None:
    """Its ISO 639-1 code, or None where the texts do not agree on one."""
    import py3langid

    texts = [example.text[:_MOST_CHARACTERS] for example in examples[:: len(examples) // _SAMPLE_ROWS + 1]]
    votes = [
        py3langid.classify(" ".join(texts[at : at + _ROWS_PER_VOTE]))[0]
        for at in range(0, len(texts), _ROWS_PER_VOTE)
    ]
    code, count = Counter(votes).most_common(1)[0]
    return str(code) if count >= _AGREEMENT * len(votes) and len(code) == 2 else None
