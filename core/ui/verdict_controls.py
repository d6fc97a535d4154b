"""The Verdict page's inputs, buttons and links."""

from functools import partial

import streamlit as st

from .. import jobs
from ..analysis.decision import Decision
from ..analysis.labels_or_compute import HIGHEST_PRICE, Prices
from ..analysis.review import Standing
from ..display import markup, offers, review
from ..display.wording import plain
from ..machine import machine_name
from ..paths import is_bundled, read_only
from ..serving.saved import has_models
from ..store import parts, uploads
from ..store.library import usable_name
from ..store.read import Study
from ..study import Limits
from . import controls, url
from .setup import notices

_PRICES = {
    "label": ("label_price", "Price of a label", 0.05, "In any currency, the same for both prices.", "%g"),
    "machine_hour": (
        "hour_price",
        "Price of a machine hour",
        0.05,
        "For the machine that was measured.",
        "%g",
    ),
    "monthly_rows": ("monthly_rows", "Rows a month", 1e6, "How many the model will answer.", "%.0f"),
}


def prices_in_url() -> Prices:
    given = {field: url.given_amount(param, HIGHEST_PRICE) for field, (param, *_) in _PRICES.items()}
    return Prices(**{field: value for field, value in given.items() if value is not None})


def show_prices() -> None:
    for field, (param, label, step, explanation, digits) in _PRICES.items():
        default = getattr(Prices, field)
        url.amount(param, label, default, HIGHEST_PRICE, step, width=200, help=explanation, format=digits)


def pick_budget(study: Study) -> Limits:
    if not (study.look_costs() or study.costs()):
        return Limits()
    stored = study.manifest.budget
    return Limits(
        max_ms=url.limit(
            "max_ms", "Most ms a row", stored.max_ms, width=135, help="The median, on one core."
        ),
        max_mb=url.limit("max_mb", "Most MB", stored.max_mb, width=135, help="The model's size on disk."),
    )


def offer_report(decision: Decision, cost_axis: str) -> None:
    def page(with_text: bool) -> str:
        from ..display.document import report_html

        return report_html(decision, with_text, cost_axis)

    name = f"{usable_name(decision.study.path.name)}-report"
    button = partial(st.download_button, mime="text/html", on_click="ignore")
    why = "Download it as one page that opens offline."
    button("Report", partial(page, True), f"{name}.html", icon=":material/download:", help=why)
    if decision.study.has_text:
        why = "The same report, with nothing quoted from your rows."
        button("Without text", partial(page, False), f"{name}-no-text.html", type="tertiary", help=why)


def offer_measuring(decision: Decision) -> None:
    study = decision.study.whole
    costs = study.look_costs() or study.costs()
    possible = study.has_text and has_models(study) and parts.is_finished(study)
    if costs is None and is_bundled(study.path):
        st.html(markup.note("A reference study has no models to time. Benchmarks has the embeddings' costs."))
    elif costs is None:
        why = "Measuring takes a few seconds for each contender."
        st.html(
            markup.note(
                f"Not measured yet. {why if possible else 'That takes the text and every full-size model.'}"
            )
        )
    again = costs is not None and costs.machine == machine_name()
    if costs is not None and not again:
        st.html(markup.note("That is another machine than this one."))
    label = "Measure again" if again else "Measure on this machine"
    if possible and not read_only() and st.button(label, icon=":material/speed:"):
        with notices.shown_errors():
            with st.spinner("Timing each model from raw text. Other work on this machine would slow them."):
                jobs.measure(study.path)
            st.rerun()


def offer_next_steps(decision: Decision) -> None:
    study = decision.study
    if read_only() or is_bundled(study.path) or not study.has_text:
        return
    with st.container(horizontal=True, vertical_alignment="center"), notices.shown_errors():
        for offer in offers.offers(decision):
            if st.button(offer.button, icon=":material/tune:"):
                _watch(jobs.extend(study.path, preset=offer.preset, embeddings=offer.embeddings))
            st.caption(plain(offer.sentence), width="content")
    if parts.is_finished(study) and (hint := offers.unlabelled_hint(decision)):
        with st.container(horizontal=True, vertical_alignment="center"), notices.shown_errors():
            with st.popover("Teach", icon=":material/school:"):
                upload = st.file_uploader("Texts without labels, like the study's own")
                if st.button("Start", type="primary", disabled=upload is None) and upload:
                    _watch(
                        jobs.extend(
                            study.path, unlabelled=str(uploads.keep_upload(upload.name, upload.getvalue()))
                        )
                    )
            st.caption(plain(hint))


def _watch(job: jobs.JobStatus) -> None:
    st.switch_page(controls.page_file("new"), query_params={"job": job.name})


def link_suspects(study: Study) -> None:
    if study.has_text and (standing := Standing(study)).likely_left:
        st.page_link(
            controls.page_file("review"),
            label=plain(f"{review.finding(standing)} Review them"),
            icon=":material/flag:",
            query_params={"study": st.query_params["study"]},
        )
