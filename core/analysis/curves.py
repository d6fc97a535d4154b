"""Learning curves, the gap to BERT, and Table 1's row."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ..corpus import ScoreName
from ..scoring import SCORES, class_f1
from ..store.memo import remembered
from ..store.read import Study
from ..study import FULL, Contender, Flag, Run
from .comparison import draws_on
from .intervals import Draws, Estimate
from .operating import scored, usual_answers

RATIOS = (1, 4, 16, 64, 256)


@dataclass(frozen=True)
class CurvePoint:
    embedding: str
    fraction: float
    n_train: int
    score: float  # on test, averaged over seeds
    low: float
    high: float
    dev_score: float | None  # None for a rung, and for given predictions
    seed_scores: tuple[float, ...]
    rates: tuple[float, ...]
    flags: tuple[Flag, ...]
    gap: Estimate | None  # the reference's score less this one; None for the reference itself
    beats_floor: bool  # its interval lies above what the usual answer scores


@dataclass(frozen=True)
class Standing:
    """One contender against the reference at the largest fraction, as in the paper's Table 1."""

    embedding: str
    score: float
    gap: Estimate
    sample_complexity_ratio: int | None


@dataclass(frozen=True)
class ClassF1:
    embedding: str
    label: str
    support: int
    f1: float


def reference_of(study: Study) -> Contender:
    """What the others are measured against: the first frozen encoder, or the best contextual rung."""

    def rank(each: Contender) -> tuple[float, ...]:
        runs = study.runs_of(each, FULL) if each.cross_validated else []
        as_rung = (1, -runs[0].score) if runs else (0,)
        return (each.role != "contextual", not each.is_contextual, *as_rung)

    return min(study.manifest.trained, key=rank)


def text_readers(study: Study) -> list[Contender]:
    """All but the majority class, which is only a floor."""
    contenders = study.manifest.contenders
    return [each for each in contenders if each.role != "floor"] or list(contenders)


@remembered
def draws(study: Study, key: str, fraction: Fraction, score: ScoreName) -> Draws:
    seeds = [scored(study, run, score) for run in study.runs_at(key, fraction)]
    return draws_on(study, SCORES[score], seeds, key == reference_of(study).key)


@remembered
def curve_points(study: Study, score: ScoreName) -> list[CurvePoint]:
    reference, scorer, points = reference_of(study).key, SCORES[score], []
    floor = scorer(study.gold("test"), usual_answers(study, score))
    for fraction in study.manifest.fractions:
        ran = {c.key: runs for c in study.manifest.contenders if (runs := study.runs_at(c.key, fraction))}
        if all(study.contender(key).role == "given" for key in ran):
            continue
        drawn = {key: draws(study, key, fraction, score) for key in ran}
        for key, runs in ran.items():
            estimate = drawn[key].estimate()
            each = (scorer(study.gold("test"), scored(study, run, score)) for run in runs)
            has_gap = key != reference and reference in drawn
            point = CurvePoint(
                embedding=key,
                fraction=float(fraction),
                n_train=study.n_train(fraction),
                score=estimate.value,
                low=estimate.low,
                high=estimate.high,
                dev_score=_dev_score(study, runs, score),
                seed_scores=tuple(each if len(runs) > 1 else [estimate.value]),
                rates=tuple(run.rate for run in runs if run.rate is not None),
                flags=tuple(dict.fromkeys(flag for run in runs for flag in run.flags)),
                beats_floor=estimate.low > floor,
                gap=(drawn[reference] - drawn[key]).estimate() if has_gap else None,
            )
            points.append(point)
    return points


def _dev_score(study: Study, runs: list[Run], score: ScoreName) -> float | None:
    if SCORES[score].ranks or study.goal.refuses:
        return None
    stored = [run.dev_score for run in runs if run.dev_score is not None]
    if stored and score != study.dataset.score:
        stored = [SCORES[score](study.gold("dev"), study.predictions(run, "dev").values) for run in runs]
    return float(np.mean(stored)) if stored else None


def standings(points: list[CurvePoint], reference: str, fraction: Fraction) -> list[Standing]:
    # A model that only gives the usual answer has won nothing, however the rival does.
    wins = (point for point in points if point.embedding == reference and point.beats_floor)
    curve = {point.fraction: point.score for point in wins if fraction == FULL}
    return [
        Standing(point.embedding, point.score, point.gap, sample_complexity_ratio(curve, point.score))
        for point in points
        if point.fraction == float(fraction) and point.gap is not None
    ]


def sample_complexity_ratio(reference_curve: Mapping[float, float], other_at_full_size: float) -> int | None:
    """The largest n for which the reference on 1/n of the rows beats the other on all of them."""
    wins = [n for n in RATIOS if reference_curve.get(1 / n, -np.inf) > other_at_full_size]
    return max(wins) if 1 in wins else None


def class_f1s(study: Study, fraction: Fraction) -> list[ClassF1]:
    """F1 per class or entity type that occurs in test, averaged over seeds."""
    task, gold, rows = study.task, study.gold("test"), []
    for key in (each.key for each in study.manifest.contenders):
        totals = [task.class_totals(gold, study.predicted(run)) for run in study.runs_at(key, fraction)]
        classes = zip(task.label_names, totals[0][2], class_f1(np.array(totals)).mean(0), strict=True)
        rows += [ClassF1(key, name, int(count), 100 * float(f1)) for name, count, f1 in classes if count]
    return rows
