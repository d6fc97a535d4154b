"""Which examples does each contender get wrong, and why are they hard?"""

from typing import Any

import streamlit as st

from core.analysis import browse
from core.analysis.cards import build_cards
from core.analysis.export import examples_csv
from core.dashboard.widgets import controls, drawing, error_table, slice_controls, texts, url, views
from core.dashboard.widgets.shell import current_view
from core.reporting import cards, charts, markup, wording
from core.slices import groupings, metrics_of

FILTERS = (
    "half",
    "label",
    "predicted",
    "q",
    "right",
    "wrong",
    "example",
    "by",
    "group",
    "suspect",
    "where",
    "slice",
)
LAYOUTS = {"cards": "Cards", "table": "Table"}
BARE: dict[str, Any] = {"label_visibility": "collapsed"}

study = current_view()
texts.require(study)
metrics, names = metrics_of(study), controls.contender_names(study)
top, question = st.empty(), f"{study.dataset.title} · Who gets what wrong?"

filters, chips, showing = (
    st.container(horizontal=True, gap="small", vertical_alignment="center") for _ in range(3)
)

with showing:
    metric = metrics[
        url.segments("metric", "Show", {key: each.title for key, each in metrics.items()}, **BARE)
    ]
    halves = {"": "All", "low": metric.low.capitalize(), "high": metric.high.capitalize()}
    half = url.segments("half", "Slice", halves, **BARE)
    st.space("stretch")
    as_table = url.segments("layout", "Layout", LAYOUTS, **BARE) == "table"
    with st.popover("View", type="tertiary"):
        order = url.select(
            "sort", "Order", {key: each.title for key, each in browse.ORDERS.items()}, width=215
        )
        fraction = controls.pick_fraction(study)
        seeds = browse.finished_seeds(study, fraction)
        seed = int(url.segments("seed", "Seed", {str(seed): str(seed) for seed in seeds}))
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
        suspect = url.switch("suspect", "The label looks wrong")
    with st.popover("Pattern or column"):
        where = slice_controls.asked(study)
        slice_controls.pick_saved(study, where)
        slice_controls.pattern_box(where)
        slice_controls.builder(study, where)

if not slice_controls.usable(study, view.units, where):
    top.html(markup.headline(question, "This slice cannot be shown."))
    st.button("Clear filters", on_click=url.update, kwargs=dict.fromkeys(FILTERS))
    st.stop()

example, group = url.number("example"), st.query_params.get("group", "")
grouping = groupings(study, view.units.name).get(st.query_params["by"]) if "by" in st.query_params else None
in_group = (grouping.key, group) if grouping and group in grouping.names else None
wanted = browse.Filter(
    half or None, text, right, wrong, example - 1 if example else None, in_group, suspect, where
)
in_slice = browse.select(view, wanted, order)
model = url.value("model", names, views.recommended_in(study))
predicted = url.value("predicted", {"": None} | classes)
chosen = browse.in_cell(view, in_slice, model, classes.get(label), classes.get(predicted))
# What was chosen inside View would otherwise be out of sight.
notes = [f"Trained on {study.n_train(fraction):,} rows."] if fraction != 1 else []
notes += [f"Seed {seed}."] if seed != seeds[0] else []
finding = wording.examples_finding(view, chosen)
if as_table:
    chosen = chosen[view.misses[chosen] > 0]
    notes.append(f"The table has the {len(chosen):,} that a model gets wrong.")
top.html(markup.headline(question, finding, " ".join(notes)))

filters.space("stretch")
filters.download_button(
    f"Download {len(chosen):,}",
    lambda: examples_csv(view, chosen),
    "examples.csv",
    "text/csv",
    icon=":material/download:",
    on_click="ignore",
    disabled=not len(chosen),
)


def chip(title: str, **without: str | list[str] | None) -> None:
    st.button(wording.plain(title), icon=":material/close:", on_click=url.update, kwargs=without)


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

title = "Confusion matrix: choose a cell to see its examples"
if (
    view.confusions(model) is not None
    and (
        panel := st.expander(title, type="compact", key="matrix", bind="query-params", on_change="rerun")
    ).open
):
    with panel:
        url.segments("model", "Answers of", names, clears=["predicted"], default=model)
        matrix = browse.confusion(view, in_slice, model)
        drawing.clickable(
            charts.confusion_matrix(matrix, view.units.classes, drawing.ink()),
            "confusion",
            "Gold labels against predicted labels",
            lambda cell: url.update(
                label=view.units.classes[cell["gold"]], predicted=view.units.classes[cell["predicted"]]
            ),
        )
        if view.units.overlapping is not None:
            st.caption(
                "Each label counts on its own. One that was missed stands under each that was given wrongly."
            )
        if matrix.hidden:
            st.caption(f"These are the classes most often confused; {matrix.hidden} others are left out.")

if len(chosen) and as_table:
    error_table.show(view, chosen)
elif len(chosen):
    st.html(cards.legend(study, study.task.wrong_means(view.gold), view.metric.legend))
    shown = build_cards(view, chosen[url.page_of(len(chosen))])
    st.html(cards.cards_html(study, shown, url.example_links(views.address_of(study))))
    url.pager(len(chosen), "bottom")
else:
    st.info("Nothing matches all of these filters. Loosen one, or choose Clear filters.")
