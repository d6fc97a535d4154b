import numpy as np
import pytest

from core.paper.gaussian_process import OBSERVATIONS, Experiment
from core.paper.profiles import references

PRIOR = np.array(references().similarities.cosines)


def test_the_posterior_is_the_textbook_one_over_every_single_observation():
    experiment, count = Experiment(PRIOR, noise=2.0, draw=1), 3
    totals = [n * experiment.average(n) for n in range(1, count + 1)]
    observed = np.diff(totals, axis=0, prepend=0).ravel()
    for prior in (experiment.pretrained, experiment.random):
        across = np.tile(prior, count)
        among = np.tile(prior, (count, count)) + 4 * np.eye(len(observed))
        found = experiment.posterior(prior, count)
        assert found.mean == pytest.approx(across @ np.linalg.solve(among, observed))
        assert found.deviation**2 == pytest.approx(np.diag(prior - across @ np.linalg.solve(among, across.T)))


def test_the_expected_errors_are_those_of_many_draws():
    experiment, rng = Experiment(PRIOR, noise=2.0, draw=0), np.random.default_rng(0)
    truths = rng.multivariate_normal(np.zeros(len(PRIOR)), PRIOR, 20_000)
    averages = truths + rng.standard_normal(truths.shape)  # of four observations
    informed, blind = (
        averages @ np.linalg.inv(prior + np.eye(len(prior))) @ prior for prior in (PRIOR, experiment.random)
    )
    found = experiment.expected(4)
    simulated = [np.sqrt(np.mean(gap**2)) for gap in (informed - truths, blind - truths, informed - blind)]
    assert [found.pretrained_error, found.random_error, found.apart] == pytest.approx(simulated, rel=0.01)


def test_the_pretrained_prior_leads_and_the_two_converge():
    found = [Experiment(PRIOR, noise=1.0, draw=0).expected(count) for count in OBSERVATIONS]
    assert all(each.pretrained_error < each.random_error for each in found)
    assert np.all(np.diff([each.apart for each in found]) < 0)
    assert found[-1].apart < found[0].apart / 100
