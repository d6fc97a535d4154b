"""How much does BERT gain, and how does that change with the amount of training data?"""

from collections import Counter

import streamlit as st

from core.analysis.curves import class_f1s, curve_points, reference_of, standings
from core.dashboard.widgets import drawing, url, verdict_controls
from core.dashboard.widgets.shell import current_view
from core.reporting import charts, tables, wording
from core.reporting.markup import html
from core.reporting.palette import named_colours
from core.store.parts import finished_fractions

study = current_view()
say = drawing.headline(f"{study.dataset.title} · What does more data change?")
has_curves = len(study.manifest.fractions) > 1

with st.container(horizontal=True, gap="medium"):
    scores = {each: wording.score_title(study, each) for each in study.task.scores}
    score = url.segments("score", "Score", scores)
    axes = {"rows": "Rows", "fraction": "Fraction"}
    by_rows = not has_curves or url.segments("axis", "Axis", axes) == "rows"
title = wording.score_title(study, score)

points = curve_points(study, score)
largest = finished_fractions(study)[-1]
rows = standings(points, reference_of(study).key, largest)
finding = wording.curves_finding(study, rows, largest)
growth = wording.growth_finding(study, points) if has_curves else "With one training size, there is no curve."
say(finding, growth)

if has_curves:
    st.html(html.legend(named_colours(study)))
    left, right = st.columns([3, 2], gap="large") if rows else (st.container(), st.container())
    drawing.draw(charts.learning_curves(study, points, title, by_rows), f"Learning curves. {finding}", left)
    if rows:
        drawing.draw(charts.gap_curves(study, points, by_rows), "The lead over each other model", right)
    flags = dict.fromkeys(wording.FLAGS[flag] for point in points for flag in point.flags)
    flagged = f" ▲ marks a flagged run: {'; '.join(flags)}." if flags else ""
    st.html(html.note(f"Bands are 95% intervals.{flagged}"))
    sizes = Counter(point.embedding for point in points)
    if single := [each for each in study.manifest.contenders if each.by_fold and sizes[each.key] == 1]:
        verdict_controls.offer_curves(study, single)

st.header(f"With {study.n_train(largest):,} training rows", help="As in the paper's Table 1.", anchor=False)
st.html(tables.standings_table(study, points, rows, largest, title).html())
if rows:
    st.html(html.note(wording.pairs_note(study)))

if per_class := class_f1s(study, largest):
    st.header(f"F1 by {study.task.class_noun}", anchor=False)
    st.html(tables.classes_table(study, per_class).html())

with st.expander("Every point"):
    st.html(tables.points_table(study, points).html())
