from dataclasses import replace

import numpy as np
import pytest

from core.analysis.cascade import cascade_of, handing_on, mean_cost
from core.analysis.decision import Decision, Terms
from core.analysis.doubt import outlook
from core.analysis.operating import ScoredRows
from core.analysis.recommendation import recommend
from core.goal import Goal
from core.scoring import Gold, Predictions
from core.store.costs import Footprint
from core.store.library import open_study
from core.study import Limits

ROWS = 400


def switched(cheap_misses, second_misses=()):
    """The cheap model's confidence rises with the row number."""
    rows, task = np.arange(ROWS), open_study("sample").task
    cheap, second = (np.isin(rows, misses).astype(int) for misses in (cheap_misses, second_misses))
    tested = ScoredRows(task, Goal(), rows, Gold(0 * rows, np.arange(ROWS + 1), 2), rows % 5)
    return handing_on(tested, Predictions(cheap, np.linspace(0.5, 1, ROWS)), Predictions(second))


@pytest.fixture
def decision():
    return Decision(open_study("cr"), Terms())


def test_it_hands_on_as_little_as_keeps_most_of_the_gain():
    assert np.flatnonzero(switched(range(100)).switched).tolist() == [*range(100)]
    assert not switched([3], [5, 6]).switched.any()


def test_a_folds_own_rows_never_move_its_threshold():
    found = switched([*range(40), *range(200, 400, 5)])  # the late misses are all of the first fold
    assert found.switched[::5].sum() == 8 and found.switched[1::5].sum() > 70


def test_its_time_is_a_mean_and_its_p95_that_of_a_row_that_is_handed_on():
    alone, both = (Footprint(median_ms=ms, p95_ms=2 * ms, disk_bytes=ms) for ms in (1, 11))
    assert mean_cost(alone, both, 0.2) == Footprint(median_ms=3, p95_ms=22, disk_bytes=11)
    assert mean_cost(alone, both, 0.01).p95_ms == 2


@pytest.mark.parametrize("name", ["banking77", "cr", "sample-entities"])
def test_it_quotes_the_ladders_scores_for_its_parts_and_for_itself(name):
    ladder = Decision(open_study(name), Terms()).ladder
    found, own = cascade_of(ladder), ladder.rungs["cascade"]
    first, second = (ladder.rungs[key] for key in own.parts)
    quoted = [step.score for step in (found.steps[0], found.chosen, found.steps[-1])]
    assert quoted == pytest.approx([rung.levelled_score for rung in (first, own, second)])
    assert own.rows_tested == min(first.rows_tested, second.rows_tested)
    assert own.disk_bytes == first.disk_bytes + second.disk_bytes
    assert own.median_ms == pytest.approx(first.median_ms + own.handed_on * second.median_ms)


@pytest.mark.parametrize(("time", "is_chosen"), [(0.5, True), (0.9, False)])
def test_it_is_recommended_only_where_it_is_clearly_quicker(decision, time, is_chosen):
    ladder = decision.ladder
    own, second = ladder.rungs["cascade"], ladder.rungs[ladder.parts("cascade")[1]]
    ladder.rungs["cascade"] = replace(own, median_ms=time * second.median_ms)
    ladder.comparison.scores["cascade"] = second.levelled_score
    advice = recommend(ladder, decision.margin, decision.recommendation.budget, ())
    assert advice.embedding == ("cascade" if is_chosen else second.embedding)
    assert ("on average" in advice.trade) == is_chosen


def test_the_planner_sees_its_second_model_and_never_the_cascade(decision):
    found = outlook(open_study("cr"))
    assert found.chosen == decision.ladder.parts("cascade")[1]
    assert "cascade" not in (*found.teachers, *found.in_doubt)


def test_numbers_have_no_cascade():
    assert "cascade" not in Decision(open_study("stsb"), Terms()).ladder.rungs


@pytest.mark.parametrize("name", ["cr", "trec", "conll2003"])
def test_a_budget_that_it_meets_never_gets_a_far_worse_model(name):
    free = Decision(open_study(name), Terms())
    most_ms = 1.3 * free.ladder.rungs["cascade"].median_ms
    limited = Decision(open_study(name), Terms(budget=Limits(max_ms=most_ms)))
    assert free.recommendation.embedding == limited.recommendation.embedding == "cascade"
    second = limited.ladder.rungs[limited.chosen[1]]
    assert limited.ladder.rungs["cascade"].median_ms <= most_ms < second.median_ms


def test_it_hands_on_less_to_fit_a_budget(decision):
    full = decision.ladder.rungs["cascade"]
    limited = Decision(open_study("cr"), Terms(budget=Limits(max_ms=0.7 * full.median_ms)))
    own = limited.ladder.rungs["cascade"]
    assert own.median_ms <= 0.8 * 0.7 * full.median_ms and 0 < own.handed_on < full.handed_on
    assert limited.recommendation.embedding == "cascade"
    assert own.score > limited.ladder.rungs["taught-minilm-0"].score + 2
    assert cascade_of(limited.ladder).chosen.threshold == own.hands_on_below


def test_where_the_usual_second_model_leaves_no_margin_the_best_is_tried():
    decision = Decision(open_study("mr"), Terms())
    rungs = decision.ladder.rungs
    own, single = rungs["cascade"], rungs["bert-11"]
    assert decision.chosen == own.parts == ("tfidf", "bert")
    assert own.levelled_score > single.levelled_score and 2 * own.median_ms < single.median_ms
    assert [each.parts for each in rungs.values() if each.parts] == [own.parts]
    assert decision.ladder.costs["cascade"].median_ms == own.median_ms
