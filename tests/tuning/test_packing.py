import weakref

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from core.models.embeddings.contextual import Encoder
from core.models.embeddings.usage import makers_usage
from core.models.fitting.finetuning import is_still_improving
from core.models.nn.packing import Packing
from core.models.nn.replay import Replay
from core.study import Usage

TEXTS = [
    "Fine.",
    "The parcel came late, and the box was wet.",
    "No idea",
    "word " * 90,
    "It works well enough.",
]


@pytest.fixture(scope="module")
def encoder(tiny_bert):
    return Encoder(tiny_bert, torch.device("cpu"))


@given(st.lists(st.integers(1, 200), min_size=1, max_size=40))
@settings(derandomize=True, max_examples=50, deadline=None)
def test_every_token_has_a_place_of_its_own_in_one_row(lengths):
    packing = Packing.side_by_side(np.array(lengths))
    assert packing.laid_out(1).sum() == sum(lengths)
    assert (packing.starts % packing.shape[1] + lengths <= packing.shape[1]).all()
    assert Packing.within(np.array(lengths), (1, sum(lengths) - 1)) is None


@pytest.mark.parametrize("replayed", [False, True])
@pytest.mark.parametrize("second", [None, TEXTS[::-1]])
def test_packed_texts_get_the_vectors_that_they_have_alone(encoder, second, replayed, monkeypatch):
    captured = []
    monkeypatch.setattr(
        torch.cuda, "make_graphed_callables", lambda model, *_, **__: captured.append(1) or model
    )
    pieces, model = encoder.split_texts(TEXTS, second), encoder.fresh_model()
    states, starts = encoder.states(model, pieces, Replay(model) if replayed else None)
    for own, start in zip(pieces, starts, strict=True):
        alone = model(**encoder.feed([own], 0)).last_hidden_state[0]
        torch.testing.assert_close(states[start : start + len(alone)], alone, atol=1e-4, rtol=0)
    assert len(captured) == replayed


def test_a_replay_keeps_its_shape_and_never_overwrites_a_gradient(encoder):
    replay = Replay(model := encoder.fresh_model())
    first = replay.packing(np.full(32, 20))
    assert replay.packing(np.full(30, 17)).shape == first.shape
    assert replay.packing(np.full(64, 20)) is None
    next(model.parameters()).grad = torch.zeros_like(next(model.parameters()))
    assert replay.packing(np.full(32, 20)) is None


def test_an_earlier_runs_model_is_freed_though_its_graph_is_in_a_cycle(encoder, monkeypatch):
    def capture(module, *_, **__):
        module.forward = module.forward  # as torch's does, it now refers to itself
        return module

    monkeypatch.setattr(torch.cuda, "make_graphed_callables", capture)
    model = encoder.fresh_model()
    encoder.states(model, encoder.split_texts(TEXTS), Replay(model))
    earlier, model = weakref.ref(model), torch.nn.Identity()
    Replay(model)
    assert earlier() is None


def test_a_prefix_opens_every_window_and_every_pair(encoder, tiny_bert):
    prefixed = Encoder(tiny_bert, torch.device("cpu"), usage=Usage(prefix="query: ", window=32))
    for second in (None, ["Is it?"]):
        (own,), (typed,) = (
            prefixed.split_texts(["Fine."], second),
            encoder.split_texts(["query: Fine."], second),
        )
        assert (own.ids.tolist(), own.second_text) == (typed.ids.tolist(), typed.second_text)
    windows = [window.ids.tolist() for window, _ in prefixed.windows(prefixed.split_texts(TEXTS[3:4])[0])]
    assert len(windows) > 2 and all(len(ids) <= 32 and ids[:3] == own.ids[:3].tolist() for ids in windows)
    assert prefixed.cache_name != encoder.cache_name


def test_what_makers_specify(tmp_path):
    assert makers_usage("intfloat/multilingual-e5-base", tmp_path, False) == Usage(prefix="query: ")
    assert makers_usage("sentence-transformers/all-MiniLM-L6-v2", tmp_path, False) == Usage(window=256)
    (tmp_path / "sentence_bert_config.json").write_text('{"max_seq_length": 75}')
    assert [makers_usage(str(tmp_path), tmp_path, pairs).window for pairs in (False, True)] == [75, None]


@pytest.mark.parametrize(
    ("losses", "expected"),
    [([4, 3.5, 3, 2.5], True), ([4, 2, 1, 0.5], False), ([0.7, 0.69, 0.69], False), ([1], False)],
)
def test_a_run_is_trained_on_while_its_loss_is_high_and_falling(losses, expected):
    assert is_still_improving(losses) is expected
