import numpy as np
import pytest

from core.analysis.curves import sample_complexity_ratio
from core.analysis.intervals import Estimate, score_draws
from core.analysis.verdict import outcome_of
from core.scoring import SCORES, Gold


def gold_of(values, classes=2):
    return Gold(np.asarray(values), np.arange(len(values) + 1), classes)


def gap(gold, first, second, score="accuracy"):
    ahead = score_draws(SCORES[score], gold, first, as_reference=True)
    return (ahead - score_draws(SCORES[score], gold, second, as_reference=False)).estimate()


@pytest.mark.parametrize("score", ["accuracy", "macro_f1", "f1", "mcc"])
def test_forty_rows_without_a_disagreement_are_inconclusive(score):
    gold = gold_of([0, 1] * 20)
    found = gap(gold, [gold.values], [gold.values], score)
    assert found.value == 0
    assert found.low < -2
    assert outcome_of(found, margin=2) == "inconclusive"


def test_shared_mistakes_do_not_widen_the_gap():
    gold = gold_of([0, 1] * 400)
    answers = np.where(np.arange(800) < 300, 1 - gold.values, gold.values)
    assert gap(gold, [answers], [answers]).high < 0.6
    assert score_draws(SCORES["accuracy"], gold, [answers], True).estimate().high > 62.5 + 3


def test_bucketed_resampling_matches_the_normal_interval():
    rng = np.random.default_rng(0)
    gold = gold_of(rng.integers(2, size=50_000))
    first, second = (np.where(rng.random(50_000) < rate, gold.values, 1 - gold.values) for rate in (0.9, 0.8))
    difference = 100.0 * (first == gold.values) - 100.0 * (second == gold.values)
    found = gap(gold, [first], [second])
    assert found.value == pytest.approx(difference.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * difference.std() / 50_000**0.5, rel=0.1)


@pytest.mark.parametrize("rows", [100, 500, 2000])
@pytest.mark.parametrize(("only_bert", "only_cheap"), [(0.005, 0.025), (0.1, 0.25)])
def test_the_interval_covers_a_known_gap(rows, only_bert, only_cheap):
    """Each row is missed by one model, by both or by neither. `pytest -s` shows the coverage."""
    rng, truth, trials, covered = np.random.default_rng(0), 100 * (only_cheap - only_bert), 1000, 0
    for _ in range(trials):
        gold = gold_of(rng.integers(2, size=rows))
        case = rng.choice(4, size=rows, p=[only_bert, only_cheap, 0.05, 0.95 - only_bert - only_cheap])
        first, second = (gold.values ^ np.isin(case, (own, 2)) for own in (0, 1))
        found = gap(gold, [first], [second])
        covered += found.low <= truth <= found.high
    print(f"{rows} rows, gap {truth:.0f}: {covered / trials:.1%}")
    assert 0.93 <= covered / trials <= (0.98 if rows == 2000 else 1)


@pytest.mark.parametrize("score", ["pearson", "spearman"])
def test_forty_equal_numbers_are_inconclusive_too(score):
    gold = Gold(np.arange(40.0), np.arange(41), 0)
    assert outcome_of(gap(gold, [gold.values], [gold.values], score), margin=2) == "inconclusive"


def test_seeds_are_averaged():
    gold = gold_of([0, 1] * 10)
    assert gap(gold, [gold.values, 1 - gold.values], [gold.values]).value == -50


@pytest.mark.parametrize(
    ("low", "high", "outcome"),
    [(2.1, 5, "worth_it"), (-1, 1.9, "not_worth_it"), (2, 5, "inconclusive"), (-1, 2, "inconclusive")],
)
def test_the_whole_interval_decides(low, high, outcome):
    assert outcome_of(Estimate((low + high) / 2, low, high), margin=2) == outcome


@pytest.mark.parametrize(("other", "ratio"), [(95, None), (90, None), (85, 1), (75, 16), (10, 256)])
def test_sample_complexity_ratio(other, ratio):
    assert sample_complexity_ratio({1: 90, 1 / 4: 70, 1 / 16: 80, 1 / 64: 60, 1 / 256: 50}, other) == ratio


def test_no_ratio_when_bert_wins_only_on_less_data():
    assert sample_complexity_ratio({1: 70, 1 / 4: 90}, 80) is None
