"""Which examples does each contender get wrong, and why are they hard?"""

from typing import Any
from urllib.parse import urlencode

import streamlit as st

from core.analysis import browse
from core.analysis.cards import build_cards
from core.analysis.export import examples_csv
from core.dashboard.widgets import (
    buttons,
    controls,
    drawing,
    error_table,
    slice_controls,
    terms,
    texts,
    url,
    views,
)
from core.dashboard.widgets.shell import current_view
from core.errors import DataError
from core.reporting import cards, charts, wording
from core.reporting.markup import html
from core.slices import groupings, metrics_of

OF_ROWS = ("half", "label", "q", "example", "by", "group", "where", "slice")
FILTERS = (*OF_ROWS, "predicted", "right", "wrong", "suspect")
LAYOUTS = {"cards": "Cards", "table": "Table"}
BARE: dict[str, Any] = {"label_visibility": "collapsed"}

study = current_view()
texts.require(study)
metrics, names = metrics_of(study), controls.contender_names(study)
say = drawing.headline(f"{study.dataset.title} · Who gets what wrong?")

filters, chips, showing = buttons.row(), buttons.row(), buttons.row()

with showing:
    metric = metrics[url.segments("metric", "Show", {key: m.title for key, m in metrics.items()}, **BARE)]
    halves = {"": "All", "low": metric.low.capitalize(), "high": metric.high.capitalize()}
    half = url.segments("half", "Slice", halves, **BARE)
    st.space("stretch")
    as_table = url.segments("layout", "Layout", LAYOUTS, **BARE) == "table"
    with st.popover("View", type="tertiary"):
        order = url.select("sort", "Order", {key: each.title for key, each in browse.ORDERS.items()})
        fraction = controls.pick_fraction(study)
        seeds = browse.finished_seeds(study, fraction)
        seed = url.segments("seed", "Seed", {seed: str(seed) for seed in seeds})
        unit = controls.pick_unit(metric)
view = controls.view(study, fraction, seed, metric.key, unit)
classes = {name: position for position, name in enumerate(view.units.classes)}

with filters:
    text = url.text("q", "Text contains", placeholder="Search", icon=":material/search:", width=170, **BARE)
    labels = {"": f"Any {study.task.class_title.lower()}"} | {name: name for name in view.gold_classes}
    if (asked := st.query_params.get("label", "")) in classes:  # a row of the matrix that no example is of
        labels.setdefault(asked, asked)
    label = url.select("label", "Gold label", labels, clears=["predicted"], width=190, **BARE)
    with st.popover("Right or wrong"):
        right, wrong = controls.pick_outcomes(study)
        suspect = st.query_params.get("suspect") == "true"
        st.toggle("The label looks wrong", **url.bound("suspect", suspect))
    with st.popover("Pattern or column"):
        where = slice_controls.pick(study)

example, group = url.number("example"), st.query_params.get("group", "")
grouping = groupings(study, view.units.name).get(st.query_params["by"]) if "by" in st.query_params else None
in_group = (grouping.key, group) if grouping and group in grouping.names else None
model = url.value("model", names, terms.decision(study).recommended_in(study))
predicted = url.value("predicted", ["", *classes])


def chip(title: str, **without: str | list[str] | None) -> None:
    buttons.press(title, "close", on_click=url.update, kwargs=without)


def link_to(page: str, number: int) -> str:
    """An example on another page, in the present view."""
    kept = {
        name: st.query_params.get_all(name)
        for name in ("study", "fraction", "seed", "metric", "unit", "models")
    }
    return f"{page}?{urlencode(kept | views.address_of(study) | {'example': number}, doseq=True)}"


def show_matrix() -> None:
    url.select("model", "Answers of", names, ["predicted"], model, width=290)
    matrix = browse.confusion(view, in_slice, model)
    chart = charts.confusion_matrix(matrix, view.units.classes)
    if cell := drawing.clicked(chart, "Gold labels against predicted labels"):
        url.update(label=cell["Gold"], predicted=cell["Predicted"])
        st.rerun()
    if view.units.overlapping is not None:
        st.caption("Each label counts alone. One that was missed stands under each that was wrongly given.")
    if matrix.hidden:
        st.caption(f"These are the classes most often confused; {matrix.hidden} others are left out.")


with chips:
    for outcome, keys in (("right", right), ("wrong", wrong)):
        for key in keys:
            chip(f"{names[key]} is {outcome}", **{outcome: [each for each in keys if each != key]})
    if suspect:
        chip("The label looks wrong", suspect=None)
    if predicted:
        chip(f"{names[model]} said {predicted}", predicted=None)
    if grouping and in_group:
        chip(f"{grouping.title}: {group}", by=None, group=None)
    slice_controls.chips(study, view.units, where)
    if any(name in st.query_params for name in FILTERS):
        st.button("Clear filters", type="tertiary", on_click=url.update, kwargs=dict.fromkeys(FILTERS))

row = example - 1 if example else None
wanted = browse.Filter(half or None, text, right, wrong, row, in_group, suspect, where)
try:
    in_slice = browse.select(view, wanted, order)
except DataError:
    say("This slice cannot be shown.")
    raise
chosen = browse.in_cell(view, in_slice, model, classes.get(label), classes.get(predicted))
# What was chosen inside View would otherwise be out of sight.
notes = [f"Trained on {study.n_train(fraction):,} rows."] if fraction != 1 else []
notes += [f"Seed {seed}."] if seed != seeds[0] else []
finding = wording.examples_finding(view, chosen)
if as_table:
    chosen = chosen[view.misses[chosen] > 0]
    notes.append(f"The table has the {len(chosen):,} that a model gets wrong.")
say(finding, " ".join(notes))

with filters:
    st.space("stretch")
    rows = f"Download {len(chosen):,}"
    buttons.download(rows, lambda: examples_csv(view, chosen), "examples.csv", disabled=not len(chosen))

if view.confusions(model) is not None:
    title = "Confusion matrix: choose a cell to see its examples"
    panel = st.expander(title, type="compact", key="matrix", bind="query-params", on_change="rerun")
    if panel.open:
        with panel:
            show_matrix()

if len(chosen) and as_table:
    error_table.show(view, chosen)
elif len(chosen):
    st.html(html.key(study.task.wrong_means(view.gold), view.metric.legend))
    url.paged(
        len(chosen), lambda page: st.html(cards.cards_html(study, build_cards(view, chosen[page]), link_to))
    )
