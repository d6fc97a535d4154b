import re

# The scripts that put no space between words: Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
UNSPACED = "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
# A letter of those, a word of another script, or a mark.
LETTER_OR_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s]")
