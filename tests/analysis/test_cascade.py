import numpy as np
import pytest

from core.analysis.cascade import Answers, trade_off
from core.scoring import SCORES, Gold, Predictions

ROWS = 400


def answers(cheap_misses, bert_misses=()):
    """The cheap model's confidence rises with the row number."""
    gold = Gold(np.zeros(ROWS, int), np.arange(ROWS + 1), 2)
    cheap, bert = (np.isin(np.arange(ROWS), misses).astype(int) for misses in (cheap_misses, bert_misses))
    return Answers(gold, Predictions(cheap, np.linspace(0.5, 1, ROWS)), bert)


def test_the_curve_runs_from_the_cheap_model_to_bert():
    steps, chosen = trade_off(answers(range(100)), answers(range(40), [399]), SCORES["accuracy"])
    assert [(step.share, step.score) for step in (steps[0], steps[-1])] == [(0, 90), (1, 99.75)]
    assert (chosen.share, chosen.score) == (pytest.approx(90 / ROWS), 100)


def test_test_labels_never_move_the_threshold():
    dev = answers(range(100))
    chosen = [
        trade_off(dev, answers(misses), SCORES["accuracy"])[1] for misses in (range(9), range(300, 400))
    ]
    assert chosen[0].threshold == chosen[1].threshold
    assert chosen[0].score != chosen[1].score


def test_nothing_is_sent_when_bert_is_no_better_on_dev():
    assert trade_off(answers([3], [5, 6]), answers(range(50)), SCORES["accuracy"])[1].share == 0


def test_a_sentence_goes_whole_by_its_least_certain_token():
    gold = Gold(np.zeros(4, int), np.array([0, 2, 4]), 1)
    tagged = Answers(gold, Predictions(np.zeros(4, int), np.array([0.99, 0.4, 0.8, 0.8])), np.ones(4, int))
    assert tagged.mixed(0.5).tolist() == [1, 1, 0, 0]
