"""spaCy's tokenizer for a model's language."""

from pathlib import Path

from spacy.tokenizer import Tokenizer  # type: ignore[import-not-found]

from ...models.embeddings.inputs import MAX_WORDS
from ...models.embeddings.parser import Parser
from ..runtime.spacy_words import SpacyWords
from .steps import Step


def export_tokenizer(folder: Path, parser: Parser) -> Step:
    tokenizer, language = parser.nlp.tokenizer, parser.nlp.lang
    tokenizer.to_disk(folder / "tokenizer.spacy")  # type: ignore[union-attr]
    if isinstance(tokenizer, Tokenizer):  # its file holds all of its rules
        return Step(SpacyWords, language="xx", most_words=MAX_WORDS)
    if language == "zh":
        from ..runtime.chinese_words import ChineseWords

        return Step(ChineseWords, language=language, most_words=MAX_WORDS)
    from ..runtime.japanese_words import JapaneseWords

    return Step(JapaneseWords, language=language, most_words=MAX_WORDS)
