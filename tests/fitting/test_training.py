"""Trials and sweeps on tiny problems."""

import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch

from core.errors import WorthitError
from core.models.embeddings.features import WordFeatures
from core.models.fitting import trial as trial_module
from core.models.fitting.heads import build_head
from core.models.fitting.inference import infer, load_weights, stored_weights
from core.models.fitting.presets import PRESETS
from core.models.fitting.sweep import sweep
from core.models.fitting.trial import Trial
from core.models.nn.memory import memory_explained
from core.scoring import SCORES, Predictions
from core.study import Plateau
from tests.fitting.toy import CPU, DEV, TRAIN, problem_of

GRID = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)


def on_dev(head, problem):
    return infer(head, problem.features, problem.dev_rows, problem.dev.offsets)[0]


def finish(trial):
    while not trial.finished:
        trial.advance()
    return trial


def same_weights(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[name], other[name]) for name in one)


def spy_on_training_rows(problem):
    batches, make = [], problem.features.batch

    def batch(rows, device):
        if rows[0] < TRAIN:
            batches.append(rows.tolist())
        return make(rows, device)

    problem.features.batch = batch
    return batches


@pytest.fixture
def script(monkeypatch):
    """Replaces dev checks with `result(rate, check number) -> (right answers, loss)`."""

    def install(result):
        made, advance = [], Trial.advance

        def noting_advance(trial, *tell):
            made.append((trial.rate, len(trial.checks)))
            advance(trial)

        def scripted_infer(head, features, rows, offsets, gold):
            right, loss = result(*made[-1])
            return Predictions(np.where(np.arange(DEV) < right, gold.values, 1 - gold.values)), loss

        monkeypatch.setattr(Trial, "advance", noting_advance)
        monkeypatch.setattr(trial_module, "infer", scripted_infer)

    return install


def peaked_at(best):
    return lambda rate, check: (30 - 5 * abs(GRID.index(rate) - GRID.index(best)), 1.0)


def checks_per_rate(problem, winner):
    return {trial.rate: trial.steps // problem.steps_per_check for trial in winner.trials}


@pytest.mark.parametrize(
    "kind",
    [
        {"head": "cnn"},
        {"head": "cnn", "target": "number", "average_weights": True},
        {"head": "bilstm", "pair": True},
        {"head": "bilstm-crf", "average_weights": True},
        {"head": "bilstm-crf", "optimiser": "sgd", "rates": (1.0,), "first_rates": (1.0,)},
    ],
    ids=lambda kind: "-".join(map(str, kind.values())),
)
def test_each_head_learns_and_its_stored_weights_give_the_same_answers(kind):
    problem = problem_of(**kind)
    winner = sweep(problem)
    predictions = on_dev(winner.head, problem)
    score = SCORES[problem.task.dataset.score](problem.dev, predictions.values)
    assert score > 90
    assert score == pytest.approx(winner.trials[0].dev_score, abs=0.1)
    assert np.abs(predictions.values - problem.dev.values).mean() < 200  # regression answers in label units

    fresh = build_head(problem.recipe.architecture, problem.task, problem.features, np.zeros(2))
    load_weights(fresh, stored_weights(winner.head))
    np.testing.assert_equal(vars(on_dev(fresh, problem)), vars(predictions))


@pytest.mark.parametrize("head", ["cnn", "bilstm-crf"])
def test_inference_in_sorted_batches_keeps_the_order_of_the_rows(head, monkeypatch):
    monkeypatch.setattr("core.models.fitting.inference._TOKENS_PER_BATCH", 25)
    problem = problem_of(head)
    model = build_head(
        problem.recipe.architecture, problem.task, problem.features, problem.train.values
    ).eval()
    with torch.no_grad():
        batch = problem.features.batch(np.array(problem.dev_rows), CPU)
        expected = model.decide(model(batch), batch, with_confidence=True)
        expected_loss = model.loss(model(batch), batch, torch.from_numpy(problem.dev.values))
    predictions = on_dev(model, problem)
    assert predictions.values.tolist() == expected.values.tolist()
    assert predictions.confidence == pytest.approx(expected.confidence, abs=1e-6)
    _, loss = infer(model, problem.features, problem.dev_rows, problem.dev.offsets, problem.dev)
    assert loss == pytest.approx(float(expected_loss), rel=1e-5)


@pytest.mark.parametrize("head", ["cnn", "bilstm", "bilstm-crf"])
def test_the_same_seed_gives_the_same_bits(head, two_threads):
    # Large enough that torch shares the work between the threads.
    problem = problem_of(head, width=48, dimension=64, longest=40, passes=1, checks=1, average_weights=True)
    first, again = (finish(Trial(problem, 0.01)) for _ in range(2))
    assert first.checks == again.checks
    # Before the rounding to fp16, which would hide a difference in the last bits.
    assert same_weights(first.head.state_dict(), again.head.state_dict())


def test_another_seed_gives_another_model():
    first, other = (sweep(replace(problem_of(passes=1, checks=1), seed=seed)) for seed in (0, 1))
    assert not same_weights(stored_weights(first.head), stored_weights(other.head))


def test_a_trial_is_not_disturbed_by_others_between_its_checks():
    problem = problem_of(passes=4)
    alone, interleaved, other = finish(Trial(problem, 0.01)), Trial(problem, 0.01), Trial(problem, 0.1)
    while not interleaved.finished:
        other.advance()
        interleaved.advance()
    assert interleaved.checks == alone.checks


@pytest.mark.parametrize(
    ("budget", "steps"),
    [
        ({"passes": 10}, 20),
        ({"passes": 10, "min_steps": 50}, 50),
        ({"passes": 10, "max_steps": 8}, 8),
        ({"passes": 10, "max_steps": 2}, 6),
    ],
)
def test_the_budget_is_in_steps_and_never_under_three_passes(budget, steps):
    assert 2 * problem_of(checks=2, **budget).steps_per_check == steps


@pytest.mark.parametrize("head", ["cnn", "bilstm", "bilstm-crf"])
def test_a_paper_epoch_repeats_the_subset_to_the_size_of_the_whole_set(head):
    problem = problem_of(head)
    recipe = PRESETS["paper"].recipes[head].model_copy(update={"architecture": problem.recipe.architecture})
    problem = replace(problem, recipe=recipe, n_train=4, fraction=Fraction(1, 16))
    batches = spy_on_training_rows(problem)
    Trial(problem, recipe.rates[0]).advance()
    assert [len(rows) for rows in batches] == [32, 32]
    assert Counter(row for rows in batches for row in rows) == dict.fromkeys(range(4), 16)


@pytest.mark.parametrize("head", ["cnn", "bilstm"])
def test_each_pass_reads_every_row_of_the_subset_once_in_a_new_order(head):
    problem = replace(problem_of(head, passes=2, checks=1, batch_size=2), n_train=41)
    batches = spy_on_training_rows(problem)
    finish(Trial(problem, 0.01))
    rows = [row for batch in batches for row in batch]
    assert sorted(rows[:41]) == sorted(rows[41:]) == list(range(41))
    assert rows[:41] != rows[41:]


def test_a_plateau_halves_the_rate_and_stops_under_the_floor(script):
    script(lambda rate, check: (30 if check == 2 else 20, 1.0))
    problem = problem_of(passes=1, checks=50, plateau=Plateau(patience=2, floor=0.02))
    trial, rates = Trial(problem, 0.1), []
    reference = torch.optim.SGD([torch.zeros(1)], lr=0.1)
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(reference, "max", factor=0.5, patience=2)
    while not trial.finished:
        trial.advance()
        scheduler.step(trial.checks[-1].score)
        rates.append(trial.optimiser.param_groups[0]["lr"])
        assert rates[-1] == reference.param_groups[0]["lr"]
    assert rates == [0.1] * 5 + [0.05] * 3 + [0.025] * 3 + [0.0125]
    assert trial.record().model_dump() == {"rate": 0.1, "steps": 12, "best_step": 3, "dev_score": 75}


@pytest.mark.parametrize(("lowest_loss_at", "checks"), [(0, 6), (4, 9), (99, 12)])
def test_patience_runs_out_only_when_neither_score_nor_loss_improves(script, lowest_loss_at, checks):
    script(lambda rate, check: (30 if check == 1 else 20, abs(check - lowest_loss_at)))
    assert len(finish(Trial(problem_of(passes=1, checks=12, patience_share=1 / 3), 0.1)).checks) == checks


def test_the_best_checks_weights_are_kept_and_not_the_last(script):
    script(lambda rate, check: (30 if check == 1 else 20, 1.0))
    problem = problem_of(passes=1)
    stopped = Trial(problem, 0.03)
    stopped.advance()
    after_one = stopped.best_weights
    stopped.advance()
    assert not same_weights(after_one, stopped.best_weights)
    assert same_weights(stored_weights(sweep(problem).head), stopped.best_weights)


def test_weak_rates_are_dropped_in_stages(script):
    late_bloomer = {1e-3: [10] * 8, 1e-2: [20, 21, *[30] * 6], 1e-1: [25] * 8}
    script(lambda rate, check: (late_bloomer[rate][check], 1.0))
    problem = problem_of(
        rates=GRID[1:4], first_rates=GRID[1:4], passes=1, checks=8, cull_shares=(1 / 4, 1 / 2)
    )
    shares = []
    winner = sweep(problem, shares.append)
    assert checks_per_rate(problem, winner) == {1e-3: 2, 1e-2: 8, 1e-1: 4}
    assert [trial.dev_score for trial in winner.trials] == [25, 75, 62.5]
    assert (winner.rate, winner.flags) == (1e-2, ())
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("best", "tried", "flags"),
    [
        (1e-2, GRID[1:4], ()),
        (1e-1, GRID[1:], ()),
        (1.0, GRID[1:], ("edge_rate",)),
        (1e-4, GRID[:4], ("edge_rate",)),
    ],
)
def test_neighbours_join_until_the_best_rate_is_surrounded_or_at_the_edge(script, best, tried, flags):
    script(peaked_at(best))
    problem = problem_of(rates=GRID, first_rates=(1e-2,), passes=1, cull_shares=(1 / 4,))
    winner = sweep(problem)
    assert checks_per_rate(problem, winner) == {rate: 4 if rate == best else 1 for rate in tried}
    assert (winner.rate, winner.flags) == (best, flags)


def test_without_culls_every_rate_gets_the_whole_budget(script):
    script(peaked_at(1e-3))
    problem = problem_of(rates=GRID, first_rates=GRID, passes=1)
    winner = sweep(problem)
    assert (winner.rate, checks_per_rate(problem, winner)) == (1e-3, dict.fromkeys(GRID, 4))


def test_equal_scores_go_to_the_lower_loss_and_then_the_lower_rate(script):
    script(lambda rate, check: (30, 0.5 if rate in (1e-2, 1e-1) else 0.6))
    assert sweep(problem_of(rates=GRID, first_rates=GRID, passes=1, checks=1)).rate == 1e-2


@pytest.mark.parametrize(("last_gain_at", "flagged"), [(5, False), (6, True), (7, True)])
def test_a_gain_in_the_last_quarter_is_flagged(script, last_gain_at, flagged):
    script(lambda rate, check: (20 + min(check, last_gain_at), 1.0))
    assert ("still_improving" in sweep(problem_of(passes=1, checks=8)).flags) == flagged


@pytest.mark.parametrize("head", ["cnn", "bilstm", "bilstm-crf"])
@pytest.mark.parametrize(("n_train", "flagged"), [(1, True), (2, False)])
def test_a_subset_without_every_class_trains_and_is_flagged(head, n_train, flagged):
    winner = sweep(replace(problem_of(head, passes=1, checks=1), n_train=n_train))
    assert ("missing_classes" in winner.flags) == flagged


def test_a_rate_that_diverges_is_stopped_and_loses():
    problem = problem_of(target="number", optimiser="sgd", rates=(0.05, 1e12), first_rates=(0.05, 1e12))
    winner = sweep(problem)
    assert winner.rate == 0.05
    assert checks_per_rate(problem, winner) == {0.05: 4, 1e12: 1}
    assert winner.trials[1].dev_score is None


def test_a_run_that_diverges_late_keeps_its_earlier_best(script):
    script(lambda rate, check: (30, 1.0) if check == 0 else (DEV, math.nan))
    (record,) = sweep(problem_of(passes=1)).trials
    assert (record.steps, record.best_step, record.dev_score) == (2, 1, 75)


@pytest.mark.parametrize("head", ["cnn", "bilstm", "bilstm-crf"])
def test_a_loss_that_is_never_finite_gives_a_clear_error(head):
    problem = problem_of(head, passes=1)
    lengths = problem.features.lengths
    broken = WordFeatures(
        np.full((1, 12), np.nan, np.float32), [np.zeros(n, int) for (n,) in lengths], lengths
    )
    with pytest.raises(WorthitError, match="not a finite number at any learning rate"):
        sweep(replace(problem, features=broken))


def test_a_late_winner_with_an_untried_neighbour_is_flagged(script):
    curves = {1e-3: [10] * 4, 1e-2: [25] * 4, 1e-1: [20, 30, 30, 30]}
    script(lambda rate, check: (curves[rate][check], 1.0))
    winner = sweep(problem_of(rates=GRID, first_rates=GRID[1:4], passes=1, cull_shares=(1 / 4, 1 / 2)))
    assert [trial.rate for trial in winner.trials] == [1e-3, 1e-2, 1e-1]
    assert (winner.rate, winner.flags) == (1e-1, ("edge_rate",))


def with_room_for(problem, most_rows):
    """Runs out of memory on larger batches, and notes the size of each attempt."""
    sizes, make = [], problem.features.batch

    def batch(rows, device):
        sizes.append(len(rows))
        if len(rows) > most_rows:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return make(rows, device)

    problem.features.batch = batch
    return sizes


@pytest.mark.parametrize("head", ["cnn", "bilstm", "bilstm-crf"])
def test_out_of_memory_takes_the_same_steps_in_smaller_parts(head):
    def trained(most_rows):
        problem = replace(problem_of(head, optimiser="sgd"), n_train=62)
        architecture = problem.recipe.architecture.model_copy(update={"dropout": 0.0})
        problem = replace(problem, recipe=problem.recipe.model_copy(update={"architecture": architecture}))
        sizes, trial = with_room_for(problem, most_rows), Trial(problem, 0.5)
        trial.train(2)
        return trial.head.state_dict(), sizes

    (whole, _), (in_parts, sizes) = trained(32), trained(10)
    assert sizes == [31, 16, 8, 8, 8, 7, 8, 8, 8, 7]
    torch.testing.assert_close(in_parts, whole, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("head", ["cnn", "bilstm-crf"])
def test_out_of_memory_in_inference_gives_the_same_answers(head):
    problem = problem_of(head)
    model = build_head(problem.recipe.architecture, problem.task, problem.features, problem.train.values)
    arguments = (model, problem.features, problem.dev_rows, problem.dev.offsets, problem.dev)
    expected, expected_loss = infer(*arguments)
    sizes = with_room_for(problem, 12)
    predictions, loss = infer(*arguments)
    assert sizes == [40, 20, 10, 10, 10, 10]
    assert predictions.values.tolist() == expected.values.tolist()
    assert loss == pytest.approx(expected_loss, rel=1e-5)


def test_no_room_for_one_row_is_explained():
    problem = problem_of()
    sizes = with_room_for(problem, 0)
    with pytest.raises(WorthitError, match=r"ran out of memory.*--device"), memory_explained(CPU):
        sweep(problem)
    assert sizes == [32, 16, 8, 4, 2, 1]
