"""A Figure 4 card, and what a metric needs to mark its reason on one."""

from dataclasses import dataclass, field

import numpy as np

from ..scoring import Array, Gold, entities
from ..tasks.units import Units

ENTITY_LEGEND = (
    "The gold entity is boxed. Under each of its tokens: the types it had in training, and how often."
)
_TYPES_PER_TOKEN = 3


@dataclass
class Word:
    text: str
    space_after: bool = True
    notes: tuple[str, ...] = ()  # written beneath it
    lean: int | None = None  # the class it mostly had in training
    strength: float = 0.0  # from 0, no more than by chance, to 1, always
    unseen: bool = False
    ignored: bool = False  # the metric passes over it
    chosen_by: tuple[str, ...] = ()  # the contenders whose answer it is part of


@dataclass(frozen=True)
class CardAnswer:
    contender: str
    wrong: bool
    text: str
    confidence: float | None = None


@dataclass
class Card:
    example: int
    gold: str
    answers: list[CardAnswer]
    words: list[Word]
    first_text_words: int
    value: str = ""
    arcs: list[tuple[int, int]] = field(default_factory=list)  # left word, right word
    box: range = range(0)  # the words of the gold entity or answer
    box_title: str = ""
    focus: range = range(0)  # the words that the answers are about


@dataclass(frozen=True)
class Context:
    gold: Gold
    units: Units
    unit: int
    heads: list[int]
    content: list[bool]
    counts: Array  # [words, classes], in training
    classes: tuple[str, ...]


def mark_entity(card: Card, context: Context) -> None:
    gold, units, unit = context.gold, context.units, context.unit
    first, end = gold.offsets[card.example :][:2]
    card.focus = range(units.start[unit] - first, units.end[unit] - first)
    for start, stop, kind in zip(*entities(gold.values[first:end], np.array([0, end - first])), strict=True):
        if start <= card.focus.start < stop:
            card.box = range(start, stop)
            card.box_title = f"{context.classes[kind]} · {len(card.box)} token{'s' * (len(card.box) > 1)}"
    _note_counts(card, context)


def mark_token(card: Card, context: Context) -> None:
    at = context.units.start[context.unit] - context.gold.offsets[card.example]
    card.focus = card.box = range(at, at + 1)
    card.box_title = card.gold
    _note_counts(card, context)


def _note_counts(card: Card, context: Context) -> None:
    for position in card.box or card.focus:
        counts, word = context.counts[position], card.words[position]
        commonest = [kind for kind in np.argsort(-counts, kind="stable") if counts[kind]]
        notes = [f"{context.classes[kind]} ×{counts[kind]:,}" for kind in commonest]
        if len(notes) > _TYPES_PER_TOKEN + 1:
            notes[_TYPES_PER_TOKEN:] = [f"{len(notes) - _TYPES_PER_TOKEN} more types"]
        word.notes, word.unseen = tuple(notes) or ("unseen",), not notes
