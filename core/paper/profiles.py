"""A study in the few figures that the Benchmarks page needs. Those of the reference studies come ready-made."""

from functools import cache

from ..analysis.curves import CurvePoint, Standing, curve_points, reference_of, standings
from ..analysis.diagnostic import Diagnostic, DiagnosticScore
from ..analysis.slices import HalfGaps, halves_of, slicings
from ..corpus import ScoreName
from ..paths import BUNDLED
from ..slices import metrics_of
from ..store.keys import without_suffix
from ..store.memo import remembered
from ..store.parts import finished_fractions
from ..store.read import Study
from ..study import Record
from ..tasks.base import MetricFamily

REFERENCES_FILE = BUNDLED / "references.json"


class Outline(Record):
    """Scores and language, at the largest finished fraction."""

    name: str
    title: str
    score: ScoreName
    family: MetricFamily
    is_glue: bool
    n_train: int
    capped_from: int | None
    note: str
    leader: str
    names: dict[str, str]  # by contender
    points: list[CurvePoint]
    standings: dict[str, Standing]
    language: dict[str, float]  # by metric, as its `typical` gives it

    def final(self, key: str) -> CurvePoint:
        return [point for point in self.points if point.embedding == key][-1]


class Profile(Outline):
    contrasts: dict[str, dict[str, HalfGaps]]  # by metric, then by rival
    diagnostic: list[DiagnosticScore]


class EmbeddingCost(Record):
    key: str
    title: str
    milliseconds: float | None  # the median for one sentence
    memory_bytes: int
    memory_holds: str


class EmbeddingCosts(Record):
    machine: str
    method: str
    rows: list[EmbeddingCost]


class WordSimilarities(Record):
    source: str
    words: list[str]
    cosines: list[list[float]]


class References(Record):
    profiles: dict[str, Profile]
    costs: EmbeddingCosts
    similarities: WordSimilarities


@cache
def references() -> References:
    return References.model_validate_json(REFERENCES_FILE.read_bytes())


def _with_plain_keys(study: Study) -> Study:
    """Studies with a first look and without one are set side by side."""
    return study.view(map(without_suffix, study.manifest.contenders))


@remembered
def outline_of(study: Study) -> Outline:
    study = _with_plain_keys(study)
    dataset, fraction, leader = study.dataset, finished_fractions(study)[-1], reference_of(study).key
    points = [point for point in curve_points(study, dataset.score) if point.fraction <= float(fraction)]
    classes = len(study.task.word_classes(study.gold("train"))[1])
    return Outline(
        name=dataset.name,
        title=dataset.title,
        score=dataset.score,
        family=study.task.metric_family,
        is_glue=study.manifest.recipe.architecture.head == "bilstm",
        n_train=study.n_train(fraction),
        capped_from=dataset.capped_from,
        note=dataset.note,
        leader=leader,
        names={each.key: each.name for each in study.manifest.contenders},
        points=points,
        standings={row.embedding: row for row in standings(points, leader, fraction)},
        language={
            key: metric.typical(halves_of(study, fraction, metric).values, classes)
            for key, metric in metrics_of(study).items()
        },
    )


def profile_of(study: Study) -> Profile:
    study = _with_plain_keys(study)
    found = slicings(study, finished_fractions(study)[-1])
    scores = [] if study.diagnostic is None else Diagnostic(study).scores()
    return Profile(
        **dict(outline_of(study)),
        contrasts={slicing.metric.key: slicing.contrasts for slicing in found},
        diagnostic=[score for score in scores if score.phenomenon is None],
    )
