"""The pictures of the page on why context matters."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

from .markup import Cell, Table

if TYPE_CHECKING:
    from ..paper.primer import Likeness, Token

_SEGMENT_TINTS = ("#3FB6C9", "#9B6BDF")


def likeness_table(word: str, found: Mapping[tuple[str, str], "Likeness"]) -> Table:
    """By each model's name, and what it sees."""
    rows: list[list[str | Cell]] = [
        [name, sees, Cell(_cosine(each.same_word), strong=True), _cosine(each.other_words)]
        for (name, sees), each in found.items()
    ]
    tips = {"Two different words": "The mean over pairs of different words, one from each sentence."}
    return Table(["Model", "Sees", f"“{word}” against “{word}”", *tips], rows, left=2, tips=tips)


def _cosine(value: float | None) -> str:
    return "no vector" if value is None else f"{value:.3f}"


def _piece(text: str, segment: int, notes: Sequence[str], marks: str = "") -> str:
    under = "".join(f"<small>{escape(note)}</small>" for note in notes)
    style = f"--tint:{_SEGMENT_TINTS[segment]};--depth:22%"
    classes = f"wi-word spaced {marks or 'leaning'}"
    return f'<span class="{classes}" style="{style}"><span>{escape(text)}</span>{under}</span>'


def _flow(pieces: Sequence[str]) -> str:
    return f'<div class="wi"><div class="wi-text"><div class="wi-flow">{"".join(pieces)}</div></div></div>'


def input_tokens(tokens: Sequence["Token"]) -> str:
    return _flow(
        [_piece(each.text, each.segment, ["AB"[each.segment], str(at)]) for at, each in enumerate(tokens)]
    )


def masked_tokens(tokens: Sequence["Token"]) -> str:
    return _flow(
        [
            _piece(
                each.text,
                each.segment,
                [each.change, f"was {each.original}", f"guess: {each.guess}"],
                "unseen focus",
            )
            if each.change
            else _piece(each.text, each.segment, [])
            for each in tokens
        ]
    )


def guesses_table(masks: Sequence[Sequence[tuple[str, float]]]) -> Table:
    rows: list[list[str | Cell]] = [
        [
            f"Mask {number}",
            *(Cell(piece, f"{chance:.0%}", rank == 0) for rank, (piece, chance) in enumerate(guesses)),
        ]
        for number, guesses in enumerate(masks, 1)
    ]
    return Table(["", "Best guess", *(f"#{rank}" for rank in range(2, len(masks[0]) + 1))], rows, left=6)
