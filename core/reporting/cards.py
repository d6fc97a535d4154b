"""Figure 4 cards as HTML. Arcs are drawn with CSS, which needs no text measuring and survives sanitising."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from html import escape

from ..analysis.curves import text_readers
from ..shipping.serving.saved import with_models
from ..slices.marks import Card, Word
from ..store.read import Study
from .palette import CLASS_TINTS, colours

_MOST_WORDS = 250  # of one text
_END_WORDS = 40
_ARC_STEP_REM = 0.95
_UNDERLINE = "align-self:stretch;margin:0 -0.15em 1px;border-bottom:3px solid"


def legend(study: Study, wrong_means: str, marks: str) -> str:
    colour = colours(study)
    keys = [f"{square(False)} right", f"{square(True)} {escape(wrong_means)}"]
    keys += [f"{square(False, colour[each.key])} {escape(each.name)}" for each in study.manifest.contenders]
    spans = "".join(f"<span>{key}</span>" for key in keys)
    return f'<div class="wi wi-legend">{spans}<span class="soft">{escape(marks)}</span></div>'


def colour_key(study: Study) -> str:
    colour = colours(study)
    return dots({each.name: colour[each.key] for each in text_readers(study)})


def dots(colour_of: Mapping[str, str]) -> str:
    keys = (
        f'<span><span style="color:{colour}">●</span> {escape(name)}</span>'
        for name, colour in colour_of.items()
    )
    return f'<div class="wi wi-legend">{"".join(keys)}</div>'


def cards_html(study: Study, cards: Sequence[Card], link: Callable[[str, int], str] | None = None) -> str:
    """`link` gives the address of an example on a page, by its number from 1."""
    editable = bool(with_models(study))
    return f'<div class="wi">{"".join(_card(study, card, link, editable) for card in cards)}</div>'


def _card(study: Study, card: Card, link: Callable[[str, int], str] | None, editable: bool) -> str:
    number, edit = f"#{card.example + 1}", ""
    if link is not None:
        own, playground = (escape(link(page, card.example + 1)) for page in ("examples", "playground"))
        number = f'<a href="{own}" title="A link to this example">{number}</a>'
        edit = f' · <a href="{playground}">Edit it in the Playground</a>' * editable
    texts = [range(card.first_text_words), range(card.first_text_words, len(card.words))]
    colour = colours(study)
    body = "".join(f'<div class="wi-text">{_text(card, words, colour)}</div>' for words in texts if words)
    answers = f'<span></span><span class="soft">Gold</span><b>{_label(card.gold)}</b>'
    for answer in card.answers:
        sure = (
            "" if answer.confidence is None else f' <small title="Confidence">{answer.confidence:.0%}</small>'
        )
        answers += (
            f"{square(answer.wrong, colour[answer.contender])}"
            f"<span>{escape(study.contender(answer.contender).name)}</span><span>{_label(answer.text)}{sure}</span>"
        )
    return (
        f'<div class="wi-card"><div class="wi-main">'
        f'<div class="wi-meta soft">{number} · {escape(card.value)}{edit}</div>'
        f'{body}</div><div class="wi-answers">{answers}</div></div>'
    )


def square(wrong: bool, colour: str = "currentColor") -> str:
    state = "wrong" if wrong else "right"
    return (
        f'<span class="wi-square {state}" role="img" aria-label="{state}" style="--colour:{colour}"></span>'
    )


def _label(name: str) -> str:
    """A long one breaks between its words."""
    return escape(name).replace("_", "_<wbr>")


def _text(card: Card, words: range, colour: Mapping[str, str]) -> str:
    """Of a long one, the words around the card's focus, or else its start and its end."""
    if len(words) <= _MOST_WORDS:
        return _flow(card, words, colour)
    if card.focus:
        shown = words[max(0, card.focus.start - words.start - _MOST_WORDS // 2) :][:_MOST_WORDS]
        note = f"{len(shown)} of {len(words):,} words shown"
        return f'{_flow(card, shown, colour)}<small class="soft">{note}</small>'
    gap = f'<small class="soft">… {len(words) - 2 * _END_WORDS:,} words left out …</small>'
    return gap.join(_flow(card, part, colour) for part in (words[:_END_WORDS], words[-_END_WORDS:]))


def _flow(card: Card, shown: range, colour: Mapping[str, str]) -> str:
    arcs = _arcs(card, shown)
    parts, unspaced = [], []
    for position in shown:
        if arcs:
            unspaced.append(
                f'<span class="wi-node">{arcs[position]}{_word(card.words[position], colour)}</span>'
            )
        elif position not in card.box:
            unspaced.append(_word(card.words[position], colour, position in card.focus))
        elif position == card.box.start:
            boxed = "".join(_word(card.words[inner], colour, inner in card.focus) for inner in card.box)
            unspaced.append(f'<span class="wi-box"><b>{escape(card.box_title)}</b>{boxed}</span>')
        # A line may break only at a space, so that "does" stays with "n't".
        if card.words[position].space_after or position == shown[-1]:
            joined = "".join(unspaced)
            parts.append(f'<span class="wi-flow">{joined}</span>' if len(unspaced) > 1 else joined)
            unspaced = []
    return f'<div class="wi-flow{" wi-tree" * bool(arcs)}">{"".join(parts)}</div>'


def _word(word: Word, colour: Mapping[str, str], focus: bool = False) -> str:
    marks = {
        "spaced": word.space_after or bool(word.notes),
        "ignored": word.ignored,
        "unseen": word.unseen,
        "leaning": word.lean is not None,
        "focus": focus,
    }
    style = ""
    if word.lean is not None:
        style = f"--tint:{CLASS_TINTS[word.lean % len(CLASS_TINTS)]};--depth:{6 + 50 * word.strength:.0f}%"
    notes = "".join(f'<small title="{escape(note)}">{escape(note)}</small>' for note in word.notes)
    notes += "".join(f'<i style="{_UNDERLINE} {colour[key]}"></i>' for key in word.chosen_by)
    classes = " ".join(name for name, on in marks.items() if on)
    return f'<span class="wi-word {classes}" style="{style}"><span>{escape(word.text)}</span>{notes}</span>'


def _arcs(card: Card, shown: range) -> dict[int, str]:
    """By word, the pieces of the arcs over it. Each word carries its own, so a line may break anywhere."""
    crossing = [(left, right) for left, right in card.arcs if left < shown.stop and right >= shown.start]
    pieces, height = defaultdict[int, str](str), defaultdict[int, int](int)  # of the arcs over each gap
    for left, right in sorted(crossing, key=lambda arc: arc[1] - arc[0]):
        level = max(height[gap] for gap in range(left, right)) + 1
        height.update(dict.fromkeys(range(left, right), level))
        for position in range(max(left, shown.start), min(right + 1, shown.stop)):
            part = {left: "from", right: "to"}.get(position, "over")
            length = f"<b>{right - left}</b>" if position == (left + right) // 2 else ""
            size = f"height:{level * _ARC_STEP_REM:.2f}rem"
            pieces[position] += f'<span class="wi-arc {part}" style="{size}">{length}</span>'
    return pieces
