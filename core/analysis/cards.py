"""What a Figure 4 card says: an example's words, the reason for its metric, and each contender's answer."""

from collections.abc import Collection, Mapping
from functools import partial

from ..corpus import NLI_LABELS
from ..scoring import Array
from ..slices.marks import Card, CardAnswer, Context, Word
from ..slices.word_counts import training_counts
from ..store.confidence import calibrated_predictions
from .browse import View
from .diagnostic import CATEGORIES, Diagnostic
from .slices import number


def build_cards(view: View, chosen: Array) -> list[Card]:
    study, units, gold = view.study, view.units, view.gold
    texts = study.texts("test").take(units.example[chosen])
    counted = training_counts(study, view.fraction, units.example[chosen])
    # A calibrated confidence is that of a whole row, and a tagger's card shows one word or entity.
    read = partial(calibrated_predictions, study) if units.name == "example" else study.predictions
    answers = {key: read(run) for key, run in view.runs.items()}
    cards, token = [], 0
    for unit, row in zip(chosen.tolist(), texts.to_pylist(), strict=True):
        words, items = row["words"], slice(units.start[unit], units.end[unit])
        told = study.task.answer_words(words, row["text_b"])
        card = Card(
            example=int(units.example[unit]),
            gold=study.task.describe(units, unit, gold, gold.values, told),
            answers=[
                CardAnswer(
                    key,
                    bool(view.outcomes[key].wrong[unit]),
                    study.task.describe(units, unit, gold, given.values, told),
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
        context = Context(gold, units, unit, row["heads"], row["content"], counts, counted.classes)
        view.metric.mark(card, context)
        if (right := study.task.answer_range(gold.values[unit])) is not None:
            spans = {key: study.task.answer_range(each.values[unit]) or () for key, each in answers.items()}
            _mark_spans(card, told, right, spans)
        cards.append(card)
    return cards


def _mark_spans(card: Card, passage: list[str], gold: range, spans: Mapping[str, Collection[int]]) -> None:
    asked = card.first_text_words
    card.words[asked:] = (
        Word(word.rstrip(), word[-1].isspace(), chosen_by=tuple(key for key in spans if at in spans[key]))
        for at, word in enumerate(passage)
    )
    card.focus = card.box = range(asked + gold.start, asked + gold.stop)
    if card.box:
        card.words[card.box[-1]].space_after = True  # which pads the box


def diagnostic_cards(diagnostic: Diagnostic, rows: Array) -> list[Card]:
    cards = []
    for row, stored in zip(rows.tolist(), diagnostic.table.take(rows).to_pylist(), strict=True):
        first, second = stored["text"].split(), stored["text_b"].split()
        shared = set(first) & set(second)
        answers = [
            CardAnswer(key, bool(seeds[0][row] != stored["gold"]), NLI_LABELS[seeds[0][row]])
            for key, seeds in diagnostic.predicted.items()
        ]
        words = [Word(text, ignored=text in shared) for text in (*first, *second)]
        phenomena = "; ".join(filter(None, (stored[category].replace(";", "; ") for category in CATEGORIES)))
        cards.append(Card(row, NLI_LABELS[stored["gold"]], answers, words, len(first), phenomena))
    return cards
