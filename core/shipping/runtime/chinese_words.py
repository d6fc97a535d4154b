import spacy_pkuseg

from .spacy_words import SpacyWords


class ChineseWords(SpacyWords):
    """Splits texts by the segmenter in the folder."""

    needs = (spacy_pkuseg,)
