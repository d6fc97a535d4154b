"""The margin rule, and the order in which examples are shown."""

import numpy as np
import pytest

from core.analysis import browse
from core.scoring import cheapest_within
from core.store.library import open_study
from core.study import FULL


def test_a_model_that_loses_exactly_the_margin_is_within_it():
    for right in range(900, 980):
        scores = {"cheap": 100 * (right / 1000), "dear": 100 * ((right + 20) / 1000)}
        assert (cheapest_within(2, scores), cheapest_within(1.99, scores)) == ("cheap", "dear")


@pytest.mark.parametrize("order", ["disagreement", "errors"])
def test_no_sentence_is_shown_again_before_the_others_of_its_tier(order):
    view = browse.View(open_study("sample-entities"), FULL, 0, "unseen", "token")
    shown = browse.select(view, browse.Filter(), order)
    tiers = browse.ORDERS[order].tier(view)[shown].astype(int)
    assert sorted(shown) == view.everything.tolist() and (np.diff(tiers) >= 0).all()
    sentences = view.units.example[shown[tiers == tiers[0]]].tolist()
    distinct = len(set(sentences))
    assert len(set(sentences[:distinct])) == distinct < len(sentences)
    assert not len(browse.select(view, browse.Filter(text="no such text"), order))
