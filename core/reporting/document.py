"""The report as one HTML page, with no script and nothing to fetch: charts are drawn to SVG here."""

from pathlib import Path

import vl_convert
from markupsafe import Markup

from ..analysis.decision import Decision
from ..errors import StudyError
from ..store.outputs import REPORT_TITLE_END
from ..store.sharing import SharedStudy
from .decision_words import banner
from .markup import STYLE, Charts, as_html, html
from .sections import first_charts, sections

_WIDTH = 1040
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
            f"{original.study.path.name} has no finished training size to report. Resume it first."
        )
    body = [html.banner(banner(decision)), _drawn(first_charts(decision, cost_axis))]
    for _, title, blocks in sections(decision, "file"):
        body += [html.section(title), *(_drawn(b) if isinstance(b, Charts) else as_html(b) for b in blocks)]
    style = "".join(file.read_text(encoding="utf-8") for file in (STYLE, Path(__file__).with_suffix(".css")))
    return str(html.document(decision.study.dataset.title, REPORT_TITLE_END, style, body))


def _drawn(row: Charts) -> Markup:
    figures = []
    for make in row.makers.values():
        spec = make().to_dict()
        spec |= {"width": _WIDTH // len(row.makers), "autosize": {"type": "fit", "contains": "padding"}}
        spec["config"] |= {"view": {"stroke": None}, "background": None, "aria": False}
        spec["config"]["axis"] |= _AXES
        figures.append(Markup(vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])))
    return Markup(html.tag("div", "wi-row", figures))
