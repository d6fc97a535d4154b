"""What a Figure 4 card says: an example's words, the reason for its metric, and each contender's answer."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..scoring import Array, entities
from ..slices.linguistic import counted_arcs
from ..slices.word_counts import training_counts
from ..tasks.base import MetricFamily
from .browse import View
from .diagnostic import CATEGORIES, NLI_LABELS, Diagnostic
from .slices import number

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


@dataclass(frozen=True)
class Answer:
    contender: str
    wrong: bool
    text: str
    confidence: float | None = None


@dataclass
class Card:
    example: int
    gold: str
    answers: list[Answer]
    words: list[Word]
    first_text_words: int
    value: str = ""
    arcs: list[tuple[int, int]] = field(default_factory=list)  # left word, right word
    box: range = range(0)  # the words of the gold entity
    box_title: str = ""
    focus: range = range(0)  # the words that the answers are about


@dataclass(frozen=True)
class Context:
    view: View
    unit: int
    heads: list[int]
    content: list[bool]
    counts: Array  # [words, classes], in training
    classes: tuple[str, ...]


def _mark_arcs(card: Card, context: Context) -> None:
    heads, content = np.array(context.heads), np.array(context.content)
    card.arcs = [
        (min(word, int(heads[word])), max(word, int(heads[word])))
        for word in counted_arcs(heads, content).tolist()
    ]
    for word, counts in zip(card.words, content, strict=True):
        word.ignored = not counts


def _mark_lean(card: Card, context: Context) -> None:
    chance = 1 / len(context.classes)
    for word, content, counts in zip(card.words, context.content, context.counts, strict=True):
        word.ignored = not (content and counts.any())
        if not word.ignored:
            top, total = int(counts.max()), int(counts.sum())
            word.strength = (top / total - chance) / (1 - chance)
            word.lean = int(counts.argmax()) if (counts == top).sum() == 1 else None
            word.notes = (
                "tied" if word.lean is None else context.classes[word.lean],
                f"{top:,} of {total:,}",
            )


def _mark_unseen(card: Card, context: Context) -> None:
    for word, content, counts in zip(card.words, context.content, context.counts, strict=True):
        word.ignored, word.unseen = not content, content and not counts.any()


def _mark_entity(card: Card, context: Context) -> None:
    gold, units, unit = context.view.gold, context.view.units, context.unit
    first, end = gold.offsets[card.example :][:2]
    card.focus = range(units.start[unit] - first, units.end[unit] - first)
    for start, stop, kind in zip(*entities(gold.values[first:end], np.array([0, end - first])), strict=True):
        if start <= card.focus.start < stop:
            card.box = range(start, stop)
            card.box_title = f"{context.classes[kind]} · {len(card.box)} token{'s' * (len(card.box) > 1)}"
    for position in card.box or card.focus:
        counts, word = context.counts[position], card.words[position]
        commonest = [kind for kind in np.argsort(-counts, kind="stable") if counts[kind]]
        notes = [f"{context.classes[kind]} ×{counts[kind]:,}" for kind in commonest]
        if len(notes) > _TYPES_PER_TOKEN + 1:
            notes[_TYPES_PER_TOKEN:] = [f"{len(notes) - _TYPES_PER_TOKEN} more types"]
        word.notes, word.unseen = tuple(notes) or ("unseen",), not notes


@dataclass(frozen=True)
class Marking:
    mark: Callable[[Card, Context], None]
    legend: str


_ENTITY = Marking(
    _mark_entity,
    "The gold entity is boxed. Under each of its tokens: the types it had in training, and how often.",
)
MARKINGS: dict[tuple[MetricFamily, str], Marking] = {
    ("sentence", "complexity"): Marking(
        _mark_arcs, "Arcs join words that depend on each other, with their distance. Grey words do not count."
    ),
    ("sentence", "ambiguity"): Marking(
        _mark_lean,
        "Under each word: the label it mostly had in training, and in how many of its rows. "
        "A deeper tint is a stronger lean. Grey words are stop words or unseen.",
    ),
    ("sentence", "unseen"): Marking(
        _mark_unseen, "Marked words never occur in the training rows. Grey words do not count as unseen."
    ),
    ("tagging", "complexity"): _ENTITY,
    ("tagging", "ambiguity"): _ENTITY,
    ("tagging", "unseen"): _ENTITY,
}


def marking_of(view: View) -> Marking:
    return MARKINGS[view.study.task.metric_family, view.metric.key]


def build_cards(view: View, chosen: Array) -> list[Card]:
    study, units, gold = view.study, view.units, view.gold
    texts = study.texts("test").take(units.example[chosen])
    counted = training_counts(study, view.fraction, texts["words"])
    answers = {key: study.predictions(run) for key, run in view.runs.items()}
    cards, token = [], 0
    for unit, row in zip(chosen.tolist(), texts.to_pylist(), strict=True):
        words, items = row["words"], slice(units.start[unit], units.end[unit])
        card = Card(
            example=int(units.example[unit]),
            gold=study.task.describe(units, unit, gold, gold.values, words),
            answers=[
                Answer(
                    key,
                    bool(view.outcomes[key].wrong[unit]),
                    study.task.describe(units, unit, gold, given.values, words),
                    None if given.confidence is None else float(given.confidence[items].min()),
                )
                for key, given in answers.items()
            ],
            words=[Word(text, space) for text, space in zip(words, row["space_after"], strict=True)],
            first_text_words=row["first_text_words"],
            value=f"{view.metric.measure}: {number(view.values[unit])}",
        )
        counts = counted.counts[counted.word_of_token[token : token + len(words)]]
        token += len(words)
        marking_of(view).mark(
            card, Context(view, unit, row["heads"], row["content"], counts, counted.classes)
        )
        cards.append(card)
    return cards


def diagnostic_cards(diagnostic: Diagnostic, rows: Array) -> list[Card]:
    cards = []
    for row, stored in zip(rows.tolist(), diagnostic.table.take(rows).to_pylist(), strict=True):
        first, second = stored["text"].split(), stored["text_b"].split()
        shared = set(first) & set(second)
        answers = [
            Answer(key, bool(seeds[0][row] != stored["gold"]), NLI_LABELS[seeds[0][row]])
            for key, seeds in diagnostic.predicted.items()
        ]
        words = [Word(text, ignored=text in shared) for text in (*first, *second)]
        phenomena = "; ".join(filter(None, (stored[category].replace(";", "; ") for category in CATEGORIES)))
        cards.append(Card(row, NLI_LABELS[stored["gold"]], answers, words, len(first), phenomena))
    return cards
