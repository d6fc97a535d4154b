"""The Playground's card: each model's answer to one text, with the words that drove it."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ..analysis.decision import Decision
from ..analysis.quantities import milliseconds
from ..analysis.timing import settled
from ..shipping.serving.live import Explained
from ..store.costs import costs_of
from ..store.read import Study
from ..tasks.answers import Answer, Excerpt
from ..tasks.one_label import MOST_OCCLUDED_WORDS, WEIGHED_WORD
from .markup import html
from .palette import colours
from .wording import joined, shortened

_LEAST_SCALE = 0.1  # of probability, or of the labels' deviation, so that tiny pulls stay pale
_AROUND, _IN_HEADLINE = 120, 40  # characters


def answer_text(study: Study, answer: Answer) -> str:
    return answer.worded(study.dataset.label_names) or ("abstains" if answer.guess else study.task.nothing)


def live_finding(study: Study, found: Mapping[str, Explained]) -> str:
    camps: dict[str, list[str]] = {}
    for key, explained in found.items():
        camps.setdefault(_in_headline(study, explained.answer), []).append(study.contender(key).name)
    if any(explained.answer.entities is not None for explained in found.values()):
        return f"The models tag it in {len(camps)} different ways." if len(camps) > 1 else "The models agree."
    if len(camps) == 1 and len(found) > 1:
        return f"{'Both' if len(found) == 2 else f'All {len(found)}'} models say {next(iter(camps))}."
    clauses = (f"{joined(names)} say{'s' * (len(names) == 1)} {said}" for said, names in camps.items())
    return f"{'; '.join(clauses)}."


def ruling(decision: Decision, answer: Answer, handed_on: bool) -> str:
    """Of the recommended model, where it is a cascade or has an operating point."""
    names = [decision.ladder.rungs[key].name for key in decision.chosen]
    said = "abstains" if answer.guess else f"says {_in_headline(decision.study, answer)}"
    opening = "At your operating point, the" if decision.study.goal.score else "The"
    if len(names) == 1:
        return f"{opening} recommended {names[0]} {said}."
    why = f"is unsure, and hands it on to {names[1]}" if handed_on else "is sure enough to answer alone"
    return f"{opening} recommended cascade {said}: {names[0]} {why}."


def _in_headline(study: Study, answer: Answer) -> str:
    if answer.labels:
        return " + ".join(study.dataset.label_names.get(label, label) for label in answer.labels)
    if answer.span and (text := answer.span.text):
        return f"“{shortened(text, _IN_HEADLINE)}”"
    return answer_text(study, answer)


def live_note(found: Mapping[str, Explained]) -> str:
    first = next(iter(found.values()))
    answer, words = first.answer, sum(len(WEIGHED_WORD.findall(text)) for text in first.example.texts)
    if answer.entities is not None:
        return "Confidence is the chance that every tag is right."
    if answer.label is None and answer.value is None:
        return ""
    if not any(explained.pulls for explained in found.values()):
        is_long = words > MOST_OCCLUDED_WORDS
        return f"Words are weighed only in texts of up to {MOST_OCCLUDED_WORDS}." if is_long else ""
    up, down = ("support the answer", "oppose") if answer.value is None else ("raise the value", "lower")
    return f"Each word was left out in turn. Tinted words {up}, and underlined ones {down} it."


def live_card(
    study: Study, found: Mapping[str, Explained], wrong: Mapping[str, bool], heading: str
) -> Markup:
    """`wrong` is empty where the right answer is unknown."""
    colour, manifest = colours(study), study.whole.manifest
    rows = [html.tag("div", "wi-meta soft", [heading])]
    costs = settled((*manifest.rungs, *manifest.trained), costs_of(study))
    for key, explained in found.items():
        answer, example = explained.answer, explained.example
        facts = [] if answer.confidence is None else [f"{answer.confidence:.0%} sure"]
        facts += [milliseconds(costs[key].median_ms)] if key in costs else []
        said = "" if answer.entities or (answer.span and answer.span.text) else answer_text(study, answer)
        if answer.span is not None:
            texts = [_in_passage(example.texts[1], answer.span)] if answer.span.text else []
        else:
            texts = [_tagged(study, example.tokens, answer)] if example.tokens else _pulled(study, explained)
        name = study.contender(key).name
        rows.append(html.live_answer(name, colour[key], wrong.get(key), said, facts, texts))
    return Markup(html.tag("div", "wi wi-card wi-stack", rows))


def _pulled(study: Study, explained: Explained) -> list[Markup]:
    is_number = explained.answer.value is not None
    unit = float(study.gold("train").values.std()) if is_number else 1.0
    scale, pulls, lines = max([_LEAST_SCALE * unit, *map(abs, explained.pulls)]), iter(explained.pulls), []
    for text in explained.example.texts if explained.pulls else ():
        words = []
        for word, pull in zip(map(str.strip, WEIGHED_WORD.findall(text)), pulls, strict=False):
            marks = "spaced leaning" if pull >= 0 else "spaced opposing"
            tip = f"Without it: {-pull:{'+.3g' if is_number else '+.0%'}}"
            words.append(html.word(word, marks, depth=60 * abs(pull) / scale, tip=tip))
        lines.append(html.flow(words))
    return lines


def _in_passage(passage: str, span: Excerpt) -> Markup:
    """With some of the text on each side."""
    before, after = passage[: span.start], passage[span.end :]
    before = before if len(before) <= _AROUND else "… " + before[-_AROUND:].split(" ", 1)[-1]
    found = html.tag("mark", "", [span.text])
    return Markup(html.tag("div", "wi-text", [before, found, shortened(after, _AROUND)]))


def _tagged(study: Study, tokens: Sequence[str], answer: Answer) -> Markup:
    words = [*map(html.word, tokens)]
    for entity in reversed(answer.entities or ()):
        inside = slice(entity.start, entity.end)
        words[inside] = [html.box(study.dataset.label_names.get(entity.type, entity.type), words[inside])]
    return Markup(html.flow(words))
