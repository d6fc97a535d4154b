from pathlib import Path

import spacy


class SpacyWords:
    """Splits texts by the rules in the folder. No spaCy model is needed."""

    def __init__(self, folder: Path, language: str, most_words: int) -> None:
        self._tokenizer = spacy.blank(language).tokenizer
        self._tokenizer.from_disk(folder / "tokenizer.spacy")  # type: ignore[union-attr]
        self._most_words = most_words

    def __call__(self, texts: list[str]) -> list[list[str]]:
        split = (self._tokenizer(" ".join(text.split()[: self._most_words])) for text in texts)
        return [[token.text for token in tokens[: self._most_words]] for tokens in split]
