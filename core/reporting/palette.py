"""One colour per contender everywhere. They follow Okabe and Ito's colour-blind-safe set, and suit both themes."""

import re
from collections.abc import Iterable
from itertools import cycle

from ..analysis.ladder import CASCADE, Ladder
from ..store.read import Study
from ..study import Contender

BY_KEY = {
    "bert": "#2F7FD1",
    "glove": "#E69F00",
    "random": "#009E73",
    "tfidf": "#CC79A7",
    "tfidf-split": "#B0608E",
    "majority": "#9A9DA6",
    "majority-split": "#9A9DA6",
    "overlap": "#9A9DA6",
    "finetuned": "#D55E00",
    "glove-pooled": "#C98A00",
}
# The cuts of one encoder are shades of one colour, the deepest the darkest.
_SHADES = {
    "minilm": ("#A99BC9", "#B07FE0", "#9257D6", "#7446B8"),
    "tuned-minilm": ("#E8732C", "#D05A10", "#B04600"),
    "taught-minilm": ("#4DB89A", "#129C78", "#0A7A5E"),
    "minilm-start": ("#6CC3B5", "#3FA596", "#1F8578"),
    "e5-small": ("#B8C23A", "#939E1C", "#6F7A0E"),
    "bert": ("#56B4E9", "#2E9BC0", "#4A78D0", "#3558B0"),
    "tuned-bert": ("#8F3A0A",),
}
_CASCADE = "#5F7480"
_SPARE = ("#56B4E9", "#8B5FD6", "#A6761D", "#A9B428", "#C2457A", "#3A9AA3", "#667AA8")
# Tints for classes. The class is also written under the word, so colour never has to carry it alone.
CLASS_TINTS = ("#E0567A", "#3FB6C9", "#9B6BDF", "#B5A42B", "#E0803C", "#6FAE4B", "#7C8DB5")
INK = "currentColor"  # the page's own text colour, so that a chart follows a change of theme at once
PAPER = "Canvas"  # the browser's background for that theme
NEUTRAL = "#8A90A0"
FIRM, GUESS, VOID = "#009E73", "#2F7FD1", "#C98A00"  # tints of a recommendation
LOW_HALF, HIGH_HALF = "#B4B9C9", "#7168D6"


def for_text(colour: str) -> str:
    """Drawn toward the page's text colour, so that a dark shade can be read in the dark theme too."""
    return f"color-mix(in srgb, {colour} 72%, {INK})"


def shades(model: Contender) -> tuple[str, ...]:
    return _SHADES.get(re.sub(r"multilingual-|-\d+$", "", model.key), ()) if model.cross_validated else ()


def colours(study: Study) -> dict[str, str]:
    """The same in every view of a study."""
    manifest, own = study.whole.manifest, dict[str, str | None]()
    for model in (*sorted(manifest.rungs, key=lambda each: each.depth or 0), *manifest.contenders):
        free = (shade for shade in shades(model) if shade not in own.values())
        # Another language's vectors stand where GloVe would.
        own[model.key] = BY_KEY.get(re.sub(r"^spacy-\w\w", "glove", model.key)) or next(free, None)
    spare = cycle(sorted(_SPARE, key=lambda colour: colour in own.values()))
    colour = {key: found or next(spare) for key, found in own.items()}
    return {each.key: colour[each.key] for each in study.manifest.contenders}


def ladder_colours(ladder: Ladder) -> dict[str, str]:
    return colours(ladder.on_test) | {CASCADE: _CASCADE}


def named_colours(study: Study, models: Iterable[Contender] = ()) -> dict[str, str]:
    """Of some of a study's models, or of all."""
    colour = colours(study)
    return {each.name: colour[each.key] for each in models or study.manifest.contenders}
