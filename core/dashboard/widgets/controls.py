"""Controls and cached results that several pages share."""

from fractions import Fraction
from urllib.parse import urlencode

import streamlit as st

from ...analysis import browse, curves, diagnostic, slices
from ...paths import is_bundled
from ...reporting.wording import fraction_text
from ...slices.base import Metric
from ...store.parts import finished_fractions
from ...store.read import Study
from ...study import Contender
from ...tasks.units import UnitName
from . import terms, url, views
from .shelf import cached

_UNITS: dict[UnitName, str] = {"entity-token": "Inside entities", "token": "All tokens"}
slicings = cached(slices.slicings)


@cached
def view(study: Study, fraction: Fraction, seed: int, metric: str, unit: UnitName | None) -> browse.View:
    return browse.View(study, fraction, seed, metric, unit)


@cached
def diagnostic_scores(study: Study) -> tuple[diagnostic.Diagnostic, list[diagnostic.DiagnosticScore]]:
    stored = diagnostic.Diagnostic(study)
    return stored, stored.scores()


def contender_names(study: Study) -> dict[str, str]:
    return {contender.key: contender.name for contender in study.manifest.contenders}


def pick_pair(study: Study) -> tuple[Contender, str | None]:
    """Whose lead, and over whom. At first the verdict's two, or else the best that the view has of each kind."""
    verdict, names = terms.decision(study).verdict, contender_names(study)
    last = {point.embedding: point.score for point in curves.curve_points(study, study.dataset.score)}

    def best(key: str | None, *roles: str) -> str | None:
        alike = [each.key for each in study.manifest.contenders if each.role in roles]
        return key if key in alike else max(alike, key=last.__getitem__, default=None)

    first = best(verdict.contextual, "contextual", "fine_tuned") or curves.reference_of(study).key
    leaders = [first, *(each.key for each in study.manifest.contenders if each.is_contextual)]
    leader = url.select("leader", "Lead of", {key: names[key] for key in leaders}, ["against"], width=290)
    rivals = {key: names[key] for key in (best(verdict.cheap, "cheap"), *names) if key and key != leader}
    return study.contender(leader), url.select("against", "Against", rivals, width=290) if rivals else None


def address(study: Study) -> dict[str, str | list[str]]:
    """What leads another page to the same rows and models."""
    models = {"models": [each.key for each in study.manifest.contenders]} if study.cross_validated else {}
    return {"study": st.query_params["study"], **views.address_of(study), **models}


def examples_page(study: Study, fraction: Fraction) -> str:
    """Empty where there is no text to show."""
    query = urlencode(address(study) | {"fraction": str(fraction)}, doseq=True)
    return f"examples?{query}" if study.has_text or is_bundled(study.path) else ""


def pick_fraction(study: Study) -> Fraction:
    options = {each: fraction_text(study, each) for each in reversed(finished_fractions(study))}
    return url.select("fraction", "Trained on", options, width=190)


def pick_unit(*metrics: Metric) -> UnitName | None:
    offered = {unit: _UNITS[unit] for metric in metrics if len(metric.units) > 1 for unit in metric.units}
    return url.segments("unit", "Tokens counted", offered, clears=["label", "predicted"]) if offered else None


def pick_outcomes(study: Study) -> tuple[list[str], list[str]]:
    names = contender_names(study)
    return url.several("right", "Right", names), url.several("wrong", "Wrong", names)
