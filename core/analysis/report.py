"""A study's results as plain records: the value of `report`, and the shape of its JSON."""

import math
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..corpus import ScoreName, TaskName, task_name
from ..goal import Goal
from ..store import parts
from ..store.costs import costs_of
from ..store.read import Study
from ..study import Dataset, Limits, Split
from .cascade import Cascade, cascade_of
from .classes import ClassScore, LabelGap, class_scores
from .contrasts import Contrast
from .curves import ClassF1, CurvePoint, Standing, class_f1s, curve_points, reference_of, standings
from .decision import Decision, Terms
from .diagnostic import Diagnostic, DiagnosticScore
from .forecast import Forecast
from .found_slices import FoundSlice, found_slices
from .groups import Group
from .intervals import Estimate
from .labels_or_compute import BreakEven, Need, Prices
from .ladder import Rung
from .operating import PrecisionCurve
from .own_slices import OwnSlice, own_slices
from .recommendation import Recommendation
from .slices import Slicing, slicings
from .suspects import looks_mislabelled
from .verdict import Verdict


@dataclass(frozen=True)
class DatasetSummary:
    name: str
    title: str
    task: TaskName
    score: ScoreName
    rows: dict[Split, int]
    capped_from: int | None
    fingerprint: str
    credit: str
    licence: str
    note: str
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class SliceRow:
    """One metric against one contender. A constant metric cannot be split, and has None from `gap_low` on."""

    metric: str
    embedding: str
    fraction: float
    unit: str
    median: float | None  # None where it is infinite
    n_low: int
    n_high: int
    gap_low: Estimate | None = None
    gap_high: Estimate | None = None
    abs: Estimate | None = None
    rel: float | None = None
    rel_unstable: bool | None = None


@dataclass(frozen=True)
class Timed:
    machine: str
    models: list[Rung]


@dataclass(frozen=True)
class Results:
    path: Path
    dataset: DatasetSummary
    contenders: dict[str, str]  # key -> name of what was loaded
    reference: str
    runs_finished: int
    runs_planned: int
    verdict: Verdict
    curves: list[CurvePoint]
    standings: list[Standing]
    classes: list[ClassF1]
    slices: list[SliceRow]
    groups: list[Group]  # for the verdict's two contenders
    costs: Timed | None
    target_score: float
    prices: Prices
    forecasts: list[Forecast]
    needs: list[Need]
    break_even: BreakEven | None
    cascade: Cascade | None
    likely_label_errors: list[int]  # test examples, numbered from 1
    notes: dict[str, tuple[str, ...]]  # on given predictions, by key
    diagnostic: list[DiagnosticScore]
    commands: tuple[str, ...]
    ladder: list[Rung]  # cheapest first
    recommendation: Recommendation
    contrasts: list[Contrast]
    own_slices: list[OwnSlice]
    found_slices: list[FoundSlice]  # where the verdict's contextual model fails most, then leads most
    label_gaps: list[LabelGap]  # where a row may have several labels
    monthly_costs: dict[str, float | None]  # by key
    recommended_classes: list[ClassScore]  # the recommended model's precision and recall
    goal: Goal
    precision_curves: list[PrecisionCurve]


def build_report(whole: Study, terms: Terms) -> Results:
    """The curves have every finished run. Standings, classes and slices are of `parts.main`."""
    decision = Decision(whole, terms)
    whole = decision.study.whole
    study, first = parts.main(whole), parts.look(whole)
    largest = parts.finished_fractions(study)[-1:]
    reference = reference_of(study).key if study.manifest.trained else ""
    points, curves = (
        curve_points(each, decision.score) if each.manifest.trained else [] for each in (study, whole)
    )
    if first:
        known = {point.embedding for point in curves}  # given predictions may be in both
        curves = curves + [p for p in curve_points(first, decision.score) if p.embedding not in known]
    finished, planned = parts.run_counts(whole)
    others = [contender.key for contender in study.manifest.contenders if contender.key != reference]
    return Results(
        path=study.path.resolve(),
        dataset=_summary(study.dataset),
        contenders={each.key: each.name for each in (*whole.manifest.contenders, *whole.manifest.rungs)},
        reference=reference,
        runs_finished=finished,
        runs_planned=planned,
        verdict=decision.verdict,
        curves=curves,
        standings=[row for fraction in largest for row in standings(points, reference, fraction)],
        classes=[row for fraction in largest for row in class_f1s(study, fraction)],
        slices=[
            _slice_row(slicing, key, float(fraction))
            for fraction in largest
            for slicing in slicings(study, fraction)
            for key in others
        ],
        groups=decision.groups,
        costs=_timed(decision),
        target_score=decision.target_score,
        prices=terms.prices,
        forecasts=decision.forecasts,
        needs=list(decision.needs.values()),
        break_even=decision.break_even,
        cascade=cascade_of(decision.ladder),
        likely_label_errors=(np.flatnonzero(looks_mislabelled(study)) + 1).tolist() if largest else [],
        notes={each.key: each.notes for each in parts.given(whole) if each.notes},
        diagnostic=[] if whole.diagnostic is None else Diagnostic(whole).scores(),
        commands=study.manifest.commands,
        ladder=list(decision.ladder.rungs.values()),
        recommendation=decision.recommendation,
        contrasts=decision.contrasts,
        own_slices=saved(decision) if largest else [],
        found_slices=[each for found in searches(decision) for each in found] if largest else [],
        label_gaps=decision.label_gaps,
        monthly_costs={key: decision.monthly_cost(key) for key in decision.ladder.costs},
        recommended_classes=recommended_classes(decision),
        goal=whole.goal,
        precision_curves=decision.precision_curves,
    )


def _summary(dataset: Dataset) -> DatasetSummary:
    known: dict[str, Any] = vars(dataset) | {"task": task_name(dataset.kind, dataset.target)}
    return DatasetSummary(*(known[field.name] for field in fields(DatasetSummary)))


def _timed(decision: Decision) -> Timed | None:
    ladder, costs = decision.ladder, costs_of(decision.study)
    timed = [rung for key, rung in ladder.rungs.items() if key in ladder.costs]
    return Timed(costs.machine, timed) if costs else None


def recommended_classes(decision: Decision) -> list[ClassScore]:
    """On the rows behind its score."""
    if (key := decision.recommendation.embedding) is None:
        return []
    tested, answers = decision.ladder.views[key], [each.values for each in decision.ladder.operations(key)]
    return class_scores(tested.task, tested.gold("test"), answers)


def sliced_view(decision: Decision) -> Study:
    """The rows that the saved and the found slices of a report are on: those of the verdict, where there is one."""
    return decision.pair_view if decision.pair else parts.main(decision.study.whole)


def searches(decision: Decision) -> list[list[FoundSlice]]:
    view = sliced_view(decision)
    leader, rival = decision.pair or (reference_of(view).key, None)
    pairs = dict.fromkeys([(decision.recommended_in(view) or leader, None), (leader, rival)])
    return [found_slices(view, *pair, parts.finished_fractions(view)[-1]) for pair in pairs]


def saved(decision: Decision) -> list[OwnSlice]:
    view = sliced_view(decision)
    return own_slices(view, parts.finished_fractions(view)[-1])


def _slice_row(slicing: Slicing, key: str, fraction: float) -> SliceRow:
    split = slicing.split
    median = split.median if math.isfinite(split.median) else None
    common = (slicing.metric.key, key, fraction, slicing.units.name, median, split.n_low, split.n_high)
    if (found := slicing.contrasts.get(key)) is None:
        return SliceRow(*common)
    return SliceRow(*common, found.gap_low, found.gap_high, found.abs, found.rel, found.rel_unstable)


def decision_of(report: Results) -> Decision:
    """On the terms that the report was made with."""
    limits = {name: value or math.inf for name, value in report.recommendation.budget}
    terms = Terms(
        report.verdict.margin, report.verdict.score, None, report.prices, Limits(**limits), report.goal.alone
    )
    decision = Decision(Study(report.path), terms)
    if decision.target_score == report.target_score:
        return decision
    return Decision(decision.study, replace(terms, target_score=report.target_score))
