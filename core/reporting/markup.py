"""What a page is made of. `html` has the macros of `markup.html`, which escape any text that they are given."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

STYLE = Path(__file__).with_name("style.css")
_SOURCE = re.sub(r"\n\s*", "", Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
html: Any = Environment(autoescape=True, undefined=StrictUndefined).from_string(_SOURCE).module


class Cell(NamedTuple):
    text: str
    aside: str = ""  # smaller, after the text
    strong: bool = False
    link: str = ""
    query: str = ""  # picks out its examples, in a table that is given their page


Rows = list[list[str | Cell]]


class Band(NamedTuple):
    """A title over some columns."""

    title: str
    columns: int
    shaded: bool = False


class Table:
    """`left` counts the leading columns of words, and `tips` are by header. An empty column is left out."""

    def __init__(
        self,
        headers: Sequence[str],
        rows: Iterable[Sequence[str | Cell]],
        left: int = 1,
        tips: Mapping[str, str] | None = None,
        bands: Sequence[Band] = (),
        style: str = "",
    ) -> None:
        cells = [[Cell(each) if isinstance(each, str) else each for each in row] for row in rows]
        kept = [bool(bands) or any(any(row[at]) for row in cells) for at in range(len(headers))]
        shaded = [band.shaded for band in bands for _ in range(band.columns)] or [False] * len(headers)
        self.headers, self.rows = [*compress(headers, kept)], [[*compress(row, kept)] for row in cells]
        self.classes = ["left" if at < left else "shaded" * on for at, on in enumerate(shaded) if kept[at]]
        self.tips, self.bands, self.style = tips or {}, bands, "wi-banded" if bands else style

    def html(self, examples: str = "") -> Markup:
        return Markup(html.table(self, examples))


class Caveats(NamedTuple):
    lines: Sequence[str]  # each opens with its name and a colon


class Charts(NamedTuple):
    """Side by side, by their descriptions. They are made only where they are drawn."""

    makers: Mapping[str, Callable[[], Any]]
    instead: Table | None = None  # for the terminal


Outlet = Literal["page", "terminal", "file"]
# A plain string is a paragraph. The terminal leaves markup out.
Block = str | Markup | Caveats | Table | Charts
Blocks = Iterator[Block]


def as_html(block: str | Caveats | Table, examples: str = "") -> Markup:
    """`examples` is the address of the page that a table's slices lead to."""
    if isinstance(block, Table):
        return block.html(examples)
    if isinstance(block, Caveats):
        return Markup(html.caveats(block.lines))
    return block if isinstance(block, Markup) else html.lede(block)
