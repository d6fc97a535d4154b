import copy

import pytest
import torch
from torch import nn

from core.models.nn.products import cpu_has_bf16, linear, multiply_in_bf16, quicken_inference, with_spare_rows


@pytest.mark.parametrize("rows", [1, 14, 15, 33])
@pytest.mark.parametrize("dimension", [8, 400])
def test_the_product_is_torchs_followed_by_zeros(rows, dimension):
    torch.manual_seed(0)
    vectors, weight = torch.randn(rows, dimension), torch.randn(300, dimension)
    with torch.no_grad():
        product = linear(with_spare_rows(vectors, 2), weight)
    torch.testing.assert_close(product[:rows], vectors @ weight.T, atol=1e-4, rtol=1e-4)
    assert len(product) >= rows + 2 and not product[rows:].any()


def test_a_quickened_model_answers_and_trains_as_before():
    torch.manual_seed(0)
    plain = nn.Sequential(nn.Linear(400, 300), nn.GELU(), nn.Linear(300, 400, bias=False))
    quick, inputs = copy.deepcopy(plain), torch.randn(5, 3, 400).transpose(0, 1)
    quicken_inference(quick)
    with torch.inference_mode():
        torch.testing.assert_close(quick(inputs), plain(inputs))
    for model in (plain, quick):
        model(inputs).sum().backward()
    assert torch.equal(quick[0].weight.grad, plain[0].weight.grad)
    assert quick.state_dict().keys() == plain.state_dict().keys()


@pytest.mark.skipif(not cpu_has_bf16(), reason="this CPU has no bf16")
def test_bf16_products_are_close_to_fp32_ones_and_can_be_turned_off(monkeypatch):
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(400, 300), nn.GELU(), nn.Linear(300, 400, bias=False), nn.Linear(400, 2))
    inputs = torch.randn(5, 3, 400).transpose(0, 1)
    quicken_inference(model)
    with torch.inference_mode():
        exact = model(inputs)
        multiply_in_bf16(model)
        assert 0 < (model(inputs) - exact).abs().mean() < 0.01 * exact.abs().mean()
    monkeypatch.setenv("WORTHIT_BF16", "0")
    assert not cpu_has_bf16()


@pytest.mark.skipif(not cpu_has_bf16(), reason="this CPU has no bf16")
@pytest.mark.parametrize("activation", ["gelu", "relu"])
def test_a_bert_layer_in_bf16_keeps_its_own_activation(activation):
    from transformers import BertConfig
    from transformers.models.bert.modeling_bert import BertIntermediate

    torch.manual_seed(0)
    layer = BertIntermediate(BertConfig(hidden_size=300, intermediate_size=400, hidden_act=activation))
    inputs = torch.randn(3, 7, 300)
    quicken_inference(layer)
    with torch.inference_mode():
        exact = layer(inputs)
        multiply_in_bf16(layer)
        assert layer.dense.with_gelu == (activation == "gelu")
        assert (layer(inputs) - exact).abs().mean() < 0.01 * exact.abs().mean()
