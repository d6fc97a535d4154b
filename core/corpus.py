"""Labelled examples in memory: what every reader produces and every study starts from."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from .errors import Finding

Kind = Literal["sentence", "pair", "tagging"]  # what a model reads
# What it gives: a class, a number, IOB2 tags, a class for each token, any labels, or a part of the second text.
Target = Literal["class", "number", "tags", "token_tags", "labels", "span"]
TaskName = Literal["sentence", "pair", "tagging", "multilabel", "qa"]
HeadName = Literal["cnn", "bilstm", "bilstm-crf", "span"]
NLI_LABELS = ("contradiction", "entailment", "neutral")
FEWEST_QUESTIONS = 5000  # that a model needs, to learn to find answers
PlainScore = Literal[
    "accuracy",
    "macro_f1",
    "f1",
    "mcc",
    "pearson",
    "spearman",
    "entity_f1",
    "micro_f1",
    "exact_match",
    "answer_f1",
]
AskedScore = Literal[PlainScore, "average_precision"]
ScoreName = Literal[AskedScore, "recall", "precision", "answered"]  # those three are at an operating point


@dataclass(frozen=True, slots=True)
class Example:
    """One row. Tagged rows carry `tokens` and a tag for each; the tokens stand in their `text`, in order."""

    text: str
    label: str = ""  # the file's own value: a class, a number for regression, or the first answer
    text_b: str | None = None
    tokens: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()  # without tokens, all the labels of a row that may have several
    extra: Mapping[str, str] = field(default_factory=dict)  # the file's other columns, never an input
    answers: tuple[tuple[int, int], ...] = ()  # the stretches of `text_b` that answer `text`; any is right

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.text,) if self.text_b is None else (self.text, self.text_b)

    @property
    def content(self) -> tuple[str, ...]:
        """What a model reads."""
        return self.tokens or self.texts

    @property
    def content_id(self) -> str:
        """Names the input alone, so identical texts share it whatever their labels."""
        return digest(self.content)


@dataclass(frozen=True)
class About:
    """What a catalogue entry knows of its dataset. A plain file leaves it empty."""

    title: str = ""
    credit: str = ""
    licence: str = ""
    note: str = ""  # edition, or why scores are not comparable with the paper's
    label_names: Mapping[str, str] = field(default_factory=dict)  # file value -> readable name
    head: HeadName | None = None
    score: ScoreName | None = None
    positive_label: str | None = None  # the class that binary F1 scores


@dataclass(frozen=True)
class Sheet:
    """A file's own cells, from which a corrected copy is written. Columns are positions from 0."""

    names: Sequence[str] | None
    rows: Sequence[Sequence[str]]
    used: Sequence[bool]  # for each row, whether it became the next example
    texts: tuple[int, ...]
    labels: tuple[int, ...]  # several where each class has a column
    separator: str | None


@dataclass(frozen=True)
class Origin:
    """Where a split's examples stand in their file."""

    path: Path | None  # None for a part of train's file
    part: str  # the split that it is named as, where a file holds several
    format: str
    separator: str | None
    unit: str  # what `places` count, from 1
    places: Sequence[tuple[int, int]]  # each example's first and last


@dataclass(frozen=True)
class Corpus:
    """A dataset as it was given. `dev` and `test` are empty where the user gave none."""

    name: str
    kind: Kind
    train: Sequence[Example]
    dev: Sequence[Example] = ()
    test: Sequence[Example] = ()
    target: Target = "class"
    about: About = field(default_factory=About)
    language: str | None = None  # as the user gave it, or as it was detected
    findings: tuple[Finding, ...] = ()
    reading: str = ""  # one line on how the files were understood: format, encoding, columns
    sheets: Mapping[str, Sheet] = field(default_factory=dict, compare=False, repr=False)  # by split
    origins: Mapping[str, Origin] = field(default_factory=dict, compare=False, repr=False)

    @property
    def regression(self) -> bool:
        return self.target == "number"

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(map(str, self.findings))

    @property
    def examples(self) -> list[Example]:
        return [*self.train, *self.dev, *self.test]

    def label_counts(self) -> dict[str, int]:
        return dict(self.counts_in(self.examples))

    def counts_in(self, examples: Iterable[Example]) -> Counter[str]:
        """Rows per label, entities per type or tokens per tag. Numbers and answers are not counted."""
        if self.target == "class":
            return Counter(example.label for example in examples)
        if self.target == "tags":
            return Counter(span.type for example in examples for span in spans(example.tags))
        return Counter(tag for example in examples for tag in example.tags)


def task_name(kind: Kind, target: Target) -> TaskName:
    return "multilabel" if target == "labels" else "qa" if target == "span" else kind


class Span(NamedTuple):
    """An entity over tokens[start:end]."""

    start: int
    end: int
    type: str


def spans(tags: Iterable[str]) -> list[Span]:
    """The entities of an IOB sequence. As in conlleval, an I- tag that continues nothing opens one."""
    found: list[Span] = []
    for position, tag in enumerate(tags):
        if tag == "O":
            continue
        if tag[0] == "I" and found and found[-1].end == position and found[-1].type == tag[2:]:
            found[-1] = found[-1]._replace(end=position + 1)
        else:
            found.append(Span(position, position + 1, tag[2:]))
    return found


def place_of(passage: str, answer: str, start: int | None) -> tuple[int, int] | None:
    """At its offset, or else the nearest to it: as whole words, then whatever the case, then within a word."""
    if start is not None and passage.startswith(answer, start):
        return start, start + len(answer)
    spelt = r"\s+".join(map(re.escape, answer.split()))
    for pattern in (rf"(?<!\w){spelt}(?!\w)", rf"(?i)(?<!\w){spelt}(?!\w)", spelt):
        if places := [found.span() for found in re.finditer(pattern, passage)]:
            return min(places, key=lambda place: abs(place[0] - (start or 0)))
    return None


def digest(value: object) -> str:
    """A stable 128-bit name for any JSON value."""
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).hexdigest()
