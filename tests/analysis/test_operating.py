import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from core.analysis.intervals import score_draws
from core.analysis.operating import ScoredRows, operation
from core.errors import WorthitError
from core.goal import Goal
from core.ranking import is_shown, lower_bound
from core.scoring import NO_ANSWER, SCORES, Predictions
from core.study import Dataset
from core.tasks import task_of
from core.tasks.base import softmax
from core.tasks.goals import aimed, settled_goal

LABELS = ("a", "b", "c")
TASK = task_of(
    Dataset(
        name="",
        title="",
        kind="sentence",
        target="class",
        labels=LABELS,
        label_names={"c": "Other"},
        score="accuracy",
        rows={},
        fingerprint="",
    )
)


def drawn(rows=1500, seed=0, shares=(0.6, 0.3, 0.1), skill=2.0):
    rng = np.random.default_rng(seed)
    values = rng.choice(3, rows, p=shares)
    logits = skill * (rng.normal(size=(rows, 3)) + skill * np.eye(3)[values]) + np.log(shares)
    return values, logits


def operated(goal, values, logits):
    rows = np.arange(len(values))
    gold = aimed(TASK.gold(values, np.arange(len(values) + 1)), LABELS, goal)
    return gold, operation(ScoredRows(TASK, goal, rows, gold, rows % 5), [TASK.decide(logits, gold.offsets)])


@pytest.mark.parametrize("share", [0.5, 0.8, 0.99])
def test_the_table_agrees_with_the_bound(share):
    right, wrong = np.meshgrid(np.arange(700), np.arange(60))
    assert (is_shown(share, right, right + wrong) == (lower_bound(right, right + wrong) >= share)).all()


def test_average_precision_is_scikit_learns_with_ties_and_has_an_interval():
    values, logits = drawn()
    gold, own = operated(Goal(positive="b"), values, logits.round())
    found = score_draws(
        SCORES["average_precision"], gold, [own.scored("average_precision")], False
    ).estimate()
    assert found.value == pytest.approx(
        100 * average_precision_score(values == 1, softmax(logits.round())[:, 1])
    )
    assert found.value - 4 < found.low < found.value < found.high < found.value + 4


def test_the_score_is_the_recall_at_the_lowest_threshold_that_is_shown_to_be_precise():
    values, logits = drawn()
    gold, own = operated(Goal(positive="c", min_precision=80), values, logits)
    chances, wanted = softmax(logits)[:, 2], values == 2
    shown = [
        t for t in chances[wanted] if lower_bound(wanted[chances >= t].sum(), (chances >= t).sum()) >= 0.8
    ]
    assert own.point.met
    assert own.rule.positive_from == min(shown)
    assert ((own.values == 2) == (chances >= min(shown))).all()
    assert SCORES["recall"](gold, own.scored("recall")) == pytest.approx(own.point.recall)


def test_a_threshold_holds_on_new_rows():
    fresh, logits = drawn(30_000, seed=99)
    found, held = TASK.decide(logits, np.arange(len(fresh) + 1)), []
    for seed in range(30):
        rule = operated(Goal(positive="c", min_precision=80), *drawn(seed=seed))[1].rule
        held.append((fresh[rule.relabelled(found, 3).values == 2] == 2).mean() >= 0.8)
    assert np.mean(held) >= 0.9


def test_a_recall_is_met_at_the_best_precision():
    gold, own = operated(Goal(positive="c", min_recall=90), *drawn())
    assert own.point.met
    assert 90 <= own.point.recall_low < own.point.recall < 100
    assert SCORES["precision"](gold, own.scored("precision")) == pytest.approx(own.point.precision)


@pytest.mark.parametrize("targets", [{"min_precision": 99}, {"min_precision": 80, "min_recall": 95}])
def test_a_target_out_of_reach_scores_nothing_and_gives_the_nearest(targets):
    gold, own = operated(Goal(positive="c", **targets), *drawn())
    assert not own.point.met
    assert SCORES["recall"](gold, own.scored("recall")) == 0
    assert 80 <= own.point.precision_low < 99


def test_a_class_that_no_row_has_scores_nothing():
    values, logits = drawn()
    gold, own = operated(Goal(positive="c", min_precision=50), values % 2, logits)
    assert score_draws(SCORES["recall"], gold, [own.scored("recall")], False).estimate().high == 0
    assert not own.point.met


def test_it_abstains_on_what_it_cannot_answer_precisely():
    values, logits = drawn()
    gold, own = operated(Goal(min_precision=95), values, logits)
    given = own.values != NO_ANSWER
    assert 50 < 100 * given.mean() == pytest.approx(SCORES["answered"](gold, own.scored("answered")))
    assert (
        lower_bound((own.values == values).sum(), given.sum()) >= 0.95 > (logits.argmax(1) == values).mean()
    )
    assert SCORES["accuracy"].totals(gold, own.values)[1].sum() == given.sum()


def test_a_class_that_it_mostly_abstains_on_is_named():
    values, logits = drawn()
    assert operated(Goal(min_precision=90), values, logits)[1].point.neglected is None
    logits[(values == 2) & (np.arange(len(values)) % 4 > 0)] = 0
    own = operated(Goal(min_precision=90), values, logits)[1]
    assert own.point.neglected.label == "Other"
    assert own.point.neglected.recall == pytest.approx(100 * (own.values[values == 2] == 2).mean())
    assert operated(Goal(min_precision=90, out_of_scope="c"), values, logits)[1].point.neglected is None


@pytest.mark.parametrize("min_precision", [None, 90])
@pytest.mark.parametrize("way", ["class", "threshold"])
def test_out_of_scope_rows_are_refused_in_the_way_that_does_better(way, min_precision):
    values, logits = drawn(skill=3)
    if way == "threshold":  # their class is noise, and the model is unsure between the others
        logits[:, 2] = np.random.default_rng(1).normal(4, 4, len(values))
        logits[values == 2, :2] = 0
    own = operated(Goal(out_of_scope="c", min_precision=min_precision), values, logits)[1]
    assert own.point.refuses_by == way
    assert own.point.refused > (80 if min_precision is None else 10)
    assert own.point.answered > 80


def test_answers_without_a_confidence_are_all_or_nothing():
    values = drawn()[0]
    for wrong, answered in ((10, 100), (300, 0)):
        given, goal = (
            np.where(np.arange(len(values)) < wrong, (values + 1) % 3, values),
            Goal(min_precision=95),
        )
        rows, gold = (
            np.arange(len(values)),
            aimed(TASK.gold(values, np.arange(len(values) + 1)), LABELS, goal),
        )
        own = operation(ScoredRows(TASK, goal, rows, gold, rows % 5), [Predictions(given)])
        assert SCORES["answered"](gold, own.scored("answered")) == answered


def test_what_is_asked_replaces_what_is_kept():
    kept = Goal(positive="b", min_precision=80)
    assert settled_goal(TASK, kept, Goal()) == kept
    assert settled_goal(TASK, kept, Goal(positive="Other", min_recall=70)) == Goal(
        positive="c", min_recall=70
    )
    assert settled_goal(TASK, kept, Goal(min_precision=0)) == Goal(positive="b")
    assert settled_goal(TASK, kept, Goal(min_precision=90).alone) == Goal(min_precision=90)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (Goal(positive="d"), "--positive d is not a class of this data. Give one of: a, b, Other."),
        (Goal(min_recall=80), "needs the class to catch"),
        (Goal(min_precision=0.8), "--min-precision 0.8 is out of range"),
        (Goal(min_precision=100), "out of range"),
        (Goal(min_precision=float("nan")), "out of range"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(asked, message):
    with pytest.raises(WorthitError, match=message):
        settled_goal(TASK, Goal(), asked)
