import sudachidict_core
import sudachipy

from .spacy_words import SpacyWords


class JapaneseWords(SpacyWords):
    """Splits texts by Sudachi's dictionary."""

    needs = (sudachipy, sudachidict_core)
