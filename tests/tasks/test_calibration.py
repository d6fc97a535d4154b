import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binomtest

from core.ranking import lower_bound, threshold_for
from core.scoring import rows_right
from core.study import Dataset
from core.tasks import task_of
from core.tasks.calibration import CrossCalibration, row_confidence

ROWS = 12_000


def task_with(target, classes):
    labels = tuple("abcdef"[:classes])
    facts = {
        "name": "x",
        "title": "x",
        "kind": "sentence",
        "rows": {},
        "fingerprint": "",
        "allows_none": True,
    }
    return task_of(Dataset(target=target, labels=labels, score="macro_f1", **facts))


def calibrated_on_half(task, values, logits):
    """The other half's gold, raw answers and calibrated answers."""
    gold = task.gold(values.ravel(), task.items_per_vector * np.arange(ROWS + 1))
    seen, new = np.split(np.arange(ROWS), 2)
    answers = [task.decide(logits[rows], None) for rows in (seen, new)]
    fitted = CrossCalibration(task, seen, gold.take(seen), answers[0])
    return gold.take(new), answers[1], fitted.apply(new, gold.take(new), answers[1])


@pytest.mark.parametrize("shares", [(0.9, 0.1), (0.8, 0.15, 0.05)])
def test_confidence_holds_for_each_class_of_a_model_with_class_weights(shares):
    rng, task = np.random.default_rng(0), task_with("class", len(shares))
    labels = rng.choice(len(shares), ROWS, p=shares)
    logits = rng.normal(size=(ROWS, len(shares))) + np.eye(len(shares))[labels]  # as if classes were even
    gold, raw, found = calibrated_on_half(task, labels, logits)
    right, rarest = found.values == gold.values, found.values == len(shares) - 1
    assert raw.confidence[rarest].mean() - right[rarest].mean() > 0.3
    assert (found.values == raw.values).all()
    for given in (found.values == each for each in range(len(shares))):
        assert found.confidence[given].mean() == pytest.approx(right[given].mean(), abs=0.035)
    assert found.probabilities.sum(1) == pytest.approx(1, abs=1e-5)
    assert found.probabilities[np.arange(len(gold)), found.values] == pytest.approx(found.confidence)
    if len(shares) == 2:
        truth = softmax(logits[ROWS // 2 :] + np.log(shares), 1)
        assert np.abs(found.probabilities - truth).max() < 0.08


def test_with_several_labels_it_is_the_chance_that_all_are_right():
    rng, task = np.random.default_rng(0), task_with("labels", 4)
    logits = 2 * rng.normal(size=(ROWS, 4)) - 2
    labels = rng.random(logits.shape) < expit(logits)
    gold, _, found = calibrated_on_half(task, labels, logits + np.array([0, 0, 0, 2]))
    right, sure = rows_right(gold, found.values), row_confidence(found, gold.offsets)
    for given in found.values.reshape(-1, 4).T > 0:
        assert sure[given].mean() == pytest.approx(right[given].mean(), abs=0.05)


def test_a_row_s_own_label_never_moves_its_confidence():
    rng, task, rows = np.random.default_rng(0), task_with("class", 3), np.arange(60)
    labels, answers = rng.integers(3, size=60), task.decide(rng.normal(size=(60, 3)), None)
    found = []
    for first in range(3):
        gold = task.gold(np.append(first, labels[1:]), np.arange(61))
        found.append(CrossCalibration(task, rows, gold, answers).apply(rows, gold, answers).confidence)
    assert np.ptp(found, axis=0)[0] == 0 and np.ptp(found, axis=0)[1] > 0


def test_the_bound_is_clopper_and_pearson_s():
    for right, answered in [(0, 5), (7, 10), (59, 59)]:
        wanted = binomtest(right, answered, alternative="greater").proportion_ci().low
        assert lower_bound(np.array(right), np.array(answered)) == pytest.approx(wanted)


def test_a_threshold_needs_enough_rows_to_show_its_precision():
    confidence = np.linspace(1, 0, 200)
    short, enough = (threshold_for(0.95, confidence, np.arange(200) < right) for right in (58, 59))
    assert not short.reached and short.precision == pytest.approx(0.05 ** (1 / 58))
    assert enough.reached and enough.confidence == confidence[58] and enough.share == 59 / 200
    assert not threshold_for(0.95, np.full(200, 0.99), np.arange(200) < 150).reached
