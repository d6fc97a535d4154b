"""The dense BiLSTM against a packed bidirectional nn.LSTM, and the pooled head on top of it."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence
from torch.testing import assert_close

from core.models.nn.lstm import BiLstm, PooledBiLstm
from core.study import Architecture

LENGTHS = {"one word": [1], "one group": [4, 1, 7, 4], "three groups": [1, 2, 5, 6, 14, 20] * 4}


def architecture(**changes):
    return Architecture(**{"head": "bilstm", "width": 5, "dropout": 0.0, **changes})


def texts_of(lengths):
    rng = np.random.default_rng(0)
    return [rng.integers(0, 12, length) for length in lengths]


def named_as_in_torch(ours):
    return {
        name.replace("_l0", f"_l{layer}{suffix}"): parameter
        for suffix, lstms in (("", ours.forwards), ("_reverse", ours.backwards))
        for layer, lstm in enumerate(lstms)
        for name, parameter in lstm.named_parameters()
    }


def packed_like(ours):
    first = ours.forwards[0]
    packed = nn.LSTM(first.input_size, first.hidden_size, len(ours.forwards), bidirectional=True)
    packed.load_state_dict(named_as_in_torch(ours))
    return packed


def states_of(packed, table, sequences):
    return unpack_sequence(
        packed(pack_sequence([table[rows] for rows in sequences], enforce_sorted=False))[0]
    )


@pytest.mark.parametrize(("layers", "projection"), [(1, None), (2, None), (1, 4)])
@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_output_and_gradients_equal_a_packed_lstm(batch_of, lengths, layers, projection):
    table, sequences = torch.randn(12, 6, requires_grad=True), texts_of(lengths)
    ours = BiLstm(6, architecture(layers=layers, projection=projection))
    packed = packed_like(ours)
    output = ours(batch_of(table, sequences))
    expected = torch.cat(states_of(packed, ours.project(table), sequences))
    assert_close(output, expected)

    upstream, parameters = torch.randn_like(output), named_as_in_torch(ours)
    assert_close(
        torch.autograd.grad(output, [table, *parameters.values()], upstream),
        torch.autograd.grad(expected, [table, *map(packed.get_parameter, parameters)], upstream),
        rtol=1e-4,
        atol=1e-5,
    )


def test_dropout_keeps_one_mask_per_sequence_and_only_in_training(batch_of):
    lstm, batch = (
        BiLstm(6, architecture(width=32, dropout=0.5)),
        batch_of(torch.randn(12, 6), texts_of([5, 5])),
    )
    dropped = (lstm(batch) == 0).view(2, 5, -1)
    assert (dropped == dropped[:, :1]).all()
    assert (dropped[0] != dropped[1]).any()
    assert (lstm.eval()(batch) != 0).all()


@pytest.mark.parametrize("pair", [False, True])
def test_the_pooled_head_follows_its_formula(batch_of, pair):
    table, sequences = torch.randn(12, 6, requires_grad=True), texts_of([3, 9, 1, 1, 6, 2])
    head = PooledBiLstm(6, architecture(), pair)
    pooled = torch.stack([states.amax(0) for states in states_of(packed_like(head.lstm), table, sequences)])
    u, v = pooled.view(3, 2, -1).unbind(1)
    expected = head.mlp(torch.cat([u, v, (u - v).abs(), u * v], dim=1) if pair else pooled)
    output = head(batch_of(table, sequences))
    assert_close(output, expected)
    assert_close(torch.autograd.grad(output.sum(), table), torch.autograd.grad(expected.sum(), table))


def test_a_pair_does_not_depend_on_its_batch_mates(batch_of):
    table, sequences = torch.randn(12, 6), texts_of(LENGTHS["three groups"])
    head = PooledBiLstm(6, architecture(layers=2, dropout=0.2), pair=True).eval()
    alone = [head(batch_of(table, sequences[first : first + 2])) for first in range(0, len(sequences), 2)]
    assert_close(head(batch_of(table, sequences)), torch.cat(alone))
