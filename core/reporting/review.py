"""The sentences, cards and tables of the Review page."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from markupsafe import Markup

from ..analysis.conflicts import Twins
from ..analysis.review import ReviewState, Row
from ..analysis.suspects import spelt
from ..data.wording import counted
from ..store.notes import RowDecision
from ..store.read import Study
from ..tasks.answers import Answer
from .live_cards import answer_text
from .markup import Cell, Rows, Table, html
from .wording import applying, joined, shortened

_DONE = {"relabel": "relabelled", "drop": "dropped", "keep": "kept"}
_CARD_CHARACTERS, _LINE_CHARACTERS, _MOST_COLUMNS = 3000, 160, 5
_MOST_MISLABELLED = 0.1  # a larger share says more about the models than about the labels


def label_name(study: Study, label: str) -> str:
    return study.dataset.label_names.get(label, label) or study.task.nothing


def named(study: Study, answer: Answer) -> str:
    return answer_text(study, answer) if answer.value is None else spelt(answer)


def finding(state: ReviewState) -> str:
    suspects, left = state.suspects, state.likely_left
    if not len(suspects.order):
        return "No model has answered these rows yet."
    judged = f"{len(suspects.order):,} {state.study.task.judged_as}"
    if not suspects.likely:
        return f"None of {judged} is clearly wrong."
    if not left:
        return "You have been through the likeliest errors. Those that follow are less sure."
    looks = f"{suspects.likely:,} of {judged} {'look' if suspects.likely > 1 else 'looks'} wrong"
    if _are_mostly_hard(state):
        looks = f"The models dispute {suspects.likely:,} of {judged}"
    return f"{looks}, with {left:,} still to check." if left < suspects.likely else f"{looks}."


def _are_mostly_hard(state: ReviewState) -> bool:
    return state.suspects.likely > _MOST_MISLABELLED * len(state.suspects.order)


def basis(state: ReviewState) -> str:
    """Who judged, and which rows nobody did."""
    suspects, rows = state.suspects, sum(state.study.dataset.rows.values())
    judges = next(iter(suspects.judges), "word counts") + " and others" * (len(suspects.judges) > 1)
    hard = "With so many, expect most to be" if _are_mostly_hard(state) else "Some are"
    judged, by_words = len(suspects.order), suspects.by_words if suspects.judges else 0
    notes = {
        f"Ranked by {judges}, which had not learned from the row. {hard} just hard.": judged,
        f"{counted(by_words, 'row')} had no such answer, and went by word counts, which miss more.": by_words,
        f"No model answered the other {rows - judged:,} rows without learning from them.": 0 < judged < rows,
    }
    return " ".join(applying(notes))


def tally(state: ReviewState) -> str:
    done = [f"{count:,} {_DONE[action]}" for action, count in state.counts.items()]
    return f"{joined(done)}. Your own file is never changed." if done else ""


def card(study: Study, row: Row, rank: int | None, decided: str = "") -> str:
    columns = [f"{name}: {shortened(value, 40)}" for name, value in row.columns.items() if value]
    sides = list(zip(("Labelled", "Suggested"), row.disputed, row.shares or (None, None), strict=True))
    shown = sides if row.suggested != row.label else sides[:1]
    answers = [html.answer(side, named(study, answer), share) for side, answer, share in shown]
    about = [rank and f"Suspect {rank:,}", decided, *columns[:_MOST_COLUMNS]]
    return str(html.card(about, _marked(row), answers))


def _marked(row: Row) -> list[str]:
    """Its texts, with the words that a label or an answer is about marked."""
    if row.tokens:
        entities = [each for answer in row.disputed for each in answer.entities or ()]
        marked = {at for each in entities for at in range(each.start, each.end) if row.suggested != row.label}
        return [Markup(" ").join(_word(token, at in marked) for at, token in enumerate(row.tokens))]
    if spans := [answer.span for answer in row.disputed if answer.span]:
        question, passage = row.texts
        edges = sorted({0, len(passage), *(edge for span in spans for edge in (span.start, span.end))})
        parts = (
            _word(passage[start:end], any(span.start <= start < span.end for span in spans))
            for start, end in pairwise(edges)
        )
        return [question, html.tag("small", "", parts)]
    return [shortened(text, _CARD_CHARACTERS) for text in row.texts]


def _word(text: str, is_marked: bool) -> str:
    return html.tag("mark", "", [text]) if is_marked else text


def rows_table(
    title: str, rows: Sequence[Row], link: Callable[[int], str], **columns: Sequence[str]
) -> Table:
    cells: Rows = [
        [
            Cell(shortened(" | ".join(row.texts), _LINE_CHARACTERS), link=link(row.row)),
            *(shortened(column[at], 60) for column in columns.values()),
        ]
        for at, row in enumerate(rows)
    ]
    return Table([title, *columns], cells, left=3, style="wi-rows")


def decided_as(state: ReviewState, row: int) -> str:
    if row not in state.decided:
        return ""
    action, label = state.action_on(row), label_name(state.study, state.decided[row].label)
    return f"Relabelled as {label}" if action == "relabel" else _DONE[action].capitalize()


def undone(study: Study, decision: RowDecision) -> str:
    first, more = study.examples(np.array(decision.rows[:1]))[0].text, len(decision.rows) - 1
    rows = f"“{shortened(first, 60)}”" + f" and {counted(more, 'more row')}" * bool(more)
    label = f" as {label_name(study, decision.label)}" * (decision.action == "relabel")
    return f"Took back: {_DONE[decision.action]} {rows}{label}."


def twins_finding(study: Study, twins: Twins) -> str:
    one, other = (
        f"{study.task.label_names[at]} ({counted(rows, 'row')})"
        for at, rows in zip(twins.classes, twins.rows, strict=True)
    )
    return (
        f"{one} and {other} may be one class. Shown a row of each, the models tell which is which "
        f"{twins.separation:.0%} of the time, where a coin would reach 50%."
    )
