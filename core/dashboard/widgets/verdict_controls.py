"""The Verdict page's inputs, buttons and links."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from ...analysis.decision import Decision, Terms
from ...analysis.labels_or_compute import HIGHEST_PRICE, Prices
from ...analysis.quantities import duration
from ...machine import machine_name
from ...models.contenders import key_of
from ...paths import read_only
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
from . import buttons, notices, terms, url
from .what_matters import pick_what_matters

_HIGHEST_LIMIT = 1e9
# By parameter: the label, the help, the highest value, the step and the width.
_BOXES = {
    "margin": ("Margin (points)", "The least gain that would pay for a slower model.", 100.0, 0.5, 140),
    **{param: (*words, _HIGHEST_LIMIT, 1.0, 135) for param, words in terms.LIMITS.items()},
    "target": ("Target score", "", 100.0, 0.5, 170),
    "label_price": ("Price of a label", "Both prices are in one currency.", HIGHEST_PRICE, 0.05, 200),
    "hour_price": ("Price of a machine hour", "For the machine that was measured.", HIGHEST_PRICE, 0.05, 200),
    "monthly_rows": ("Rows a month", "How many the model will answer.", HIGHEST_PRICE, 1e6, 200),
}
PRICES = {"label_price": "label", "hour_price": "machine_hour", "monthly_rows": "monthly_rows"}


def _amount(param: str, default: float | None = None) -> float | None:
    return url.amount(param, _BOXES[param][2], default)


def _box(param: str, shown: float | None, then: Callable[[Any], None] | None = None, **style: Any) -> None:
    """It has no default of its own, so that it can be emptied."""
    label, why, most, step, width = _BOXES[param]
    style |= {"help": why, "width": width, **url.bound(param, shown, then=then)}
    st.number_input(label, 0.0, most, None, step, "%g" if step <= 1 else "%.0f", **style)


def pick_terms(study: Study) -> Terms:
    """What is typed is kept with the study. What a link says holds for this visit, and its 0 lifts a limit."""

    def keep(param: str, typed: float | None) -> None:
        url.update(**{param: typed})
        if param in terms.LIMITS:
            terms.change(study, budget=terms.current(study).budget.replace(**{param: typed or None}))
        else:
            terms.change(study, margin=DEFAULT_MARGIN if typed is None else typed)

    kept = terms.current(study)
    margin, limits = _amount("margin", kept.margin) or 0.0, {}
    _box("margin", margin, partial(keep, "margin"))
    for param, limit in kept.budget if costs_of(study) or kept.budget != Limits() else ():
        limits[param] = _amount(param, limit) or None
        _box(param, limits[param], partial(keep, param), placeholder="No limit")
    score, goal = pick_what_matters(study, kept.goal)
    terms.hold(study, chosen := KeptTerms(margin=margin, budget=Limits(**limits), goal=goal))
    given = {field: price for param, field in PRICES.items() if (price := _amount(param)) is not None}
    target = _amount("target")
    return replace(terms.as_asked(chosen), score=score, target_score=target, prices=Prices(**given))


def label_inputs(decision: Decision) -> None:
    with st.container(horizontal=True, gap="medium"):
        _box("target", decision.target_score)
        for param, field in PRICES.items() if decision.is_priced else ():
            _box(param, float(getattr(decision.terms.prices, field)))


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
        bare = partial(page, False)
        buttons.download("Report without text", bare, f"{name}-no-text.html", type="tertiary", help=why)


def offer_next_steps(decision: Decision, every: bool = False) -> None:
    study = decision.study
    with buttons.row(), notices.shown_errors():
        for offer in offers.offers(decision, every):
            with st.container(horizontal=True, vertical_alignment="center", width="content", gap="xsmall"):
                if buttons.press(offer.button, "tune", help=plain(offer.sentence)):
                    _extend(study, preset=offer.preset, embeddings=offer.embeddings)
                if offer.seconds:
                    st.caption(duration(offer.seconds), width="content")
        if hint := offers.unlabelled_hint(decision):
            with st.popover("Teach with unlabelled texts", icon=":material/school:"):
                st.markdown(plain(hint))
                upload = st.file_uploader("A text on each line, or in a column named text")
                if st.button("Start", type="primary", disabled=upload is None) and upload:
                    _extend(study, unlabelled=str(uploads.keep_upload(upload.name, upload.getvalue())))


def offer_curves(study: Study, contenders: Sequence[Contender]) -> None:
    """For fine-tuned and taught models, which are trained on all rows only until they are asked."""
    names = [*filter(None, map(_name_of, contenders))]
    with buttons.row(), notices.shown_errors():
        pressed = names and offers.may_extend(study) and buttons.press("Train their curves", "show_chart")
        st.caption("Fine-tuned and taught models have one point, as each further one takes more training.")
        if pressed:
            _extend(study, embeddings=names, fractions=study.whole.manifest.fractions)


def _name_of(own: Contender) -> str | None:
    how = "taught" if own.method == "taught" else "tuned"
    names = (f"{how}:{source}{cut}" for source in ("bert", own.source) for cut in ("", f"@{own.depth}"))
    return next((name for name in names if key_of(name) == own.key), None)


def _extend(study: Study, **how: Any) -> None:
    buttons.go_to("new", job=jobs.extend(study.path, **how).name)
