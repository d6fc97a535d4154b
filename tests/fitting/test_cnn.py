"""The padding-free CNN against nn.Conv1d."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from core.models.nn.cnn import WIDTHS, KimCnn
from core.models.nn.products import cpu_has_bf16

SEQUENCES = {
    "one word": [[3]],
    "one-word texts": [[0], [1], [0]],
    "mixed lengths": [[0, 1, 2, 3, 4, 5, 6, 7, 8], [9], [2, 5], [7, 1, 4, 0]],
    "repeated tokens": [[1, 1, 1, 1, 1, 1, 1, 1], [2, 3, 2, 3, 2, 3, 2, 3, 2], [1, 2]],
    "a full batch": [np.random.default_rng(n).integers(0, 10, 1 + n) for n in range(32)],
}


def convolutions_like(cnn):
    _, filters, dimension = cnn.weight.shape
    convolutions = [nn.Conv1d(dimension, filters, width, padding=width - 1) for width in WIDTHS]
    for convolution, taps, bias in zip(
        convolutions, cnn.weight.split(WIDTHS), cnn.bias.chunk(3), strict=True
    ):
        convolution.load_state_dict({"weight": taps.permute(1, 2, 0), "bias": bias})
    return convolutions


@pytest.mark.parametrize("filters", [1, 21])
@pytest.mark.parametrize("sequences", SEQUENCES.values(), ids=SEQUENCES)
def test_output_and_gradients_equal_conv1d(batch_of, sequences, filters):
    table, cnn = torch.randn(10, 6), KimCnn(6, filters, dropout=0)
    table[9] = 0  # a word with no vector
    convolutions = convolutions_like(cnn)
    expected = torch.stack(
        [torch.cat([conv(table[rows].T).relu().max(1).values for conv in convolutions]) for rows in sequences]
    )
    output = cnn(batch_of(table, sequences))
    assert_close(output, expected)

    upstream = torch.randn_like(output) * (torch.rand_like(output) < 0.7)
    output.backward(upstream)
    expected.backward(upstream)
    assert_close(cnn.weight.grad, torch.cat([conv.weight.grad.permute(2, 0, 1) for conv in convolutions]))
    assert_close(cnn.bias.grad, torch.cat([conv.bias.grad for conv in convolutions]))


@pytest.mark.skipif(not cpu_has_bf16(), reason="this CPU has no bf16")
def test_only_training_rounds_to_bf16_and_the_switch_stops_that(batch_of, monkeypatch):
    cnn, batch = KimCnn(300, 100, dropout=0), batch_of(torch.randn(10, 300), SEQUENCES["a full batch"])

    def step(training):
        output = cnn.train(training)(batch)
        return output, torch.autograd.grad(output.sum(), cnn.weight)[0].flatten()

    (rough, rough_grad), (exact, exact_grad) = step(True), step(False)
    assert 0 < (rough - exact).abs().max() < 0.02
    assert torch.cosine_similarity(rough_grad, exact_grad, dim=0) > 0.99
    monkeypatch.setenv("WORTHIT_BF16", "0")
    assert torch.equal(step(True)[0], exact)


def test_the_gradient_is_zero_when_no_filter_fires(batch_of):
    cnn = KimCnn(6, 4, dropout=0)
    nn.init.constant_(cnn.bias, -100)
    cnn(batch_of(torch.randn(3, 6), [[0, 1], [2]])).sum().backward()
    assert_close(cnn.weight.grad, torch.zeros(12, 4, 6))


def test_initial_weights_have_the_range_of_conv1d():
    cnn = KimCnn(50, 200, dropout=0.5)
    for width, taps, bias in zip(WIDTHS, cnn.weight.split(WIDTHS), cnn.bias.chunk(3), strict=True):
        fresh = nn.Conv1d(50, 200, width)
        assert_close(taps.std(), fresh.weight.std(), rtol=0.02, atol=0)
        assert_close(bias.abs().max(), fresh.bias.abs().max(), rtol=0.05, atol=0)
