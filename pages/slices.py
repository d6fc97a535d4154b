"""On what kind of language does BERT gain?"""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from core.analysis.curves import text_readers
from core.analysis.found_slices import found_slices
from core.analysis.groups import compare_groups, groups_by
from core.analysis.own_slices import own_slices
from core.analysis.slices import number
from core.dashboard.widgets import controls, drawing, url, views
from core.dashboard.widgets.shell import current_view
from core.reporting import cards, charts, decision_tables, decision_words, markup, slice_tables, wording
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
top.html(
    markup.headline(
        f"{study.dataset.title} · On what kind of language does {leader.name} gain?",
        slice_tables.finding(study, slicings, against, groups),
        f"{slice_tables.guide(slicings)} Choose a half to read its examples.",
    )
)


def slice_address(metric: str, half: str) -> dict[str, str | list[str]]:
    address = controls.address(study) | {"fraction": str(fraction), "metric": metric, "half": half}
    return address | {"unit": unit} if unit else address


def open_slice(metric: str, picked: Mapping[str, str]) -> None:
    st.session_state["open slice"] = slice_address(metric, picked["half"])


if address := st.session_state.pop("open slice", None):
    st.switch_page(controls.page_file("examples"), query_params=address)

st.html(cards.colour_key(study))
if reason := why_left_out(study):
    st.html(markup.note(reason))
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
        errors = charts.half_errors(study, slicing, slicings)
        drawing.clickable(errors, metric.key, f"Errors by {metric.title}", partial(open_slice, metric.key))
        drawing.draw(charts.distribution(slicing), f"{metric.measure}, with the median")
        for half, name, count in (("low", metric.low, split.n_low), ("high", metric.high, split.n_high)):
            st.page_link(
                controls.page_file("examples"),
                label=wording.plain(f"{count:,} {name} ({split.condition(half == 'high')})"),
                icon=":material/arrow_forward:",
                query_params=slice_address(metric.key, half),
            )

if against:
    st.header(
        wording.plain(
            f"The lead of {leader.name} over {study.contender(against).name}, in {study.task.error_unit}"
        ),
        anchor=False,
    )
    st.html(slice_tables.contrast_table(study, slicings, against, groups).html())

if study.has_text:
    readers = {each.key: each.name for each in text_readers(study)}
    searches = dict.fromkeys(
        [
            (url.value("model", readers, views.recommended_in(study) or leader.key), None),
            (leader.key, against),
        ]
    )
    if confirmed := [found for pair in searches if (found := found_slices(study, *pair, fraction))]:
        st.html(markup.section("Found slices", slice_tables.FOUND_NOTE))
        for found in confirmed:
            st.html(slice_tables.found_table(study, found).html(examples))
    url.segments("model", "Search the errors of", readers, default=next(iter(searches))[0])

    if own := own_slices(study, fraction):
        st.html(markup.section("Your slices"))
        st.html(slice_tables.own_table(study, own, groups).html(examples))
    st.page_link(
        controls.page_file("examples"),
        label="Make a slice of your own, from a pattern or a column",
        icon=":material/bookmark_add:",
        query_params=controls.address(study),
    )

ways = {g.by: g.by_title for g in groups if g.by not in metrics_of(study) and not g.by.startswith(PREFIX)}
if against and ways:
    st.html(markup.section("More slices"))
    by = url.segments("by", "Slice by", ways)
    st.html(decision_tables.groups_table(study, groups_by(groups, by), leader.key, against).html(examples))
if groups:
    st.html(markup.note(f"Bold intervals exclude zero. {decision_words.correction_note(study, groups)}"))
