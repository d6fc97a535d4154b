"""The Verdict page's inputs, buttons and links."""

import streamlit as st

from .. import jobs
from ..analysis.browse import finished_seeds
from ..analysis.decision import Decision
from ..analysis.labels_or_compute import HIGHEST_PRICE, Prices
from ..display import decision_words, markup
from ..display.wording import plain, suspects_finding
from ..machine import machine_name
from ..paths import is_bundled, read_only
from ..serving.saved import has_models
from ..slices.linguistic import metrics_of
from ..store.library import safe_name
from . import controls, url
from .setup import notices


def pick_prices() -> Prices:
    def amount(
        param: str, label: str, default: float, step: float, explanation: str, digits: str = "%g"
    ) -> float:
        return url.amount(
            param, label, default, HIGHEST_PRICE, step, width=200, help=explanation, format=digits
        )

    return Prices(
        amount(
            "label_price",
            "Price of a label",
            Prices.label,
            0.05,
            "In any currency, the same for both prices.",
        ),
        amount(
            "hour_price",
            "Price of a machine hour",
            Prices.machine_hour,
            0.05,
            "For the machine that was measured.",
        ),
        amount(
            "monthly_rows",
            "Rows a month",
            Prices.monthly_rows,
            1e6,
            "How many the model will answer.",
            "%.0f",
        ),
    )


def offer_report(decision: Decision) -> None:
    def page() -> str:
        from ..display.document import report_html

        return report_html(decision, with_commands=not read_only())

    name = f"{safe_name(decision.study.path.name)}-report.html"
    st.download_button(
        "Download the report", page, name, "text/html", icon=":material/download:", on_click="ignore"
    )


def offer_measuring(decision: Decision) -> None:
    study, costs = decision.study, decision.costs
    possible = study.has_text and has_models(study) and not study.pending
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


def offer_fine_tuning(decision: Decision) -> None:
    study, offer = decision.study, decision_words.fine_tuning_offer(decision)
    tuned = any(each.family == "finetuned" for each in study.manifest.contenders)
    if not offer or tuned or study.pending or read_only() or is_bundled(study.path) or not study.has_text:
        return
    with st.container(horizontal=True, vertical_alignment="center"), notices.shown_errors():
        if st.button("Add fine-tuning", icon=":material/tune:"):
            job = jobs.extend(study.path, embeddings=["finetuned"])
            st.switch_page(controls.page_file("new"), query_params={"job": job.name})
        st.caption(plain(offer))


def link_suspects(decision: Decision) -> None:
    study, fraction = decision.study, decision.fraction
    view = controls.view(
        study, fraction, finished_seeds(study, fraction)[0], next(iter(metrics_of(study.task))), None
    )
    if study.has_text and view.suspects.any():
        st.page_link(
            controls.page_file("examples"),
            label=plain(f"{suspects_finding(view)} Take a look"),
            icon=":material/flag:",
            query_params={"study": st.query_params["study"], "suspect": "true"},
        )
