"""The Verdict page's inputs, buttons and links."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from ...analysis.decision import Decision, Terms
from ...analysis.labels_or_compute import HIGHEST_PRICE, Prices
from ...machine import machine_name
from ...models.contenders import key_of
from ...paths import is_bundled, read_only
from ...reporting import ladder_charts, offers
from ...reporting.wording import plain
from ...shipping.serving.saved import has_models
from ...store import parts, uploads
from ...store.costs import costs_of
from ...store.library import usable_name
from ...store.notes import KeptTerms
from ...store.read import Study
from ...study import Contender, Limits
from .. import jobs
from . import controls, terms, url
from .setup import notices
from .what_matters import pick_what_matters

_COST_AXES = {key: key.capitalize() for key in ladder_charts.COST_AXES}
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


def pick_terms(study: Study) -> Terms:
    """What is typed is kept with the study. What a link says holds for this visit."""
    kept = terms.current(study)

    def keep(param: str) -> None:
        terms.keep(study, param, st.session_state[url.key_of(param)])

    why = "The least gain that would pay for a slower model."
    margin = url.amount("margin", "Margin (points)", kept.margin, 100, 0.5, keep, width=140, help=why)
    limits = {
        param: url.limit(param, label, getattr(kept.budget, param), keep, width=135, help=why)
        for param, (label, why) in terms.LIMITS.items()
        if costs_of(study) or kept.budget != Limits()
    }
    score, goal = pick_what_matters(study, kept.goal)
    terms.hold(study, KeptTerms(margin=margin, budget=kept.budget.updated(Limits(**limits)), goal=goal))
    given = {field: url.given_amount(param, HIGHEST_PRICE) for field, (param, *_) in _PRICES.items()}
    prices = Prices(**{field: value for field, value in given.items() if value is not None})
    return Terms(margin, score, url.given_amount("target", 100), prices, Limits(**limits), goal.alone)


def label_inputs(decision: Decision) -> None:
    with st.container(horizontal=True, gap="medium"):
        url.amount("target", "Target score", decision.target_score, most=100, step=0.5, width=170)
        for field, (param, label, step, why, digits) in _PRICES.items() if decision.is_priced else ():
            url.amount(
                param, label, getattr(Prices, field), HIGHEST_PRICE, step, width=200, help=why, format=digits
            )


def cost_axis(decision: Decision) -> str:
    budget = decision.recommendation.budget
    default = "disk" if budget.max_mb and not budget.max_ms else None
    return url.value("cost", _COST_AXES, default)


def cost_inputs(decision: Decision) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if ladder_charts.has_costs(decision.ladder):
            url.segments(
                "cost",
                "Draw the score against",
                _COST_AXES,
                default=cost_axis(decision),
            )
        _offer_measuring(decision.study.whole)


def offer_report(decision: Decision) -> None:
    axis = cost_axis(decision)

    def page(with_text: bool) -> str:
        from ...reporting.document import report_html

        return report_html(decision, with_text, axis)

    name = f"{usable_name(decision.study.path.name)}-report"
    button = partial(st.download_button, mime="text/html", on_click="ignore")
    why = "Download it as one page that opens offline."
    button("Report", partial(page, True), f"{name}.html", icon=":material/download:", help=why)
    if decision.study.has_text:
        why = "The same report, with nothing quoted from your rows."
        button("Without text", partial(page, False), f"{name}-no-text.html", type="tertiary", help=why)


def _offer_measuring(study: Study) -> None:
    costs = costs_of(study)
    again = costs is not None and costs.machine == machine_name()
    possible = study.has_text and has_models(study) and parts.is_finished(study) and not read_only()
    if possible and st.button(
        "Measure again" if again else "Measure on this machine", icon=":material/speed:"
    ):
        with notices.shown_errors():
            with st.spinner("Timing each model from raw text. Other work on this machine would slow them."):
                jobs.measure(study.path)
            st.rerun()
    if costs and not again:
        st.caption("The times are from another machine.")


def offer_next_steps(decision: Decision, every: bool = False) -> None:
    study = decision.study
    if read_only() or is_bundled(study.path) or not study.has_text:
        return
    for offer in offers.offers(decision, every):
        with st.container(horizontal=True, vertical_alignment="center"), notices.shown_errors():
            pressed = st.button(plain(offer.button), icon=":material/tune:")
            st.caption(plain(offer.sentence))
            if pressed:
                _watch(jobs.extend(study.path, preset=offer.preset, embeddings=offer.embeddings))
    if parts.is_finished(study) and (hint := offers.unlabelled_hint(decision)):
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.popover("Teach", icon=":material/school:"), notices.shown_errors():
                upload = st.file_uploader("Unlabelled texts: one on each line, or in a column named text")
                if st.button("Start", type="primary", disabled=upload is None) and upload:
                    file = uploads.keep_upload(upload.name, upload.getvalue())
                    _watch(jobs.extend(study.path, unlabelled=str(file)))
            st.caption(plain(hint))


def offer_curves(study: Study, contenders: Sequence[Contender]) -> None:
    """For fine-tuned and taught models, which are trained on all rows only until they are asked."""
    names = [*filter(None, map(_name_of, contenders))]
    may_train = study.has_text and parts.is_finished(study) and not (read_only() or is_bundled(study.path))
    with st.container(horizontal=True, vertical_alignment="center"), notices.shown_errors():
        pressed = names and may_train and st.button("Train their curves", icon=":material/show_chart:")
        st.caption("Fine-tuned and taught models have one point, as each further one takes more training.")
        if pressed:
            _watch(jobs.extend(study.path, embeddings=names, fractions=study.whole.manifest.fractions))


def _name_of(own: Contender) -> str | None:
    how = "taught" if own.method == "taught" else "tuned"
    names = (f"{how}:{source}{cut}" for source in ("bert", own.source) for cut in ("", f"@{own.depth}"))
    return next((name for name in names if key_of(name) == own.key), None)


def _watch(job: jobs.JobStatus) -> None:
    st.switch_page(controls.page_file("new"), query_params={"job": job.name})
