"""What should make a reader trust a verdict less."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from ..corpus import ScoreName
from ..scoring import SCORES
from ..store.memo import remembered
from ..store.read import Study
from ..study import FULL
from .curves import CurvePoint
from .intervals import Estimate

_LOW_COVERAGE = 0.9
_SMALL_TEST_ROWS = 200
_LARGE_TEST_ROWS = 1000
_NOTABLE_SHARE = 0.01  # of rows that leak, or that are cut short


@dataclass(frozen=True)
class Match:
    """The two contenders of a verdict, at the fraction where they meet."""

    contextual: CurvePoint
    cheap: CurvePoint
    fraction: Fraction
    score: ScoreName
    gap: Estimate
    margin: float
    upsets: dict[
        CurvePoint, bool
    ]  # those that lost on dev and won on test, and whether the outcome would change

    @property
    def seed_gaps(self) -> tuple[float, ...]:
        return tuple(a - b for a, b in zip(self.contextual.seed_scores, self.cheap.seed_scores, strict=False))


def caveats(study: Study, match: Match) -> Iterator[str]:
    for own in (each for each in study.manifest.contenders if each.family == "given"):
        score = SCORES[match.score](study.gold("test"), study.predicted(study.runs_at(own.key, FULL)[0]))
        if score >= max(match.contextual.score, match.cheap.score):
            yield f"Your own model: {own.name} scores {score:.1f}, so neither of these would improve on it."
    if study.pending:
        yield f"Unfinished: this leaves out {', '.join(each.name for each in study.pending)}, with runs still to do."
    yield from _of_the_data(study, match)
    gaps = match.seed_gaps
    if len(gaps) == 1:
        yield "One seed: the interval covers the choice of test rows, not the luck of training."
    elif min(gaps) <= match.margin <= max(gaps):
        yield f"The seeds disagree: their gaps run from {min(gaps):z.1f} to {max(gaps):z.1f} points."
    for point in (match.contextual, match.cheap):
        yield from _of_a_contender(study, point)
    for point, matters in match.upsets.items():
        yield (
            f"{'A close choice' if matters else 'Chosen on dev'}: {study.contender(point.embedding).name} lost on dev "
            f"but scores {point.score:.1f} on test, and would give {'another' if matters else 'the same'} verdict."
        )
    families = {contender.family for contender in study.manifest.contenders}
    if "finetuned" not in families and match.gap.low <= match.margin:
        yield f"Frozen only: this says nothing about fine-tuning {study.contender(match.contextual.embedding).name}."
    if not any(each.is_cheap for each in study.manifest.contenders):
        yield "No real rival: the only cheap contender is the majority class."


def _of_the_data(study: Study, match: Match) -> Iterator[str]:
    dataset, reach = study.dataset, (match.gap.high - match.gap.low) / 2
    rows = dataset.rows["test"]
    if match.fraction != FULL:
        yield f"Not at full size: {match.fraction} of the training rows is the largest fraction that has run."
    if dataset.capped_from:
        yield f"Capped: the study has {dataset.rows['train']:,} of {dataset.capped_from:,} training rows."
    if rows < _SMALL_TEST_ROWS or (rows < _LARGE_TEST_ROWS and reach > match.margin):
        yield f"Small test set: {rows:,} rows pin the gap down only to about ±{reach:.1f} points."
    if (leaked := _leaked_rows(study, match.fraction)) >= _NOTABLE_SHARE * rows:
        yield f"Leakage: {leaked:,} of the {rows:,} test texts are also in train or dev, which flatters every score."


@remembered
def _leaked_rows(study: Study, fraction: Fraction) -> int:
    ids = study.content_ids()
    seen = {*ids[: study.n_train(fraction)], *ids[study.rows("dev").start : study.rows("test").start]}
    return sum(map(seen.__contains__, ids[study.rows("test").start :]))


def _of_a_contender(study: Study, point: CurvePoint) -> Iterator[str]:
    contender = study.contender(point.embedding)
    if "still_improving" in point.flags:
        yield f"Unconverged: {contender.name} was still improving when its budget ended."
    if "edge_rate" in point.flags:
        yield f"Learning rate: {contender.name}'s best lies at the edge of those tried."
    if contender.coverage is not None and contender.coverage < _LOW_COVERAGE:
        yield f"Poor coverage: {contender.name} has a vector for only {contender.coverage:.0%} of the words."
    if contender.truncated_rows >= _NOTABLE_SHARE * sum(study.dataset.rows.values()):
        yield f"Long texts: {contender.name} reads only the start of {contender.truncated_rows:,} rows."
