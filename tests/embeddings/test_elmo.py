"""ELMo against torch's own LSTM and its authors' outputs, and the files that it is read from."""

import gzip
import io
import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import h5py
import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from core.data.catalogue.fetch import find_local
from core.errors import ModelError
from core.models.embeddings import elmo_files
from core.models.embeddings.elmo import ElmoEmbedder
from core.models.embeddings.inputs import Words
from core.shipping.runtime.elmo_encoder import ElmoEncoder
from core.shipping.runtime.elmo_layout import cell_name, spelt
from tests.tiny_elmo import CELLS, CHARACTERS, WIDTH, write_elmo

SENTENCE = ["Qué", "día", "incomprehensibilities", "東京", "!"]


def load(source):
    return ElmoEmbedder(str(source), torch.device("cpu"))


def spelling(words, characters=CHARACTERS):
    return spelt([word.encode() for word in words], characters)


def torchs_lstm(weights, name):
    """TensorFlow's gates are in another order."""
    lstm, order = (
        torch.nn.LSTM(WIDTH, CELLS, proj_size=WIDTH),
        np.arange(4 * CELLS).reshape(4, -1)[[0, 2, 1, 3]],
    )
    gates, forget = weights[f"{name}/W_0"].T[order.ravel()], np.repeat([0, 1, 0, 0], CELLS)
    own = {
        "weight_ih_l0": gates[:, :WIDTH],
        "weight_hh_l0": gates[:, WIDTH:],
        "bias_ih_l0": weights[f"{name}/B"][order.ravel()],
        "bias_hh_l0": forget,
        "weight_hr_l0": weights[f"{name}/W_P_0"].T,
    }
    lstm.load_state_dict({key: torch.tensor(array) for key, array in own.items()})
    return lambda inputs: lstm(inputs)[0].detach()


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("skips", [False, True])
def test_unclipped_layers_are_torchs_lstms_in_any_batch(tmp_path, skips):
    weights = write_elmo(tmp_path, skips, clip=None)
    found = load(tmp_path).network([spelling(SENTENCE * 3), spelling(SENTENCE)])[1]
    for direction, layers in enumerate([found[..., :WIDTH], found[..., WIDTH:].flip(1)]):
        first = torchs_lstm(weights, cell_name(direction, 0))(layers[0].clone())
        second = torchs_lstm(weights, cell_name(direction, 1))(first) + skips * first
        assert_allclose(layers[1:], torch.stack([first, second]), atol=1e-5)


@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_the_shipped_form_agrees_and_a_pairs_texts_do_not_meet(tmp_path, activation):
    write_elmo(tmp_path, activation=activation)
    elmo = load(tmp_path)
    assert elmo.network([spelling(SENTENCE)])[0][1].abs().max() == 0.1  # so the clipping is at work
    elmo.write(tmp_path)
    alone = ElmoEncoder(tmp_path, elmo.shape)([SENTENCE[:2], SENTENCE[2:]])
    (as_pair,) = elmo.encode(elmo.pieces(Words(SENTENCE, [np.arange(5)], np.array([[2, 3]]), 0)))
    assert_allclose(as_pair, np.concatenate(alone), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("stream", range(3))
def test_the_authors_outputs_are_reproduced(stream):
    names = ("lm_embeddings_sentences.json", f"lm_embeddings_{stream}.hdf5")
    if not (files := find_local([f"elmo-tiny/{name}" for name in names])):
        pytest.skip("needs elmo-tiny in WORTHIT_DATA_DIR")
    listed, stored = (gzip.decompress(f.read_bytes()) if f.suffix == ".gz" else f.read_bytes() for f in files)
    elmo, texts = load(files[0].parent), [spelling(text.split(), 50) for text in json.loads(listed)[stream]]
    # They carried the state from one sentence to the next, each way. That is reading the sentences as one.
    ahead, back = (
        elmo.network([np.concatenate(each)])[0][2].split([len(text) for text in each])
        for each in (texts, texts[::-1])
    )
    with h5py.File(io.BytesIO(stored)) as file:
        for at in range(10):
            found = np.stack([ahead[at][1:-1, :16], back[-1 - at][1:-1, 16:]])
            assert_allclose(found, file[str(at)], rtol=0, atol=1e-5)


def test_a_model_is_found_among_others_by_its_weights(tmp_path, tiny_elmo):
    for model in ("a", "b"):
        for name in ("options.json", "weights.hdf5"):
            (tmp_path / f"{model}_{name}.gz").write_bytes(gzip.compress((tiny_elmo / name).read_bytes()))
    assert load(tmp_path / "b_weights.hdf5.gz").files.options.name == "b_options.json.gz"
    with pytest.raises(ModelError, match="does not have exactly one file"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("weights.hdf5", lambda content: content[:2000], "not a whole HDF5 file"),
        ("options.json", lambda content: b"[]", "does not hold ELMo's options"),
        (
            "options.json",
            lambda content: content.replace(b'layers": 2', b'layers": 3'),
            "do not fit its options",
        ),
    ],
)
def test_wrong_files_are_explained(tmp_path, file, change, cause):
    write_elmo(tmp_path)
    (tmp_path / file).write_bytes(change((tmp_path / file).read_bytes()))
    with pytest.raises(ModelError, match=cause):
        load(tmp_path)


def test_a_released_model_is_downloaded_once(tmp_path, tiny_elmo, monkeypatch):
    model = elmo_files.RELEASED["elmo-small"][1]
    (served := tmp_path / "served" / model).mkdir(parents=True)
    for name in ("options.json", "weights.hdf5"):
        shutil.copy(tiny_elmo / name, served / f"elmo_{model}_{name}")
    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path))  # other homes share the real models' folder
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(elmo_files, "ADDRESS", f"http://127.0.0.1:{server.server_port}")
        try:
            assert load("elmo-small").revision == load(tiny_elmo).revision
            with pytest.raises(ModelError, match=r"Cannot download .*give elmo:FOLDER"):
                load("elmo")
        finally:
            server.shutdown()
    assert load("elmo-small").files.name == "ELMo small"
    assert len(list((tmp_path / "cache" / "models" / "elmo").iterdir())) == 2
