"""Figure 4 cards as HTML. Arcs are drawn with CSS, which needs no text measuring and survives sanitising."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from markupsafe import Markup

from ..shipping.serving.saved import with_models
from ..slices.marks import Card, Word
from ..store.read import Study
from .markup import html
from .palette import CLASS_TINTS, colours
from .wording import applying

_MOST_WORDS = 250  # of one text
_END_WORDS = 40


def cards_html(study: Study, cards: Sequence[Card], link: Callable[[str, int], str] | None = None) -> Markup:
    """`link` gives the address of an example on a page, by its number from 1."""
    colour, editable, drawn = colours(study), bool(with_models(study)), []
    for card in cards:
        number, edit = f"#{card.example + 1}", ""
        if link:
            number = html.link(number, link("examples", card.example + 1))
            edit = html.link("Edit it in the Playground", link("playground", card.example + 1)) * editable
        parts = (range(card.first_text_words), range(card.first_text_words, len(card.words)))
        answers = [html.answer("Gold", card.gold)]
        for each in card.answers:
            name, mark = study.contender(each.contender).name, html.square(colour[each.contender], each.wrong)
            answers.append(html.answer(name, each.text, each.confidence, mark))
        texts = [_text(card, words, colour) for words in parts if words]
        drawn.append(html.card([number, card.value, edit], texts, answers))
    return Markup().join(drawn)


def _text(card: Card, words: range, colour: Mapping[str, str]) -> Markup:
    """Of a long one, the words around the card's focus, or else its start and its end."""
    if len(words) <= _MOST_WORDS:
        return _flow(card, words, colour)
    small = Markup('<small class="soft">{}</small>').format
    if card.focus:
        shown = words[max(0, card.focus.start - words.start - _MOST_WORDS // 2) :][:_MOST_WORDS]
        return _flow(card, shown, colour) + small(f"{len(shown)} of {len(words):,} words shown")
    gap = small(f"… {len(words) - 2 * _END_WORDS:,} words left out …")
    return gap.join(_flow(card, part, colour) for part in (words[:_END_WORDS], words[-_END_WORDS:]))


def _flow(card: Card, shown: range, colour: Mapping[str, str]) -> Markup:
    def word(at: int) -> Markup:
        return _word(card.words[at], colour, at in card.focus)

    arcs, parts, unspaced = _arcs(card, shown), [], []
    for at in shown:
        if arcs:
            unspaced.append(html.tag("span", "wi-node", [*arcs[at], word(at)]))
        elif at not in card.box:
            unspaced.append(word(at))
        elif at == card.box.start:
            unspaced.append(html.box(card.box_title, map(word, card.box)))
        # A line may break only at a space, so that "does" stays with "n't".
        if card.words[at].space_after or at == shown[-1]:
            parts += [html.tag("span", "wi-flow", unspaced)] if len(unspaced) > 1 else unspaced
            unspaced = []
    return Markup(html.tag("div", "wi-flow wi-tree" if arcs else "wi-flow", parts))


def _word(word: Word, colour: Mapping[str, str], focus: bool) -> Markup:
    tint = None if word.lean is None else CLASS_TINTS[word.lean % len(CLASS_TINTS)]
    marks = {"ignored": word.ignored, "unseen": word.unseen, "leaning": tint, "focus": focus}
    classes = " ".join(applying({"spaced": word.space_after or word.notes, **marks}))
    underlines = [colour[key] for key in word.chosen_by]
    return Markup(html.word(word.text, classes, tint, 6 + 50 * word.strength, word.notes, underlines))


def _arcs(card: Card, shown: range) -> dict[int, list[Markup]]:
    """By word, the pieces of the arcs over it. Each word carries its own, so a line may break anywhere."""
    crossing = [(left, right) for left, right in card.arcs if left < shown.stop and right >= shown.start]
    pieces = defaultdict[int, list[Markup]](list)
    height = defaultdict[int, int](int)  # of the arcs over each gap
    for left, right in sorted(crossing, key=lambda arc: arc[1] - arc[0]):
        level = max(height[gap] for gap in range(left, right)) + 1
        height.update(dict.fromkeys(range(left, right), level))
        for at in range(max(left, shown.start), min(right + 1, shown.stop)):
            part = {left: "from", right: "to"}.get(at, "over")
            pieces[at].append(html.arc(part, level, right - left if at == (left + right) // 2 else None))
    return pieces
