"""What should make a reader trust a verdict less."""

from collections.abc import Iterator

from ..corpus import Kind
from ..scoring import SCORES
from ..study import FULL
from .intervals import Estimate
from .ladder import Ladder

_LOW_COVERAGE = 0.9
_SMALL_TEST_ROWS = 200
_LARGE_TEST_ROWS = 1000
_NOTABLE_SHARE = 0.01  # of rows that leak, or that are cut short
# How far a linear model stays under the paper's heads. docs/performance.md has the measurements.
_LEFT_TO_GAIN: dict[Kind, str] = {
    "sentence": "On ten benchmarks the paper's CNN added up to 2 points, and fine-tuning may add more",
    "pair": "On six sets of pairs the paper's head added 1 to 16 points, and fine-tuning may add more",
    "tagging": "On CoNLL-2003 the paper's BiLSTM-CRF, with three times the words, added 5 points",
}


def seed_gaps(ladder: Ladder, pair: tuple[str, str]) -> tuple[float, ...]:
    """Around the pair's gap. A model that draws nothing at random has one run, which meets every seed."""

    def moves(key: str) -> list[float]:
        gold, mean = ladder.views[key].gold("test"), ladder.rungs[key].score
        return [SCORES[ladder.score](gold, each) - mean for each in ladder.answers(key)]

    (ahead, behind), gap = map(moves, pair), ladder.gap(*pair).value
    fewer, more = sorted((len(ahead), len(behind)))
    seeds = range(more if fewer == 1 else fewer)
    return tuple(gap + ahead[n % len(ahead)] - behind[n % len(behind)] for n in seeds)


def caveats(ladder: Ladder, pair: tuple[str, str], gap: Estimate, margin: float) -> Iterator[str]:
    scores = ladder.comparison.scores
    for key in ladder.keys("given"):
        if scores[key] >= max(scores[each] for each in pair):
            name = ladder.rungs[key].name
            yield f"Your own model: {name} scores {scores[key]:.1f}, so neither of these would improve on it."
    if ladder.pending:
        yield f"Unfinished: this leaves out {', '.join(each.name for each in ladder.pending)}, with runs still to do."
    yield from _of_the_data(ladder, pair, gap, margin)
    gaps = seed_gaps(ladder, pair)
    runs = [run for key in pair for run in ladder.runs(key)]
    if len(gaps) == 1 and any(run.rate is not None and len(run.folds) < 2 for run in runs):
        yield "One seed: the interval allows for the usual variance between seeds, which more would measure."
    elif len(gaps) > 1 and min(gaps) <= margin <= max(gaps):
        yield f"The seeds disagree: their gaps run from {min(gaps):z.1f} to {max(gaps):z.1f} points."
    for key in pair:
        yield from _of_a_contender(ladder, key)
    if gap.low <= margin and ladder.is_all_linear:
        yield f"Linear models only: they are a lower bound. {_LEFT_TO_GAIN[ladder.view.dataset.kind]}."
    elif gap.low <= margin and not ladder.converged:
        yield "Frozen only: no fine-tuned model has converged, so this says nothing about fine-tuning."
    if not ladder.keys("cheap"):
        yield f"No real rival: the only cheap contender is {ladder.view.task.floor_name}."


def _of_the_data(ladder: Ladder, pair: tuple[str, str], gap: Estimate, margin: float) -> Iterator[str]:
    study, dataset, look = ladder.on_test, ladder.view.dataset, ladder.view.whole.manifest.look
    rows, reach = min(ladder.rungs[key].rows_tested for key in pair), (gap.high - gap.low) / 2
    if ladder.fraction != FULL:
        yield f"Not at full size: {ladder.fraction} of the training rows is the largest fraction that has run."
    if dataset.capped_from:
        yield f"Capped: the study has {dataset.rows['train']:,} of {dataset.capped_from:,} training rows."
    if look and look.sample:
        yield f"A sample: the first look learned from {look.sample:,} of the {sum(dataset.rows.values()):,} rows."
    if rows < _SMALL_TEST_ROWS or (rows < _LARGE_TEST_ROWS and reach > margin):
        yield f"Small test set: {rows:,} rows pin the gap down only to about ±{reach:.1f} points."
    ids, test = study.content_ids(), study.span("test")
    seen = {*ids[: study.whole.n_train(ladder.fraction)], *ids[study.span("dev").start : test.start]}
    if (leaked := sum(map(seen.__contains__, ids[test.start :]))) >= _NOTABLE_SHARE * len(test):
        yield f"Leakage: {leaked:,} of the {len(test):,} test texts are also in train or dev, which flatters scores."


def _of_a_contender(ladder: Ladder, key: str) -> Iterator[str]:
    contender, flags = ladder.contenders[key], {flag for run in ladder.runs(key) for flag in run.flags}
    if "still_improving" in flags:
        yield f"Unconverged: {contender.name} was still improving when its budget ended."
    if "edge_rate" in flags:
        yield f"Learning rate: {contender.name}'s best lies at the edge of those tried."
    if contender.coverage is not None and contender.coverage < _LOW_COVERAGE:
        yield f"Poor coverage: {contender.name} has a vector for only {contender.coverage:.0%} of the words."
    if contender.truncated_rows >= _NOTABLE_SHARE * sum(ladder.view.dataset.rows.values()):
        cut = f"{contender.truncated_rows:,} rows"
        yield f"Long texts: {cut} are too long for {contender.name}, which reads only their start."
