"""The report as one HTML page, with no script and nothing to fetch: charts are drawn to SVG here."""

from html import escape
from pathlib import Path

import vl_convert

from ..analysis.decision import Decision
from ..errors import StudyError
from ..store.outputs import REPORT_TITLE_END
from ..store.sharing import SharedStudy
from . import markup
from .decision_words import banner
from .sections import Block, Charts, first_charts, sections

_WIDTH = 1040
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_AXES = {
    "labelColor": "#555B6B",
    "titleColor": "#555B6B",
    "titleFontWeight": 400,
    "gridColor": "#E8E9EF",
    "domain": False,
    "ticks": False,
    "labelPadding": 7,
}


def report_html(original: Decision, with_text: bool = True, cost_axis: str = "latency") -> str:
    """It quotes a few tested texts, and words that many rows share. Without text, it quotes nothing."""
    decision = Decision(SharedStudy(original.study.path, with_text), original.terms)
    if not decision.ladder.rungs:
        raise StudyError(
            f"{decision.study.path.name} has no finished training size to report. Resume it first."
        )
    body = banner(decision).html() + _drawn(first_charts(decision, cost_axis))
    for _, title, blocks in sections(decision, "file"):
        body += markup.section(title) + "".join(map(_html, blocks))
    style = "".join(
        file.read_text(encoding="utf-8") for file in (markup.STYLE, Path(__file__).with_name("document.css"))
    )
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(decision.study.dataset.title)}{REPORT_TITLE_END}<style>{style}</style></head>"
        f"<body><main>{body}</main></body></html>"
    )


def _html(block: Block) -> str:
    if isinstance(block, Charts):
        return _drawn(block)
    return markup.lede(block) if isinstance(block, str) else block.html()


def _drawn(row: Charts) -> str:
    figures = []
    for make in row.makers.values():
        spec = (
            make()
            .properties(width=_WIDTH // len(row.makers), autosize={"type": "fit", "contains": "padding"})
            .to_dict()
        )
        spec["config"] |= {"view": {"stroke": None}, "background": None, "aria": False}
        spec["config"]["axis"] |= _AXES
        figures.append(f"<div>{vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])}</div>")
    return f'<div class="wi-row">{"".join(figures)}</div>'
