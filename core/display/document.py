"""The report as one HTML page, with no script and nothing to fetch: charts are drawn to SVG here."""

from collections.abc import Iterator
from functools import partial
from html import escape
from pathlib import Path

import altair as alt
import vl_convert

from ..analysis import browse
from ..analysis.cards import build_cards
from ..analysis.curves import curve_points, reference_of, standings
from ..analysis.decision import Decision
from ..analysis.report import recommended_classes
from ..analysis.slices import slicings
from ..errors import StudyError
from ..store import parts
from ..store.commands import reproducing
from ..store.outputs import REPORT_TITLE_END
from ..store.read import Study
from ..store.sharing import SharedStudy, warnings_notice
from . import (
    cards,
    charts,
    classes,
    decision_charts,
    decision_tables,
    label_gaps,
    ladder_charts,
    markup,
    review,
    slice_tables,
    tables,
    wording,
)
from . import decision_words as words

_WIDTH = 1040
_CARDS = 3  # of each kind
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
    sections = (
        partial(_verdict, cost_axis=cost_axis),
        _classes,
        _costs,
        _curves,
        _labels,
        _slices,
        slice_tables.report_sections,
        review.report_section,
        _examples,
    )
    body = "".join(piece for section in sections for piece in section(decision)) + _provenance(decision)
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


def _drawn(*row: alt.LayerChart) -> str:
    figures = []
    for chart in row:
        spec = chart.properties(
            width=_WIDTH // len(row), autosize={"type": "fit", "contains": "padding"}
        ).to_dict()
        spec["config"] |= {"view": {"stroke": None}, "background": None, "aria": False}
        spec["config"]["axis"] |= _AXES
        figures.append(f"<div>{vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])}</div>")
    return f'<div class="wi-row">{"".join(figures)}</div>'


def _verdict(decision: Decision, cost_axis: str) -> Iterator[str]:
    ladder, verdict = decision.ladder, decision.verdict
    yield words.banner(decision)
    priced = ladder_charts.has_costs(ladder)
    first = (
        ladder_charts.score_against_cost(decision, cost_axis)
        if priced
        else decision_charts.leaderboard(decision)
    )
    yield _drawn(
        first, *([ladder_charts.score_against_depth(decision)] if ladder_charts.by_depth(ladder) else [])
    )
    yield markup.section("Does it need context?", f"{verdict.summary} {verdict.advice}")
    if decision.pair:
        yield _drawn(decision_charts.gap_gauge(verdict))
    yield markup.caveats(words.doubts(decision))
    if decision.pair and not decision.is_void:
        yield markup.section("Where the gain comes from", words.sources_finding(decision))
        if sources := words.telling_sources(decision):
            yield decision_tables.groups_table(decision.pair_view, sources, *decision.pair).html()
            yield markup.note(words.correction_note(decision.study, decision.groups))
    if decision.label_gaps:
        yield markup.section(label_gaps.TITLE) + label_gaps.html(decision)


def _classes(decision: Decision) -> Iterator[str]:
    if scores := recommended_classes(decision):
        yield markup.section(classes.title(decision, scores)) + classes.table(decision, scores).html()


def _costs(decision: Decision) -> Iterator[str]:
    yield markup.section("Every model, and what it costs", words.cost_finding(decision))
    yield decision_tables.ladder_table(decision).html()
    yield markup.note(words.ladder_note(decision))
    if costs := decision.study.costs():
        yield decision_tables.costs_table(decision.study.whole, costs).html()
        yield markup.note(words.cost_note(costs))


def _few(decision: Decision, study: Study) -> Study:
    return study.view(map(study.contender, decision.few_that_matter(study)))


def _curves(decision: Decision) -> Iterator[str]:
    """The first look's, then the paper's."""
    for home in dict.fromkeys(
        filter(None, (parts.look(decision.study.whole), parts.main(decision.study.whole)))
    ):
        yield from _curves_of(_few(decision, home), decision)


def _curves_of(study: Study, decision: Decision) -> Iterator[str]:
    points, fraction = curve_points(study, decision.score), parts.finished_fractions(study)[-1]
    rows, title = (
        standings(points, reference_of(study).key, fraction),
        wording.score_title(study, decision.score),
    )
    yield markup.section("Learning curves", wording.curves_finding(study, rows, fraction))
    gaps = [charts.gap_curves(study, points, by_rows=True)] if rows else []
    yield _drawn(charts.learning_curves(study, points, title, by_rows=True), *gaps)
    yield tables.standings_table(study, points, rows, fraction, title).html()


def _labels(decision: Decision) -> Iterator[str]:
    if decision.pair is None or decision.is_void:
        return
    yield markup.section(
        "Would more labels do instead?",
        f"{words.needs_finding(decision)} {words.break_even_finding(decision)}",
    )
    yield _drawn(decision_charts.forecast_curves(decision))
    yield decision_tables.needs_table(decision).html()
    yield markup.note(words.forecast_note(decision))
    if (found := decision.cascade) is not None:
        yield markup.section("The middle way", words.cascade_finding(decision.study, found))
        yield _drawn(decision_charts.cascade_curve(decision, found))
        yield markup.note(words.cascade_note(decision, found))


def _pair_among_few(decision: Decision) -> Study:
    study = decision.pair_view
    keys = {
        *(decision.pair or ()),
        *(
            decision.few_that_matter(study)
            if study is not decision.study or not study.whole.manifest.look
            else ()
        ),
    }
    return study.view(each for each in study.manifest.contenders if each.key in keys)


def _slices(decision: Decision) -> Iterator[str]:
    if decision.pair is None:
        return
    study, (leader, against) = _pair_among_few(decision), decision.pair
    found, groups = slicings(study, decision.fraction, None, leader), decision.groups
    if any(slicing.split.possible for slicing in found):
        finding = f"{slice_tables.finding(study, found, against, groups)} {slice_tables.guide(found)}"
        yield markup.section("Slices", finding)
        yield cards.colour_key(study)
        yield _drawn(*(charts.half_errors(study, each, found) for each in found if each.split.possible))
        yield slice_tables.contrast_table(study, found, against, groups).html()


def _examples(decision: Decision) -> Iterator[str]:
    if decision.pair is None or not decision.study.has_text:
        return
    study = _pair_among_few(decision)
    view = browse.default_view(study)
    yield markup.section("Examples")
    yield cards.legend(study, study.task.wrong_means(view.gold), view.metric.legend)
    for winner, loser in (decision.pair, decision.pair[::-1]):
        chosen = browse.select(view, browse.Filter(right=[winner], wrong=[loser]))
        title = f"{study.contender(winner).name} is right and {study.contender(loser).name} is wrong"
        if len(chosen):
            yield f"<h3>{escape(title)}: the first of {len(chosen):,}</h3>"
            yield cards.cards_html(study, build_cards(view, chosen[:_CARDS]))


def _provenance(decision: Decision) -> str:
    study, manifest = decision.study, decision.study.manifest
    facts = tables.study_facts(study) | {
        "Data warnings": [warnings_notice(study)] if study.dataset.warnings else [],
        "Data fingerprint": [study.dataset.fingerprint],
        "Made": [
            f"{manifest.created[:10]}, with {', '.join(f'{k} {v}' for k, v in manifest.versions.items())}"
        ],
    }
    commands = f"<pre>{escape(reproducing(manifest, study.path.name))}</pre>"
    return markup.section("To reproduce it") + commands + markup.facts(facts)
