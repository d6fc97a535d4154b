"""The Playground's card: each model's answer to one text, with the words that drove it."""

from collections.abc import Mapping, Sequence
from html import escape

from ..analysis.quantities import milliseconds
from ..analysis.timing import settled
from ..corpus import Example
from ..shipping.serving.live import MOST_OCCLUDED_WORDS, Explained
from ..store.costs import costs_of
from ..store.read import Study
from ..tasks.base import Answer, Excerpt
from .cards import square
from .palette import colours
from .wording import joined

_LEAST_SCALE = 0.1  # of probability, or of the labels' deviation, so that tiny pulls stay pale
_AROUND, _IN_HEADLINE = 120, 40  # characters


def answer_text(study: Study, answer: Answer) -> str:
    return answer.worded(study.dataset.label_names) or ("abstains" if answer.guess else study.task.nothing)


def live_finding(study: Study, found: Mapping[str, Explained]) -> str:
    camps: dict[str, list[str]] = {}
    for key, explained in found.items():
        camps.setdefault(_in_headline(study, explained.answer), []).append(study.contender(key).name)
    if any(explained.answer.entities is not None for explained in found.values()):
        return (
            "The models agree." if len(camps) == 1 else f"The models tag it in {len(camps)} different ways."
        )
    if len(camps) == 1 and len(found) > 1:
        return f"All {len(found)} models say {next(iter(camps))}."
    return (
        "; ".join(f"{joined(names)} say{'s' * (len(names) == 1)} {said}" for said, names in camps.items())
        + "."
    )


def _in_headline(study: Study, answer: Answer) -> str:
    if answer.labels:
        return " + ".join(study.dataset.label_names.get(label, label) for label in answer.labels)
    if answer.span and (text := answer.span.text):
        return f"“{text if len(text) <= _IN_HEADLINE else text[:_IN_HEADLINE].rsplit(' ', 1)[0] + ' …'}”"
    return answer_text(study, answer)


def live_note(found: Mapping[str, Explained]) -> str:
    timing = "Times are those of the ladder."
    answer = next(iter(found.values())).answer
    if answer.entities is not None:
        return f"Confidence is that of the least certain token. {timing}"
    if answer.label is None and answer.value is None:
        return timing
    if not any(explained.pulls for explained in found.values()):
        return f"Words are weighed only in texts of up to {MOST_OCCLUDED_WORDS}. {timing}"
    up, down = (
        ("raise the value", "lower it") if answer.value is not None else ("support the answer", "oppose it")
    )
    return f"Each word was left out in turn. Tinted words {up}, and underlined ones {down}. {timing}"


def live_card(study: Study, found: Mapping[str, Explained], wrong: Mapping[str, bool], heading: str) -> str:
    """`wrong` is empty where the right answer is unknown."""
    colour, rows, manifest = colours(study), [], study.whole.manifest
    costs = settled((*manifest.rungs, *manifest.trained), costs_of(study))
    for key, explained in found.items():
        answer, example = explained.answer, explained.example
        mark = (
            square(wrong[key], colour[key]) if key in wrong else f'<span style="color:{colour[key]}">●</span>'
        )
        facts = [] if answer.confidence is None else [f"{answer.confidence:.0%} sure"]
        facts += [milliseconds(costs[key].median_ms)] if key in costs else []
        is_marked = answer.entities or (answer.span and answer.span.text)
        said = "" if is_marked else f"<b>{escape(answer_text(study, answer))}</b> "
        if answer.span is not None:
            text = _in_passage(example.texts[1], answer.span)
        elif example.tokens:
            text = _tagged(study, example.tokens, answer)
        else:
            text = _pulled(study, example, explained)
        rows.append(
            f'<div class="wi-live" style="--tint:{colour[key]};--accent:{colour[key]}">'
            f"<div>{mark} {escape(study.contender(key).name)}<br>{said}"
            f'<small class="soft">{" · ".join(facts)}</small></div>'
            f"<div>{text}</div></div>"
        )
    meta = f'<div class="wi-meta soft">{escape(heading)}</div>'
    return f'<div class="wi"><div class="wi-card wi-stack">{meta}{"".join(rows)}</div></div>'


def _pulled(study: Study, example: Example, explained: Explained) -> str:
    unit = 1.0 if explained.answer.value is None else float(study.gold("train").values.std())
    scale, pulls, lines = max([_LEAST_SCALE * unit, *map(abs, explained.pulls)]), iter(explained.pulls), []
    for text in example.texts:
        words = []
        for word in text.split()[:MOST_OCCLUDED_WORDS]:
            pull = next(pulls, 0.0)
            change = f"{-pull:+.0%}" if explained.answer.value is None else f"{-pull:+.3g}"
            words.append(
                f'<span class="wi-word spaced {"leaning" if pull >= 0 else "opposing"}" '
                f'style="--depth:{60 * abs(pull) / scale:.0f}%" title="Without it: {change}">'
                f"<span>{escape(word)}</span></span>"
            )
        if (more := len(text.split()) - MOST_OCCLUDED_WORDS) > 0:
            words.append(f'<small class="soft">and {more:,} more words</small>')
        lines.append(f'<div class="wi-text"><div class="wi-flow">{"".join(words)}</div></div>')
    return "".join(lines)


def _in_passage(passage: str, span: Excerpt) -> str:
    """With some of the text on each side."""
    if not span.text:
        return ""
    before, after = passage[: span.start], passage[span.end :]
    before = before if len(before) <= _AROUND else "… " + before[-_AROUND:].split(" ", 1)[-1]
    after = after if len(after) <= _AROUND else after[:_AROUND].rsplit(" ", 1)[0] + " …"
    found = f'<span class="wi-word leaning" style="--depth:35%;display:inline"><span>{escape(span.text)}</span></span>'
    return f'<div class="wi-text">{escape(before)}{found}{escape(after)}</div>'


def _tagged(study: Study, tokens: Sequence[str], answer: Answer) -> str:
    words = [f'<span class="wi-word spaced"><span>{escape(token)}</span></span>' for token in tokens]
    for entity in reversed(answer.entities or ()):
        name, inside = (
            study.dataset.label_names.get(entity.type, entity.type),
            slice(entity.start, entity.end),
        )
        room = f"min-width:{0.55 * len(name):.1f}rem"  # for the name over a short word
        words[inside] = [
            f'<span class="wi-box" style="{room}"><b>{escape(name)}</b>{"".join(words[inside])}</span>'
        ]
    return f'<div class="wi-text"><div class="wi-flow">{"".join(words)}</div></div>'
