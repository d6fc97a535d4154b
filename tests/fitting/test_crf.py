"""The CRF against an enumeration of every well-formed tag sequence."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.testing import assert_close

from core.models.nn.crf import Crf, Tagger
from core.study import Architecture

TAGS = ("O", "B-a", "I-a", "B-b", "I-b")
LENGTHS = [[1], [4], [2, 4, 1, 3, 4, 1]]


def well_formed(path):
    names = ["O", *(TAGS[tag] for tag in path)]
    return all(tag[0] != "I" or tag[2:] == before[2:] for before, tag in pairwise(names))


def enumerated(crf, emissions, lengths):
    """Per sequence: every allowed path, and its score."""
    for rows in emissions.split(list(lengths)):
        paths = torch.tensor(list(filter(well_formed, product(range(len(TAGS)), repeat=len(rows)))))
        ends = crf.start[paths[:, 0]] + crf.end[paths[:, -1]]
        yield paths, ends + (rows.T.gather(0, paths).sum(1) + crf.move[paths[:, :-1], paths[:, 1:]].sum(1))


def exact_marginals(crf, emissions, lengths):
    return torch.cat(
        [
            torch.einsum("p,ptk->tk", scores.softmax(0), functional.one_hot(paths, len(TAGS)).float())
            for paths, scores in enumerated(crf, emissions, lengths)
        ]
    )


@pytest.fixture
def crf():
    crf = Crf(len(TAGS))
    for parameter in crf.parameters():
        nn.init.normal_(parameter)
    return crf


@pytest.mark.parametrize("scale", [1, 8])
@pytest.mark.parametrize("lengths", LENGTHS, ids=str)
def test_likelihood_and_its_gradients(crf, lengths, scale):
    emissions = (scale * torch.randn(sum(lengths), len(TAGS))).requires_grad_()
    tags, expected = [], 0
    for paths, scores in enumerated(crf, emissions, lengths):
        chosen = int(torch.randint(len(paths), ()))
        tags.append(paths[chosen])
        expected = expected - scores.log_softmax(0)[chosen]
    loss = crf.negative_log_likelihood(emissions, torch.cat(tags), np.array(lengths))
    assert_close(loss, expected, rtol=1e-5, atol=1e-4)
    inputs = [emissions, *crf.parameters()]
    assert_close(torch.autograd.grad(loss, inputs), torch.autograd.grad(expected, inputs), rtol=0, atol=1e-4)


@pytest.mark.parametrize("lengths", LENGTHS, ids=str)
def test_marginals(crf, lengths):
    emissions = 2 * torch.randn(sum(lengths), len(TAGS))
    with torch.no_grad():
        assert_close(crf.marginals(emissions, np.array(lengths)), exact_marginals(crf, emissions, lengths))


@pytest.mark.parametrize("scale", [0.3, 3, 300])
@pytest.mark.parametrize("lengths", LENGTHS, ids=str)
def test_viterbi(crf, lengths, scale):
    for emissions in scale * torch.randn(5, sum(lengths), len(TAGS)):
        best = torch.cat([paths[scores.argmax()] for paths, scores in enumerated(crf, emissions, lengths)])
        assert crf.viterbi(emissions, np.array(lengths)).tolist() == best.tolist()


@pytest.mark.parametrize("scale", [30, 1e3, 1e6])
def test_extreme_emissions_give_a_finite_loss_and_gradients(crf, scale):
    lengths = np.array([300, 1, 40])
    emissions = (scale * torch.randn(lengths.sum(), len(TAGS))).requires_grad_()
    loss = crf.negative_log_likelihood(emissions, torch.zeros(lengths.sum(), dtype=torch.int64), lengths)
    assert 0 < loss < torch.inf
    for gradient in torch.autograd.grad(loss, [emissions, *crf.parameters()]):
        assert gradient.isfinite().all()


def test_a_long_sequence_does_not_underflow():
    # With no transition scores and the I- tags out of reach, tokens are independent.
    emissions = torch.randn(2000, len(TAGS))
    emissions[:, [2, 4]] = -1e3
    assert_close(Crf(len(TAGS)).log_partition(emissions, np.array([2000])), emissions.logsumexp(1).sum())


def test_the_taggers_confidence_is_the_marginal_of_the_tag_it_chose(batch_of, crf):
    tagger = Tagger(6, Architecture(head="bilstm-crf", width=4, dropout=0), len(TAGS))
    tagger.crf = crf
    batch = batch_of(torch.randn(5, 6), [[0, 1], [2, 3, 4]])
    with torch.no_grad():
        emissions = tagger(batch)
        predictions = tagger.decide(emissions, batch, with_confidence=True)
        expected = exact_marginals(crf, emissions, [2, 3])[range(5), predictions.values]
    assert predictions.confidence == pytest.approx(expected.numpy(), abs=1e-6)
