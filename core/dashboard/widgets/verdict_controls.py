"""The Verdict page's inputs, buttons and links."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from ...analysis.decision import Decision, Terms
from ...analysis.labels_or_compute import HIGHEST_PRICE, Prices
from ...analysis.quantities import duration
from ...machine import machine_name
from ...models.contenders import key_of
from ...paths import is_bundled, read_only
from ...reporting import ladder_charts, offers
from ...reporting.wording import plain
from ...shipping.serving.saved import has_models
from ...store import parts, uploads
from ...store.costs import costs_of
from ...store.library import usable_name
from ...store.notes import DEFAULT_MARGIN, KeptTerms
from ...store.read import Study
from ...study import Contender, Limits
from .. import jobs
from . import buttons, terms, url
from .setup import notices
from .what_matters import pick_what_matters

_HIGHEST_LIMIT = 1e9
# By field: its parameter, its label, its step and its help.
_PRICES = {
    "label": ("label_price", "Price of a label", 0.05, "In any currency, the same for both prices."),
    "machine_hour": ("hour_price", "Price of a machine hour", 0.05, "For the machine that was measured."),
    "monthly_rows": ("monthly_rows", "Rows a month", 1e6, "How many the model will answer."),
}


def pick_terms(study: Study) -> Terms:
    """What is typed is kept with the study. What a link says holds for this visit, and its 0 lifts a limit."""
    kept, limits = terms.current(study), {}

    def keep(param: str, typed: float | None) -> None:
        url.update(**{param: typed})
        if param in terms.LIMITS:
            terms.change(study, budget=terms.current(study).budget.model_copy(update={param: typed or None}))
        else:
            terms.change(study, margin=DEFAULT_MARGIN if typed is None else typed)

    margin, why = (
        url.amount("margin", 100, kept.margin) or 0.0,
        "The least gain that would pay for a slower model.",
    )
    url.box("margin", "Margin (points)", margin, 100, 0.5, partial(keep, "margin"), width=140, help=why)
    for param, (label, why) in terms.LIMITS.items() if costs_of(study) or kept.budget != Limits() else ():
        limit = url.amount(param, _HIGHEST_LIMIT, getattr(kept.budget, param)) or None
        url.box(
            param,
            label,
            limit,
            _HIGHEST_LIMIT,
            1,
            partial(keep, param),
            width=135,
            help=why,
            placeholder="No limit",
        )
        limits[param] = limit or math.inf
    score, goal = pick_what_matters(study, kept.goal)
    terms.hold(study, KeptTerms(margin=margin, budget=kept.budget.updated(Limits(**limits)), goal=goal))
    given = {field: url.amount(param, HIGHEST_PRICE) for field, (param, *_) in _PRICES.items()}
    prices = Prices(**{field: value for field, value in given.items() if value is not None})
    return Terms(margin, score, url.amount("target", 100), prices, Limits(**limits), goal.alone)


def label_inputs(decision: Decision) -> None:
    with st.container(horizontal=True, gap="medium"):
        url.box("target", "Target score", decision.target_score, 100, 0.5, width=170)
        for field, (param, label, step, why) in _PRICES.items() if decision.is_priced else ():
            price = float(getattr(decision.terms.prices, field))
            url.box(
                param,
                label,
                price,
                HIGHEST_PRICE,
                step,
                width=200,
                help=why,
                format="%g" if step < 1 else "%.0f",
            )


def cost_axis(decision: Decision) -> str:
    budget = decision.recommendation.budget
    return url.value("cost", ladder_charts.COST_AXES, "disk" if budget.max_mb and not budget.max_ms else None)


def cost_inputs(decision: Decision) -> None:
    study, costs = decision.study.whole, costs_of(decision.study)
    again = costs is not None and costs.machine == machine_name()
    possible = study.has_text and has_models(study) and parts.is_finished(study) and not read_only()
    with st.container(horizontal=True, vertical_alignment="bottom"), notices.shown_errors():
        if ladder_charts.has_costs(decision.ladder):
            axes = {key: key.capitalize() for key in ladder_charts.COST_AXES}
            url.segments("cost", "The chart's cost", axes, default=cost_axis(decision))
        if possible and buttons.press("Measure again" if again else "Measure on this machine", "speed"):
            with st.spinner("Timing each model from raw text. Other work on this machine would slow them."):
                jobs.measure(study.path)
            st.rerun()


def offer_report(decision: Decision) -> None:
    name, axis = f"{usable_name(decision.study.path.name)}-report", cost_axis(decision)

    def page(with_text: bool) -> str:
        from ...reporting.document import report_html

        return report_html(decision, with_text, axis)

    buttons.download("Report", partial(page, True), f"{name}.html", help="One page that opens offline.")
    if decision.study.has_text:
        why = "The same report, with nothing quoted from your rows."
        buttons.download(
            "Without text", partial(page, False), f"{name}-no-text.html", type="tertiary", help=why
        )


def offer_next_steps(decision: Decision, every: bool = False) -> None:
    study = decision.study
    if read_only() or is_bundled(study.path) or not study.has_text:
        return
    with buttons.row(), notices.shown_errors():
        for offer in offers.offers(decision, every):
            with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
                if buttons.press(offer.button, "tune", help=plain(offer.sentence)):
                    _extend(study, preset=offer.preset, embeddings=offer.embeddings)
                if offer.seconds:
                    st.caption(duration(offer.seconds), width="content")
        if parts.is_finished(study) and (hint := offers.unlabelled_hint(decision)):
            with st.popover("Teach with unlabelled texts", icon=":material/school:"):
                st.markdown(plain(hint))
                upload = st.file_uploader("A text on each line, or in a column named text")
                if st.button("Start", type="primary", disabled=upload is None) and upload:
                    _extend(study, unlabelled=str(uploads.keep_upload(upload.name, upload.getvalue())))


def offer_curves(study: Study, contenders: Sequence[Contender]) -> None:
    """For fine-tuned and taught models, which are trained on all rows only until they are asked."""
    names = [*filter(None, map(_name_of, contenders))]
    may_train = study.has_text and parts.is_finished(study) and not (read_only() or is_bundled(study.path))
    with buttons.row(), notices.shown_errors():
        pressed = names and may_train and buttons.press("Train their curves", "show_chart")
        st.caption("Fine-tuned and taught models have one point, as each further one takes more training.")
        if pressed:
            _extend(study, embeddings=names, fractions=study.whole.manifest.fractions)


def _name_of(own: Contender) -> str | None:
    how = "taught" if own.method == "taught" else "tuned"
    names = (f"{how}:{source}{cut}" for source in ("bert", own.source) for cut in ("", f"@{own.depth}"))
    return next((name for name in names if key_of(name) == own.key), None)


def _extend(study: Study, **how: Any) -> None:
    buttons.go_to("new", job=jobs.extend(study.path, **how).name)
