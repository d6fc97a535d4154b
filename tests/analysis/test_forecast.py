from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import curve_fit

from core.analysis.forecast import Ahead, Forecast, forecast, power_law
from core.analysis.intervals import Draws
from core.analysis.labels_or_compute import Need, Prices, break_even, rows_needed
from core.errors import WorthitError

SIZES = [20, 80, 320, 1280, 5120]


def law(rows, floor=6, scale=150, exponent=0.4):
    return 100 - floor - scale * np.asarray(rows, float) ** -exponent


def drawn(scores, spread=0.5):
    noise = np.random.default_rng(0).normal(0, spread, 2000)
    return [Draws(float(score), score + noise) for score in scores]


def test_a_true_power_law_is_forecast_to_four_times_its_rows_and_no_further():
    found = forecast("x", SIZES, drawn(law(SIZES)))
    assert abs(found.backtest_error) < 0.1
    assert (found.ahead[0].n_train, found.ahead[-1].n_train) == (5120, 4 * 5120)
    for step in found.ahead:
        assert step.score == pytest.approx(law(step.n_train), abs=0.1)
        assert step.low < law(step.n_train) < step.high


def test_the_fit_equals_scipys():
    rows = np.array(SIZES, float)
    scores = law(rows) + np.random.default_rng(1).normal(0, 0.7, 5)
    best, _ = curve_fit(law, rows, scores, (5, 100, 0.5), sigma=rows**-0.5, bounds=(0, np.inf))
    assert power_law(rows, scores[None], np.array([20480.0]))[0, 0] == pytest.approx(
        law(20480, *best), abs=0.1
    )


def test_the_backtest_never_sees_the_largest_size_and_widens_the_band():
    exact, off = (forecast("x", SIZES, drawn(law(SIZES) + np.array([0, 0, 0, 0, jump]))) for jump in (0, 2))
    assert off.backtest_error == pytest.approx(exact.backtest_error - 2)
    assert off.ahead[-1].high - off.ahead[-1].low > 4 > exact.ahead[-1].high - exact.ahead[-1].low


def test_a_forecast_starts_from_the_measured_score():
    scores = law(SIZES) - np.array([0, 0, 0, 0, 1])
    assert forecast("x", SIZES, drawn(scores)).ahead[0].score == pytest.approx(scores[-1])


def test_a_steep_curve_is_never_forecast_past_100():
    assert forecast("x", SIZES, drawn([40, 80, 95, 99, 99.9])).ahead[-1].high <= 100


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ([60, 70, 75], "4 training sizes"),
        ([50, 50, 51, 52, 80], "backtest"),
        ([50, 50, 50, 50, 50], "not rising"),
        ([50, 70, 80, 85, 83], "not rising"),
    ],
)
def test_a_curve_that_does_not_fit_gets_no_forecast(scores, reason):
    found = forecast("x", SIZES[: len(scores)], drawn(scores))
    assert found.ahead == ()
    assert reason in found.refusal


CURVE = [SimpleNamespace(n_train=n, score=s) for n, s in [(10, 60), (100, 72), (400, 70), (1600, 80)]]
AHEAD = Forecast("x", 0, None, (Ahead(1600, 80, 78, 82), Ahead(6400, 84, 81, 88)))


@pytest.mark.parametrize(
    ("target", "need"),
    [
        (55, Need("x", 10, "at_most")),
        (75, Need("x", 800, "about")),
        (71, Need("x", 460, "about")),  # not the lucky point at 100 rows
        (82, Need("x", 3200, "about", 1600, forecast=True)),
        (85, Need("x", 6400, "more_than", 3200, forecast=True)),
        (99, Need("x", 6400, "more_than", forecast=True)),
    ],
)
def test_rows_to_reach_a_target(target, need):
    assert rows_needed(CURVE, AHEAD, target) == need


def test_without_a_forecast_only_the_measured_rows_bound_the_need():
    assert rows_needed(CURVE, Forecast("x", refusal="no"), 82) == Need("x", 1600, "more_than")


def test_break_even_counts_only_labels_that_are_still_to_buy():
    slow, quick = SimpleNamespace(median_ms=1000 / 10), SimpleNamespace(median_ms=1000 / 1000)
    prices = Prices(label=0.5, machine_hour=2, monthly_rows=3_600_000)  # 100 hours against 1

    def weigh(bert, cheap, prices=prices):
        return break_even((bert, slow), (cheap, quick), 1000, prices)

    found = weigh(Need("a", 300, "about"), Need("b", 2980, "about"))
    assert (found.extra_monthly, found.extra_labels, found.label_cost, found.months) == (198, 1980, 990, 5)
    assert weigh(Need("a", 2000, "about"), Need("b", 2980, "about")).extra_labels == 980
    assert weigh(Need("a", 300, "about"), Need("b", 4000, "more_than")).at_least
    assert weigh(Need("a", 4000, "more_than"), Need("b", 4000, "more_than")) is None
    assert weigh(Need("a", 300, "about"), Need("b", 2980, "about"), Prices(1, 0, 1)).months is None


@pytest.mark.parametrize("price", [-1, float("nan"), float("inf")])
def test_a_price_must_be_a_sum_of_money(price):
    with pytest.raises(WorthitError, match="out of range for the label price"):
        Prices(label=price)
