"""A study's results as plain records: the value of `report`, and the shape of its JSON."""

import math
from dataclasses import dataclass
from pathlib import Path

from ..corpus import Kind, ScoreName
from ..store.read import Study
from ..study import Split
from .curves import (
    ClassScore,
    CurvePoint,
    Standing,
    class_scores,
    curve_points,
    finished_fractions,
    reference_of,
    standings,
)
from .diagnostic import Diagnostic, DiagnosticScore
from .intervals import Estimate
from .slices import Slicing, slicings
from .verdict import Verdict, decide


@dataclass(frozen=True)
class DatasetSummary:
    name: str
    title: str
    task: Kind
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
class Report:
    path: Path
    dataset: DatasetSummary
    contenders: dict[str, str]  # key -> name of what was loaded
    reference: str
    runs_finished: int
    runs_planned: int
    verdict: Verdict
    curves: list[CurvePoint]
    standings: list[Standing]
    classes: list[ClassScore]
    slices: list[SliceRow]
    diagnostic: list[DiagnosticScore]
    commands: tuple[str, ...]


def build_report(study: Study, margin: float) -> Report:
    dataset, reference = study.dataset, reference_of(study).key
    points = curve_points(study, dataset.score)
    largest = finished_fractions(study)[-1:]
    others = [contender.key for contender in study.manifest.contenders if contender.key != reference]
    return Report(
        path=study.path.resolve(),
        dataset=DatasetSummary(
            dataset.name,
            dataset.title,
            dataset.kind,
            dataset.score,
            dataset.rows,
            dataset.capped_from,
            dataset.fingerprint,
            dataset.credit,
            dataset.licence,
            dataset.note,
            dataset.warnings,
        ),
        contenders={contender.key: contender.name for contender in study.manifest.contenders},
        reference=reference,
        runs_finished=len(study.runs),
        runs_planned=len(study.planned),
        verdict=decide(study, points, dataset.score, margin),
        curves=points,
        standings=[row for fraction in largest for row in standings(points, reference, fraction)],
        classes=[row for fraction in largest for row in class_scores(study, fraction)],
        slices=[
            _slice_row(slicing, key, float(fraction))
            for fraction in largest
            for slicing in slicings(study, fraction)
            for key in others
        ],
        diagnostic=[] if study.diagnostic is None else Diagnostic(study).scores(),
        commands=study.manifest.commands,
    )


def _slice_row(slicing: Slicing, key: str, fraction: float) -> SliceRow:
    split = slicing.split
    median = split.median if math.isfinite(split.median) else None
    common = (slicing.metric.key, key, fraction, slicing.units.name, median, split.n_low, split.n_high)
    if (found := slicing.contrasts.get(key)) is None:
        return SliceRow(*common)
    return SliceRow(*common, found.gap_low, found.gap_high, found.abs, found.rel, found.rel_unstable)
