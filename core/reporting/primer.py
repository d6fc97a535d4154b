"""The pictures of the page on why context matters."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from .markup import Cell, Rows, Table, html

if TYPE_CHECKING:
    from ..paper.primer import Likeness, Token

_SEGMENT_TINTS = ("#3FB6C9", "#9B6BDF")


def likeness_table(word: str, found: Mapping[tuple[str, str], "Likeness"]) -> Table:
    """By each model's name, and what it sees."""
    rows: Rows = [
        [name, sees, Cell(_cosine(each.same_word), strong=True), _cosine(each.other_words)]
        for (name, sees), each in found.items()
    ]
    tips = {"Two different words": "The mean over pairs of different words, one from each sentence."}
    return Table(["Model", "Sees", f"“{word}” against “{word}”", *tips], rows, left=2, tips=tips)


def _cosine(value: float | None) -> str:
    return "no vector" if value is None else f"{value:.3f}"


def input_tokens(tokens: Sequence["Token"]) -> str:
    return str(html.flow(_piece(each, ["AB"[each.segment], str(at)]) for at, each in enumerate(tokens)))


def masked_tokens(tokens: Sequence["Token"]) -> str:
    notes = (
        [each.change, f"was {each.original}", f"guess: {each.guess}"] if each.change else []
        for each in tokens
    )
    return str(html.flow(map(_piece, tokens, notes)))


def _piece(token: "Token", notes: Sequence[str]) -> object:
    marks = "spaced unseen focus" if token.change else "spaced leaning"
    return html.word(token.text, marks, _SEGMENT_TINTS[token.segment], 22, notes)


def guesses_table(masks: Sequence[Sequence[tuple[str, float]]]) -> Table:
    rows: Rows = [
        [
            f"Mask {number}",
            *(Cell(piece, f"{chance:.0%}", rank == 0) for rank, (piece, chance) in enumerate(guesses)),
        ]
        for number, guesses in enumerate(masks, 1)
    ]
    return Table(["", "Best guess", *(f"#{rank}" for rank in range(2, len(masks[0]) + 1))], rows, left=6)
