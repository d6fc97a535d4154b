"""The GPU's way of training, run on the CPU against the ordinary one."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector
from torch.utils._python_dispatch import TorchDispatchMode

import core
from core.models.contenders.networks import NetworkKind
from core.models.fitting import together as training
from core.models.fitting.resident import make_resident
from core.models.fitting.sweep import sweep, sweep_together
from core.models.fitting.together import advance_together, train_together
from core.models.fitting.trial import DIVERGED, Trial
from core.store.read import Study
from tests.fitting.toy import CPU, DEV, TRAIN, problem_of

MEMBERS = [(0, 0.003), (0, 0.01), (1, 0.003), (2, 0.02)]
KINDS = {
    "cnn": {"head": "cnn", "average_weights": True},
    "cnn-regression": {"head": "cnn", "target": "number"},
    "pairs": {"head": "bilstm", "pair": True, "clip_norm": 0.05},
    "tagger": {"head": "bilstm-crf", "average_weights": True},
    "tagger-sgd": {"head": "bilstm-crf", "optimiser": "sgd"},
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def toy(**settings):
    """61 rows, so that batches differ in size; two layers behind a projection."""
    problem = problem_of(**{"passes": 9, "checks": 3, "batch_size": 16} | settings)
    deeper = problem.recipe.architecture.model_copy(update={"layers": 2, "projection": 6, "dropout": 0.3})
    return replace(problem, n_train=61, recipe=problem.recipe.model_copy(update={"architecture": deeper}))


def resident(problem, room=1 << 30):
    rows = np.r_[: problem.n_train, TRAIN : TRAIN + DEV]
    return replace(problem, features=make_resident(problem.features, rows, CPU, room))


def trials_of(problem, members=MEMBERS):
    return [Trial(replace(problem, seed=seed), rate) for seed, rate in members]


def assert_alike(wide, apart):
    for one, other in zip(wide, apart, strict=True):
        for a, b in [(one.head, other.head), (one.average or one.head, other.average or other.head)]:
            weights = [parameters_to_vector(head.parameters()) for head in (a, b)]
            torch.testing.assert_close(*weights, atol=1e-4, rtol=0)
        assert one.record() == other.record().model_copy(update={"dev_score": one.record().dev_score})
        assert [c.minus_loss for c in one.checks] == pytest.approx(
            [c.minus_loss for c in other.checks], abs=1e-4
        )


@every_kind
def test_together_equals_apart_whatever_the_members_ages(kind):
    problem = toy(**kind)
    wide, apart = trials_of(resident(problem)), trials_of(problem)
    wide[1].advance()
    advance_together(wide)
    advance_together([wide[0], *wide[2:]])
    for trial in wide:  # on the optimiser state that came back
        trial.advance()
    for trial in 3 * apart:
        trial.advance()
    assert_alike(wide, apart)
    untrained = parameters_to_vector(trials_of(problem)[0].head.parameters())
    assert (parameters_to_vector(wide[0].head.parameters()) - untrained).abs().max() > 0.01


@every_kind
def test_a_member_that_diverges_leaves_the_others_alone(kind):
    problem = toy(**kind)
    wide, apart = trials_of(resident(problem)), trials_of(problem)
    with torch.no_grad():
        for parameter in wide[0].head.parameters():
            parameter.fill_(torch.nan)
    advance_together(wide)
    for trial in apart:
        trial.advance()
    assert wide[0].checks == [DIVERGED]
    assert_alike(wide[1:], apart[1:])


def test_a_wide_sweep_tries_and_chooses_the_same_rates():
    grid = (1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
    problem = toy(rates=grid, first_rates=grid[:3], checks=8, passes=16, cull_shares=(1 / 4, 1 / 2))
    winners = sweep_together([replace(resident(problem), seed=seed) for seed in range(3)])
    for seed, winner in enumerate(winners):
        alone = sweep(replace(problem, seed=seed))
        assert (winner.rate, winner.trials, winner.flags) == (alone.rate, alone.trials, alone.flags)
        assert len(winner.trials) > 3


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.counts = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.counts[operation.overloadpacket.__name__] += 1
        return operation(*args, **(kwargs or {}))


def operations(kind, passes, members=MEMBERS):
    trials = trials_of(resident(toy(**kind, passes=passes)), members)
    # A tensor that is made without naming the device lands on "meta", and fails as it would beside CUDA's.
    with torch.device("meta"), Operations() as seen:
        train_together(trials)
    return seen.counts


@every_kind
def test_a_step_neither_reads_from_the_device_nor_uploads_to_it(kind):
    per_step = operations(kind, 6) - operations(kind, 3)
    assert per_step["bernoulli_"]
    assert not per_step.keys() & {"_local_scalar_dense", "nonzero", "masked_select", "lift_fresh", "_to_copy"}


@every_kind
def test_more_rates_launch_no_more_operations_per_step(kind):
    def per_step(rates):
        members = [(0, rate / 1000) for rate in range(1, rates + 1)]
        return (operations(kind, 6, members) - operations(kind, 3, members)).total()

    assert per_step(7) == per_step(2)


def test_without_memory_for_the_wide_model_the_trials_train_apart(monkeypatch):
    problem, real, calls = toy(), training.losses, []

    def losses(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise torch.OutOfMemoryError("CUDA out of memory")
        return real(*arguments)

    monkeypatch.setattr(training, "losses", losses)
    wide, apart = trials_of(resident(problem)), trials_of(problem)
    advance_together(wide)
    for trial in apart:
        trial.advance()
    assert len(calls) == 3
    assert_alike(wide, apart)


def test_features_that_do_not_fit_stay_where_they_are():
    assert resident(toy(), room=100).features is None


def test_a_study_that_trains_wide_stores_the_same_runs(reviews_file, tiny_bert, brief_training, tmp_path):
    def study(name):
        settings = {"embeddings": ["bert", "random"], "encoder": tiny_bert, "fractions": [1], "seeds": 2}
        return Study(core.run(reviews_file, tmp_path / name, **settings, device="cpu").path)

    with brief_training(steps=18) as patch:
        patch.setenv("WORTHIT_BF16", "0")  # on a CPU, the wide model is in fp32 alone
        apart, sizes = study("apart"), []
        patch.setattr(NetworkKind, "fits_seeds_together", lambda kind, device: True)
        patch.setattr("core.models.nn.device.room_for_features", lambda device: 1 << 30)
        patch.setattr(
            training, "train_together", lambda trials: (sizes.append(len(trials)), train_together(trials))
        )
        wide = study("wide")
    assert max(sizes) == 2
    for one, other in zip(wide.runs, apart.runs, strict=True):
        assert (one.contender, one.seed, one.trials) == (other.contender, other.seed, other.trials)
        assert wide.predictions(one).probabilities == pytest.approx(
            apart.predictions(other).probabilities, abs=0.01
        )
