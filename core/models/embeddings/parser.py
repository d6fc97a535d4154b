"""spaCy's words, stop words and dependency arcs: the input of static vectors and of the sentence metrics."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from ...corpus import Example
from ...data.language import is_english
from ...errors import ModelError
from ...shipping.runtime.scripts import UNSPACED
from ...shipping.runtime.splitter import Words
from ...tasks.base import Task
from .inputs import INPUTS
from .pipelines import RULES_ONLY, pipeline_for, spacy_code
from .sources import first_line, spacy_model

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_UNUSED = ["tagger", "attribute_ruler", "lemmatizer", "ner", "senter", "morphologizer"]
_BATCH_WORDS = 4096  # the parser takes about 16 kB for each word of a batch


class Annotation(TypedDict):
    """The words of one example. A pair's two texts stand end to end."""

    words: list[str]
    space_after: list[bool]
    content: list[bool]  # neither a stop word nor punctuation
    heads: list[int]  # each word's head, itself for a root; empty unless parsed
    first_text_words: int


def as_written(example: Example) -> Annotation:
    """Tagging keeps the file's own tokens."""
    words = Words(example.tokens, example.text)
    spaces = [not example.text[end : end + 1].strip() for _, end in words.places()]
    return Annotation(words=words, space_after=spaces, content=[], heads=[], first_text_words=len(words))


class Parser:
    def __init__(self, language: str | None = None) -> None:
        """A language with no pipeline has its tokenizer and its stop words, and gives no arcs."""
        pipeline = pipeline_for(language) if language and not is_english(language) else "en_core_web_sm"
        if own := os.environ.get("WORTHIT_PARSER"):
            try:
                self.nlp = _load(Path(own).expanduser())
            except Exception as error:
                raise ModelError(
                    f"Cannot load the parser in WORTHIT_PARSER={own}: {first_line(error)}. "
                    "Point it at a spaCy model's folder (the one with config.cfg), or unset it."
                ) from error
        elif pipeline:
            self.nlp = _load(spacy_model(pipeline, _load, "set WORTHIT_PARSER to its folder"))
        else:
            self.nlp = _rules(language)
        self.parses = "parser" in self.nlp.pipe_names
        trained = "{lang}_{name}-{version}".format_map(self.nlp.meta)
        self.name = trained if self.parses else f"{RULES_ONLY}-{self.nlp.lang}"

    def annotate(self, examples: Sequence[Example], parse: bool) -> list[Annotation]:
        # Runs of white space would become tokens of their own, and lengthen arcs.
        texts = (" ".join(text.split()) for example in examples for text in example.texts)
        docs: Iterator[Doc] = map(self.nlp.tokenizer, texts)
        if parse:
            docs = (doc for batch in _batches(docs) for doc in self._parsed(batch))
        return [_annotation([next(docs) for _ in example.texts], parse) for example in examples]

    def _parsed(self, batch: Sequence["Doc"]) -> Iterable["Doc"]:
        """A text that is longer than a batch is parsed in parts, with no arc between them."""
        from spacy.tokens import Doc

        if len(doc := batch[0]) <= _BATCH_WORDS:
            return self.nlp.pipe(batch, batch_size=len(batch))
        parts = [self.nlp(doc[at : at + _BATCH_WORDS].as_doc()) for at in range(0, len(doc), _BATCH_WORDS)]
        return [Doc.from_docs(parts, ensure_whitespace=False, exclude=["tensor"])]  # type: ignore[call-arg]


def _batches(docs: Iterable["Doc"]) -> Iterator[list["Doc"]]:
    """In their order, which spaCy's own `minibatch_by_words` does not keep."""
    batch: list[Doc] = []
    words = 0
    for doc in docs:
        if batch and words + len(doc) > _BATCH_WORDS:
            yield batch
            batch, words = [], 0
        batch.append(doc)
        words += len(doc)
    yield batch


def _annotation(docs: Sequence["Doc"], parsed: bool) -> Annotation:
    tokens = [(token, start) for doc, start in zip(docs, (0, len(docs[0])), strict=False) for token in doc]
    return Annotation(
        words=[token.text for token, _ in tokens],
        space_after=[bool(token.whitespace_) for token, _ in tokens],
        content=[not (token.is_stop or token.is_punct) for token, _ in tokens],
        heads=[start + token.head.i for token, start in tokens] if parsed else [],
        first_text_words=len(docs[0]),
    )


@cache
def _rules(language: str) -> "Language":
    """In a script without spaces, each letter with its marks is a word."""
    import spacy
    from spacy.util import compile_infix_regex

    code = spacy_code(language) if find_spec(f"spacy.lang.{spacy_code(language)}") else "xx"
    # Thai, Vietnamese and Japanese would otherwise ask for libraries of their own.
    nlp = spacy.blank(code, config={"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}})
    infixes = [*(nlp.Defaults.infixes or ()), rf"[{UNSPACED}](?:(?!\w)[{UNSPACED}])*"]
    nlp.tokenizer.infix_finditer = compile_infix_regex(infixes).finditer  # type: ignore[union-attr]
    return nlp


@cache
def _load(folder: Path) -> "Language":
    import spacy

    nlp = spacy.load(folder, exclude=_UNUSED)
    if "parser" not in nlp.pipe_names:
        raise ModelError("it has no dependency parser")
    return nlp


def parser_for(task: Task) -> Parser | None:
    return Parser(task.dataset.language) if INPUTS[task.level].needs_parser else None
