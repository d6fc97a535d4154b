"""Which examples does each contender get wrong, and why are they hard?"""

import streamlit as st

from core.analysis import browse
from core.analysis.cards import build_cards
from core.analysis.export import examples_csv
from core.display import cards, charts, markup, wording
from core.slices import groupings, metrics_of
from core.ui import controls, drawing, error_table, slice_controls, texts, url, views
from core.ui.shell import current_view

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
LAYOUTS = {"cards": "Cards", "table": "Table of errors"}

study = current_view()
texts.require(study)
metrics, names = metrics_of(study), controls.contender_names(study)
top, question = st.empty(), f"{study.dataset.title} · Who gets what wrong?"

with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
    metric = metrics[url.segments("metric", "Show", {key: each.title for key, each in metrics.items()})]
    half = url.segments(
        "half", "Slice", {"": "All", "low": metric.low.capitalize(), "high": metric.high.capitalize()}
    )
    fraction = controls.pick_fraction(study)
    seed = url.segments(
        "seed", "Seed", {str(seed): str(seed) for seed in browse.finished_seeds(study, fraction)}
    )
    unit = controls.pick_unit(metric)
view = controls.view(study, fraction, int(seed), metric.key, unit)
classes = {name: position for position, name in enumerate(view.units.classes)}

with st.container(horizontal=True, gap="small", vertical_alignment="bottom"):
    right, wrong = controls.pick_outcomes(study)
    label = url.select(
        "label", "Gold label", {"": "Any"} | {name: name for name in view.gold_classes}, width=170
    )
    text = url.text("q", "Text contains", placeholder="a word or phrase", width=150)
    where = slice_controls.asked(study)
    slice_controls.pattern_box(where)
    with st.popover("More", icon=":material/filter_list:"):
        slice_controls.builder(study, where)
        sure = f"Every model is {study.task.sure_means(view.gold)}"
        suspect = url.switch("suspect", sure)
    slice_controls.pick_saved(study, where)

if not slice_controls.usable(study, view.units, where):
    top.html(markup.headline(question, "This slice cannot be shown."))
    st.button("Clear filters", on_click=url.update, kwargs=dict.fromkeys(FILTERS))
    st.stop()

example, group = url.number("example"), st.query_params.get("group", "")
grouping = groupings(study, view.units.name).get(st.query_params["by"]) if "by" in st.query_params else None
in_group = (grouping.key, group) if grouping and group in grouping.names else None
as_table = url.value("layout", LAYOUTS) == "table"
wanted = browse.Filter(
    half or None, text, right, wrong, example - 1 if example else None, in_group, suspect, where, as_table
)
in_slice = browse.select(view, wanted, url.value("sort", browse.ORDERS))
model, predicted = url.value("model", names), url.value("predicted", {"": None} | classes)
chosen = browse.in_cell(view, in_slice, model, classes.get(label), classes.get(predicted))
top.html(markup.headline(question, wording.examples_finding(view, chosen)))

with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    if suspect:
        st.button(sure, icon=":material/close:", on_click=url.update, kwargs={"suspect": None})
    if predicted:
        said = wording.plain(f"{names[model]} said {predicted}")
        st.button(said, icon=":material/close:", on_click=url.update, kwargs={"predicted": None})
    if grouping and in_group:
        said = wording.plain(f"{grouping.title}: {group}")
        st.button(said, icon=":material/close:", on_click=url.update, kwargs={"by": None, "group": None})
    slice_controls.chips(study, view.units, where)
    if any(name in st.query_params for name in FILTERS):
        st.button("Clear filters", type="tertiary", on_click=url.update, kwargs=dict.fromkeys(FILTERS))

panel = st.expander(
    "Confusion matrix: choose a cell to see its examples",
    icon=":material/grid_on:",
    key="matrix",
    bind="query-params",
    on_change="rerun",
)
if panel.open:
    with panel:
        url.segments("model", "Answers of", names, clears=["predicted"])
        matrix = browse.confusion(view, in_slice, model)
        drawing.clickable(
            charts.confusion_matrix(matrix, view.units.classes, drawing.ink()),
            "confusion",
            "Gold labels against predicted labels",
            lambda cell: url.update(
                label=view.units.classes[cell["gold"]], predicted=view.units.classes[cell["predicted"]]
            ),
        )
        if matrix.hidden:
            st.caption(f"These are the classes most often confused; {matrix.hidden} others are left out.")

with st.container(horizontal=True, vertical_alignment="center", gap="small"):
    url.segments("layout", "Layout", LAYOUTS, label_visibility="collapsed")
    orders = {key: order.title for key, order in browse.ORDERS.items()}
    url.select("sort", "Order", orders, width=215, label_visibility="collapsed")
    st.download_button(
        f"Download {len(chosen):,}",
        lambda: examples_csv(view, chosen),
        "examples.csv",
        "text/csv",
        icon=":material/download:",
        on_click="ignore",
        disabled=not len(chosen),
    )
    st.space("stretch")
    if not as_table:
        url.pager(len(chosen), "top")

if len(chosen) and as_table:
    error_table.show(view, chosen)
elif len(chosen):
    st.html(cards.legend(study, study.task.wrong_means(view.gold), view.metric.legend))
    shown = build_cards(view, chosen[url.page_of(len(chosen))])
    st.html(cards.cards_html(study, shown, url.example_links(views.address_of(study))))
    url.pager(len(chosen), "bottom")
else:
    st.info("Nothing matches all of these filters. Loosen one, or choose Clear filters.")
