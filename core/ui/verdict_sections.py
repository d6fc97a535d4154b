"""The Verdict page's charts, and the sections that are folded away beneath them."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from ..analysis.decision import Decision
from ..analysis.report import recommended_classes
from ..display import classes, label_gaps, ladder_charts, markup
from ..display import decision_charts as charts
from ..display import decision_tables as tables
from ..display import decision_words as words
from ..display.wording import plain
from . import controls, drawing, url, verdict_controls

_PRICES = ("target", "label_price", "hour_price", "monthly_rows")


def first_charts(decision: Decision) -> None:
    ladder = decision.ladder
    if not ladder_charts.has_costs(ladder):
        drawing.draw(charts.leaderboard(decision), "Each model's score")
        return
    deep = bool(ladder_charts.by_depth(ladder))
    left, right = st.columns([5, 3], gap="medium") if deep else (st.container(), st.container())
    drawing.draw(
        ladder_charts.score_against_cost(decision, cost_axis(decision)),
        "Score against cost, with your budget",
        left,
    )
    if deep:
        drawing.draw(
            ladder_charts.score_against_depth(decision), "Score against the layers of context", right
        )


def cost_axis(decision: Decision) -> str:
    budget = decision.recommendation.budget
    return url.value(
        "cost", ladder_charts.cost_axes(decision), "disk" if budget.max_mb and not budget.max_ms else None
    )


def folded(decision: Decision) -> Decision:
    """Each section is worked out only while it is open. Returns the decision with the prices that were chosen."""
    priced = replace(
        decision.terms, target_score=url.given_amount("target", 100), prices=verdict_controls.prices_in_url()
    )
    decision = decision.with_prices(priced)
    sections: list[tuple[str, str, Callable[[Decision], None]]] = [
        ("ladder", "Every model, and what it costs", _ladder)
    ]
    if decision.pair:
        sections.insert(0, ("gap", f"Does it need context? {decision.verdict.summary}", _gap))
    if decision.pair and not decision.is_void:
        sections += [
            ("gain", "Where the gain comes from", _sources),
            ("labels", "Would more labels do instead?", _labels),
            ("middle", "The middle way: the cheap model first, and the encoder when it is unsure", _cascade),
        ]
        if decision.study.task.labels_are_independent:
            sections.insert(1, ("each", label_gaps.TITLE, _each_label))
    if decision.recommendation.embedding and decision.study.task.class_noun:
        sections.insert(
            0, ("classes", f"Precision and recall, by {decision.study.task.class_noun}", _classes)
        )
    asked = {
        "labels": any(param in st.query_params for param in _PRICES),
        "ladder": "cost" in st.query_params,
    }
    for key, title, draw in sections:
        panel = st.expander(
            plain(title), asked.get(key, False), key=key, bind="query-params", on_change="rerun"
        )
        if panel.open:
            with panel:
                draw(decision)
    return decision


def _gap(decision: Decision) -> None:
    st.html(markup.lede(f"{decision.verdict.advice} {words.cost_finding(decision)}"))
    drawing.draw(charts.gap_gauge(decision.verdict), decision.verdict.advice)
    if doubts := words.doubts(decision):
        st.html(markup.caveats(doubts))


def _classes(decision: Decision) -> None:
    scores = recommended_classes(decision)
    st.html(markup.lede(f"{classes.title(decision, scores, None)}, the weakest first."))
    st.html(classes.table(decision, scores, None).html())


def _ladder(decision: Decision) -> None:
    st.html(tables.ladder_table(decision).html())
    st.html(markup.note(words.ladder_note(decision)))
    if ladder_charts.has_costs(decision.ladder):
        url.segments(
            "cost", "Draw the score against", ladder_charts.cost_axes(decision), default=cost_axis(decision)
        )
    if costs := decision.study.costs():
        st.html(tables.costs_table(decision.study.whole, costs).html())
        st.html(markup.note(words.cost_note(costs)))
    verdict_controls.offer_measuring(decision)


def _sources(decision: Decision) -> None:
    assert decision.pair is not None
    study = decision.pair_view
    st.html(markup.lede(words.sources_finding(decision)))
    if sources := words.telling_sources(decision):
        link = controls.group_link(study, decision.fraction)
        st.html(tables.groups_table(study, sources, *decision.pair, link).html())
        st.html(markup.note(words.correction_note(study, decision.groups)))
    verdict_controls.link_suspects(decision.study.whole)


def _each_label(decision: Decision) -> None:
    st.html(label_gaps.html(decision))


def _labels(decision: Decision) -> None:
    st.html(markup.lede(f"{words.needs_finding(decision)} {words.break_even_finding(decision)}"))
    with st.container(horizontal=True, gap="medium"):
        url.amount("target", "Target score", decision.target_score, most=100, step=0.5, width=170)
        if decision.is_priced:
            verdict_controls.show_prices()
    drawing.draw(charts.forecast_curves(decision), "Learning curves, with their forecasts")
    st.html(tables.needs_table(decision).html())
    st.html(markup.note(words.forecast_note(decision)))


def _cascade(decision: Decision) -> None:
    cascade = decision.cascade
    st.html(markup.lede(words.cascade_finding(decision.study, cascade) if cascade else words.NO_CASCADE))
    if cascade:
        drawing.draw(charts.cascade_curve(decision, cascade), "Score against the share sent to the encoder")
        st.html(markup.note(words.cascade_note(decision, cascade)))
