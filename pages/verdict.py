"""Does this dataset need BERT, at what cost, and would more labels do instead?"""

from dataclasses import replace

import streamlit as st

from core.analysis.decision import Decision, Terms
from core.analysis.groups import main_sources
from core.analysis.verdict import DEFAULT_MARGIN
from core.display import decision_charts as charts
from core.display import decision_tables as tables
from core.display import decision_words as words
from core.display import markup
from core.display.palette import OUTCOME_TINTS
from core.ui import controls, drawing, url, verdict_controls
from core.ui.shell import current_study

study = current_study()
top = st.empty()

with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
    margin = url.amount(
        "margin",
        "Gain that would justify BERT",
        DEFAULT_MARGIN,
        most=100,
        step=0.5,
        width=230,
        help="Your margin, in points of the score. Set it to the least gain that would pay for a larger model.",
    )
    score = controls.pick_score(study, clears=["target"])
    st.space("stretch")
    download = st.container(width="content")

decision = Decision(study, Terms(margin, score))
verdict = decision.verdict
question = f"{study.dataset.title} · Does this dataset need BERT?"
advice = f"{verdict.advice} {words.cost_finding(decision)}"
top.html(markup.banner(question, verdict.summary, advice, OUTCOME_TINTS[verdict.outcome]))

if decision.pair is None:
    drawing.draw(charts.leaderboard(decision), "Each contender's score")
else:
    left, right = st.columns(2, gap="large")
    gauge = charts.gap_gauge(verdict, study.contender(decision.pair[0]).name, drawing.ink())
    drawing.draw(gauge, verdict.advice, left)
    drawing.draw(charts.leaderboard(decision), "Each contender's score", right)
if doubts := words.doubts(decision):
    st.html(markup.caveats(doubts))

if decision.pair is not None:
    verdict_controls.offer_fine_tuning(decision)

    st.html(markup.section("Where the gain comes from", words.sources_finding(decision)))
    if sources := main_sources(decision.groups):
        link = controls.group_link(study, decision.fraction)
        st.html(tables.groups_table(study, sources, *decision.pair, link).html())
        st.html(markup.note(words.correction_note(study, decision.groups)))
    verdict_controls.link_suspects(decision)

st.html(markup.section("What it costs", words.cost_finding(decision)))
if decision.cost_of:
    axis = url.segments(
        "cost", "Cost", {key: key.capitalize() for key in charts.COST_AXES}, label_visibility="collapsed"
    )
    drawing.draw(charts.score_against_cost(decision, axis), "Score against cost, with the Pareto front")
    st.html(tables.costs_table(decision).html())
    st.html(markup.note(f"{words.FRONT} {words.cost_note(decision)}"))
verdict_controls.offer_measuring(decision)

if decision.pair is not None:
    heading = st.empty()
    with st.container(horizontal=True, gap="medium"):
        target = url.amount("target", "Target score", decision.target_score, most=100, step=0.5, width=170)
        prices = verdict_controls.pick_prices()
    decision = Decision(study, replace(decision.terms, target_score=target, prices=prices))
    finding = f"{words.needs_finding(decision)} {words.break_even_finding(decision)}"
    heading.html(markup.section("Would more labels do instead?", finding))
    drawing.draw(charts.forecast_curves(decision), "Learning curves, with their forecasts")
    st.html(tables.needs_table(decision).html())
    st.html(markup.note(f"{words.FORECAST} {words.prices_note(decision)}"))

    cascade = decision.cascade
    st.html(
        markup.section(
            "The middle way", words.cascade_finding(study, cascade) if cascade else words.NO_CASCADE
        )
    )
    if cascade:
        drawing.draw(charts.cascade_curve(decision, cascade), "Score against the share sent to BERT")
        st.html(markup.note(words.cascade_note(decision, cascade)))

with download:
    verdict_controls.offer_report(decision)
