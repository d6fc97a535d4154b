import re
from collections.abc import Sequence

# The scripts that put no space between words: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
LETTER_OR_WORD = re.compile(
    rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s]"
)  # a letter of those, or a word of another


def is_unspaced(texts: Sequence[str]) -> bool:
    """Whether a notable part of them is in such a script."""
    sample = "".join(text[:200] for text in texts[:: len(texts) // 500 + 1])
    return len(re.findall(f"[{UNSPACED}]", sample)) > 0.1 * len(sample)
