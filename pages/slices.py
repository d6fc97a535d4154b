"""On what kind of language does BERT gain?"""

import streamlit as st

from core.analysis.curves import text_readers
from core.analysis.found_slices import found_slices
from core.analysis.groups import compare_groups, groups_by
from core.analysis.own_slices import own_slices
from core.analysis.slices import number
from core.dashboard.widgets import buttons, controls, drawing, terms, url
from core.dashboard.widgets.shell import current_view
from core.reporting import charts, decision_words, slice_tables
from core.reporting.markup import html
from core.reporting.palette import named_colours
from core.slices import metrics_of
from core.slices.complexity import why_left_out
from core.slices.saved import PREFIX

study = current_view()
top = st.empty()

with st.container(horizontal=True, gap="medium"):
    leader, against = controls.pick_pair(study)
    fraction = controls.pick_fraction(study)
    unit = controls.pick_unit(*metrics_of(study).values())

examples = controls.examples_page(study, fraction)
slicings = controls.slicings(study, fraction, unit, leader.key)
groups = compare_groups(study, leader.key, against, fraction, unit) if against else []
question = f"{study.dataset.title} · On what kind of language does {leader.name} gain?"
finding = slice_tables.finding(study, slicings, against, groups)
is_chosen = {"models", "rows", "leader", "against"} & {*st.query_params}
left_out = "" if is_chosen else slice_tables.left_out(terms.decision(study), study)
top.html(html.headline(question, finding, f"{slice_tables.guide(slicings)} {left_out}".strip()))


def slice_address(metric: str, half: str) -> dict[str, str | list[str]]:
    address = controls.address(study) | {"fraction": str(fraction), "metric": metric, "half": half}
    return address | {"unit": unit} if unit else address


st.html(html.legend(named_colours(study, text_readers(study))))
if reason := why_left_out(study):
    st.html(html.note(reason))
for column, slicing in zip(st.columns(len(slicings), border=True), slicings, strict=True):
    metric, split = slicing.metric, slicing.split
    with column:
        st.header(metric.title, help=metric.explanation, anchor=False)
        if not split.possible:
            st.info(
                f"Cannot be split: all {len(slicing.units):,} {slicing.units.noun} have the value "
                f"{number(split.median)}. Try another training fraction."
            )
            continue
        if bar := drawing.clicked(charts.half_errors(study, slicing, slicings), f"Errors by {metric.title}"):
            buttons.go_to("examples", **slice_address(metric.key, bar["half"]))
        drawing.draw(charts.distribution(slicing), f"{metric.measure}, with the median")
        for half, name, count in (("low", metric.low, split.n_low), ("high", metric.high, split.n_high)):
            title = f"{count:,} {name} ({split.condition(half == 'high')})"
            buttons.link("examples", title, query=slice_address(metric.key, half))

if against:
    st.html(html.section(f"The lead on each half, in {study.task.error_unit}"))
    st.html(slice_tables.contrast_table(study, slicings, against, groups).html())

if study.has_text:
    readers = [each.key for each in text_readers(study)]
    searched = url.value("model", readers, terms.decision(study).recommended_in(study) or leader.key)
    searches = dict.fromkeys([(searched, None), (leader.key, against)])
    if confirmed := [found for pair in searches if (found := found_slices(study, *pair, fraction))]:
        st.html(html.section("Found slices", slice_tables.FOUND_NOTE))
        for found in confirmed:
            st.html(slice_tables.found_table(study, found).html(examples))

    if own := own_slices(study, fraction):
        st.html(html.section("Your slices"))
        st.html(slice_tables.own_table(study, own, groups).html(examples))
    buttons.link("examples", "Make a slice of your own", "bookmark_add", controls.address(study))

ways = {g.by: g.by_title for g in groups if g.by not in metrics_of(study) and not g.by.startswith(PREFIX)}
if against and ways:
    st.html(html.section("More slices"))
    by = url.segments("by", "Slice by", ways)
    st.html(slice_tables.groups_table(study, groups_by(groups, by), leader.key, against).html(examples))
if groups:
    st.html(html.note(f"Bold intervals exclude zero. {decision_words.correction_note(study, groups)}"))
