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
    # An encoder's rungs are shades of one colour, the deepest the darkest.
    "glove-pooled": "#C98A00",
    "minilm-0": "#A99BC9",
    "minilm-2": "#B07FE0",
    "minilm-4": "#9257D6",
    "minilm-6": "#7446B8",
    "multilingual-minilm-0": "#A99BC9",
    "multilingual-minilm-4": "#B07FE0",
    "multilingual-minilm-8": "#9257D6",
    "multilingual-minilm-12": "#7446B8",
    "tuned-minilm-2": "#F08A4B",
    "tuned-minilm-4": "#E06A1F",
    "tuned-minilm": "#C24E00",
    "tuned-bert": "#8F3A0A",
    "taught-minilm-0": "#4DB89A",
    "taught-minilm-2": "#129C78",
    "taught-minilm-4": "#0A7A5E",
    "minilm-start-2": "#6CC3B5",
    "minilm-start-4": "#3FA596",
    "minilm-start-6": "#1F8578",
    "e5-small-4": "#B8C23A",
    "e5-small-8": "#939E1C",
    "e5-small-12": "#6F7A0E",
    "bert-4": "#56B4E9",
    "bert-8": "#2E9BC0",
    "bert-11": "#4A78D0",
    "bert-12": "#3558B0",
}
_TWINS = {
    f"{how}-multilingual-minilm{deep}": f"{how}-minilm{shallow}"
    for how in ("tuned", "taught")
    for deep, shallow in (("-0", "-0"), ("-4", "-2"), ("-8", "-4"), ("", ""))
}
_CASCADE = "#5F7480"
_SPARE = ("#56B4E9", "#8B5FD6", "#A6761D", "#A9B428", "#C2457A", "#3A9AA3", "#667AA8")
# Tints for classes. The class is also written under the word, so colour never has to carry it alone.
CLASS_TINTS = ("#E0567A", "#3FB6C9", "#9B6BDF", "#B5A42B", "#E0803C", "#6FAE4B", "#7C8DB5")
INK = "currentColor"  # the page's own text colour, so that a chart follows a change of theme at once
NEUTRAL = "#8A90A0"
FIRM, GUESS, VOID = "#009E73", "#2F7FD1", "#C98A00"  # tints of a recommendation
LOW_HALF, HIGH_HALF = "#B4B9C9", "#7168D6"


def for_text(colour: str) -> str:
    """Drawn toward the page's text colour, so that a dark shade can be read in the dark theme too."""
    return f"color-mix(in srgb, {colour} 72%, {INK})"


def colours(study: Study) -> dict[str, str]:
    """The same in every view of a study."""
    manifest = study.whole.manifest
    keys = (each.key for each in (*manifest.rungs, *manifest.contenders))
    # Another language's vectors stand where GloVe would.
    own = {key: BY_KEY.get(_TWINS.get(key) or re.sub(r"^spacy-\w\w", "glove", key)) for key in keys}
    spare = cycle(sorted(_SPARE, key=lambda colour: colour in own.values()))
    colour = {key: found or next(spare) for key, found in own.items()}
    return {each.key: colour[each.key] for each in study.manifest.contenders}


def ladder_colours(ladder: Ladder) -> dict[str, str]:
    return colours(ladder.on_test) | {CASCADE: _CASCADE}


def named_colours(study: Study, models: Iterable[Contender] = ()) -> dict[str, str]:
    """Of some of a study's models, or of all."""
    colour = colours(study)
    return {each.name: colour[each.key] for each in models or study.manifest.contenders}
