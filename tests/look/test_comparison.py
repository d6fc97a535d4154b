"""Intervals and choices among many models, on simulated answers whose truth is known."""

import numpy as np
import pytest

from core.analysis.comparison import Comparison, Entry, seed_deviation
from core.analysis.recommendation import choose
from core.scoring import SCORES, Gold


def simulated(accuracies, rows, seed=0, copies=1):
    """Hard rows are hard for every model."""
    rng = np.random.default_rng(seed)
    labels, ease = rng.integers(2, size=rows), rng.random(rows)
    gold = Gold(labels.repeat(copies), np.arange(rows * copies + 1), 2, groups=np.arange(rows).repeat(copies))
    draws = {key: np.where(rng.random(rows) < 0.6, ease, rng.random(rows)) for key in accuracies}
    return gold, {
        key: Entry([(labels ^ (draws[key] > share)).repeat(copies)]) for key, share in accuracies.items()
    }


def compared(*arguments, **more):
    return Comparison(SCORES["accuracy"], *simulated(*arguments, **more))


@pytest.mark.slow
def test_the_luckiest_of_nine_equal_models_is_not_taken_for_better():
    many, plain_misses, misses = [f"model {n}" for n in range(9)], 0, 0
    for seed in range(150):
        comparison = compared(dict.fromkeys([*many, "cheap"], 0.8), 300, seed)
        misses += comparison.lead(many, ["cheap"]).low > 0
        plain_misses += comparison.lead([comparison.best(many)], ["cheap"]).low > 0
    assert misses <= 0.07 * 150 < plain_misses


def test_a_model_of_a_rare_class_is_told_from_the_usual_answer():
    labels = (np.arange(1500) < 150).astype(int)
    answers = ((np.arange(1500) < 24) | (np.arange(1500) >= 1434)).astype(
        int
    )  # 27% of its positives are right
    entries = {"model": Entry([answers]), "usual": Entry([0 * labels])}
    lead = Comparison(SCORES["mcc"], Gold(labels, np.arange(1501), 2), entries).lead(["model"], ["usual"])
    assert 5 < lead.low < lead.value < 15


def test_a_gap_stays_on_the_scale():
    gold = Gold(np.zeros(20, int), np.arange(21), 2)
    entries = {key: Entry([gold.values], seed_deviation=90) for key in "ab"}
    gap = Comparison(SCORES["accuracy"], gold, entries).lead(["a"], ["b"])
    assert (gap.low, gap.high) == (-100, 100)


def test_copies_of_a_row_count_once():
    once, fourfold = (
        compared({"a": 0.9, "b": 0.8}, 400, copies=copies).lead(["a"], ["b"]) for copies in (1, 4)
    )
    assert fourfold.high - fourfold.low == pytest.approx(once.high - once.low, rel=0.05)


def test_a_model_tested_on_an_easy_fold_is_not_flattered():
    gold, entries = simulated({"rung": 0.8}, 1000)
    answers = entries["rung"].seeds[0]
    easy = np.sort(np.argsort(answers != gold.values, kind="stable")[610:810])
    comparison = Comparison(SCORES["accuracy"], gold, entries | {"head": Entry([answers[easy]], easy)})
    assert SCORES["accuracy"](gold.take(easy), answers[easy]) > comparison.scores["rung"] + 5
    assert comparison.scores["head"] == pytest.approx(comparison.scores["rung"])


def test_the_luck_of_training_widens_an_interval_and_fades_with_rows_and_seeds():
    gold, entries = simulated({"a": 0.9, "b": 0.8}, 20_000)
    lucky = {
        key: Entry(entry.seeds, seed_deviation=seed_deviation(700, [80.0])) for key, entry in entries.items()
    }
    gap = Comparison(SCORES["accuracy"], gold, lucky).lead(["a"], ["b"])
    assert gap.high - gap.value == pytest.approx(1.96 * 2**0.5, rel=0.1)
    three_seeds = seed_deviation(700, [80, 80, 80])
    assert seed_deviation(100_000, [80.0]) < three_seeds < seed_deviation(700, [76, 80, 84])


@pytest.mark.parametrize(
    ("accuracies", "rows", "key", "firm"),
    [
        ((0.7, 0.895, 0.9), 40_000, "middle", True),
        ((0.7, 0.8, 0.9), 2000, "dear", True),
        ((0.9, 0.8, 0.8), 2000, "cheap", True),
        ((0.9, 0.88, 0.88), 300, "cheap", False),
        ((0.7, 0.87, 0.9), 1000, "dear", False),
    ],
)
def test_the_cheapest_within_the_margin_is_chosen_and_firm_only_when_shown(accuracies, rows, key, firm):
    keys = ["cheap", "middle", "dear"]
    choice = choose(compared(dict(zip(keys, accuracies, strict=True)), rows), keys, margin=2)
    assert (choice.key, choice.loss.high <= 2 and not choice.rivals) == (key, firm)
