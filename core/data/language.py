"""Which language a dataset is in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ..corpus import Corpus, Example
from ..errors import DataError, Finding, Option, use
from ..shipping.runtime.scripts import LETTER_OR_WORD

MIXED = "mul"  # ISO 639-2's code for several languages
_SAMPLE_ROWS = 200
# Of a vote. Short rows vote together, as one is easily mistaken.
_FEWEST_CHARACTERS, _MOST_CHARACTERS = 80, 300
_DIALECTS = {"ary": "ar", "arz": "ar", "pcm": "en", "wuu": "zh", "yue": "zh"}
# The chance of a vote's likeliest three, as a language may have close kin. Names and codes stay under it.
_CONFIDENCE = 0.6
_AGREEMENT = 0.75
_FEWEST_WORDS = 15  # distinct ones; a template can pass for any language
# On ten English benchmarks, a fifth to two fifths of the words are among these.
_COMMON_ENGLISH = re.compile(
    "the|and|that|this|with|from|you|your|what|how|when|why|which|who|have|has|not|but|it|its|are|were|been|would"
    "|could|they|their|there|about|she|his|does|can|my|of|to|for|is|i"
)
_PLAIN_ENGLISH_SHARE = 0.18


def is_english(language: str | None) -> bool:
    """Text whose language is not clear is taken for English."""
    return language in (None, "en")


@cache
def language_names() -> dict[str, str]:
    """By code, in the order of their names."""
    from babel import Locale

    names = {code: name for code, name in Locale("en").languages.items() if len(code) == 2}
    return {**dict(sorted(names.items(), key=lambda each: each[1])), MIXED: "several languages"}


def language_code(given: str) -> str:
    """From a code, a locale such as pt-BR, or an English name."""
    wanted = given.strip().casefold()
    for code, name in language_names().items():
        if name.casefold() == wanted or code == wanted.replace("_", "-").partition("-")[0]:
            return code
    raise DataError(
        "is not a known language.",
        f"Give an ISO 639-1 code such as de, a name such as German, or {MIXED} for several.",
        what=Option("language", repr(given)),
    )


def with_language(corpus: Corpus, given: str | None) -> Corpus:
    """`given` is the user's code, which takes the place of detection."""
    language, findings = given or language_of(corpus.train), corpus.findings
    if not given and language and not is_english(language):
        cause = f"The text is in {language_names()[language]}, so the English models are not the default."
        findings += (Finding.of(cause, "If that is wrong, ", use("language"), "."),)
    return replace(corpus, language=language, findings=findings)


def language_of(examples: Sequence[Example]) -> str | None:
    """Its ISO 639-1 code, MIXED, or None where it is not clear. A pair's two texts may differ in it."""
    sample = [example.texts for example in examples[:: len(examples) // _SAMPLE_ROWS + 1]]
    found = {_language_of(column) for column in zip(*sample, strict=True)} - {None}
    return MIXED if len(found) > 1 else next(iter(found), None)


def _language_of(column: Sequence[str]) -> str | None:
    texts = [""]
    for text in column:
        if len(texts[-1]) >= _FEWEST_CHARACTERS:
            texts.append("")
        texts[-1] += " " + text[:_MOST_CHARACTERS]
    words = [[word for word in LETTER_OR_WORD.findall(text.lower()) if word.isalpha()] for text in texts]
    if len({word for own in words for word in own}) < _FEWEST_WORDS:
        return None
    if _is_plainly_english(words):
        return "en"
    votes = Counter(filter(None, map(_vote, texts)))
    if 2 * votes.total() <= len(texts):
        return None
    code, count = votes.most_common(1)[0]
    return code if count >= _AGREEMENT * votes.total() else MIXED


def _is_plainly_english(texts: Sequence[Sequence[str]]) -> bool:
    """It is spared the identifier, which takes a second and 120 MB to load."""
    common = [sum(bool(_COMMON_ENGLISH.fullmatch(word)) for word in own) for own in texts]
    plain = sum(count > 0 and "".join(own).isascii() for count, own in zip(common, texts, strict=True))
    return plain >= _AGREEMENT * len(texts) and sum(common) >= _PLAIN_ENGLISH_SHARE * sum(map(len, texts))


def _vote(text: str) -> str | None:
    likeliest = _identifier().rank(text)[:3]
    code: str = _DIALECTS.get(likeliest[0][0], likeliest[0][0])
    return code if code in language_names() and sum(p for _, p in likeliest) >= _CONFIDENCE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
