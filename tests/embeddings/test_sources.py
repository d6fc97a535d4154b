"""Where GloVe and the parser come from. Every source here is a stand-in in a temporary folder."""

import json
import shutil

import numpy as np
import pytest
from huggingface_hub.utils import filter_repo_objects
from numpy.testing import assert_array_equal
from safetensors.numpy import save_file
from spacy.vocab import Vocab

from core.errors import ModelError
from core.models.embeddings import sources, static
from core.models.embeddings.parser import Parser

NAME = "en_core_web_sm"
GLOVE = {
    "the": [0.27204, -0.06203, -0.1884],
    "good": [-0.42625, 0.4431, -0.34517],
    "bad": [-0.73351, 0.41392, -0.4425],
    "number": [1, 2, 3],  # spaCy keys its symbols by small integers, not by hash
    "ROOT": [4, 5, 6],
    "café": [7, 8, 9],
}


@pytest.fixture(autouse=True)
def offered(tmp_path, monkeypatch):
    """What each source gives: a folder, or nothing. `asked` lists the remote ones that were tried."""
    offered = {"asked": []}

    def remote(source):
        offered["asked"].append(source)
        if source not in offered:
            raise ModelError(f"{source} is down")
        return offered[source]

    async def download(channel, name, checksum, scratch):
        shutil.copytree(remote("conda"), scratch / "package" / "site-packages" / name / f"{name}-3.8.0")

    monkeypatch.setenv("WORTHIT_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("WORTHIT_PARSER", raising=False)
    monkeypatch.setattr(sources, "_installed", lambda name: offered.get("installed"))
    monkeypatch.setattr(sources, "_download", download)
    monkeypatch.setattr("huggingface_hub.snapshot_download", lambda repo, **options: remote("hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub-cache"))
    return offered


def model_folder(folder, state):
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text(f"{state} from {folder.name}")
    return folder


def fetch():
    def check(folder):
        if not (folder / "meta.json").read_text().startswith("sound"):
            raise ValueError("it is broken")

    return sources.spacy_model(NAME, check, "do without")


@pytest.mark.parametrize(
    ("states", "winner", "asked"),
    [
        ({"installed": "sound", "hub": "sound", "conda": "sound"}, "installed", []),
        ({"installed": "broken", "conda": "sound"}, "conda", ["conda"]),
        ({"hub": "sound", "conda": "sound"}, "conda", ["conda"]),  # the Hub's copy has no pinned version
    ],
)
def test_the_first_sound_source_serves(tmp_path, offered, states, winner, asked):
    offered |= {source: model_folder(tmp_path / source, state) for source, state in states.items()}
    assert (fetch() / "meta.json").read_text() == f"sound from {winner}"
    assert offered["asked"] == asked


def test_a_download_is_reused_and_replaced_only_when_damaged(tmp_path, offered):
    offered["conda"] = model_folder(tmp_path / "conda", "sound")
    folder = fetch()
    assert fetch() == folder
    assert offered["asked"].count("conda") == 1
    (folder / "meta.json").write_text("broken")
    assert (fetch() / "meta.json").read_text() == "sound from conda"
    assert offered["asked"].count("conda") == 2


def test_when_no_source_serves_the_message_gives_every_cause(tmp_path, offered):
    offered["installed"] = model_folder(tmp_path / "installed", "broken")
    with pytest.raises(ModelError, match=r"package: it is broken.*conda is down.*or do without\.$"):
        fetch()


def test_a_pinned_snapshot_is_reused_only_after_a_whole_download(tmp_path, offered):
    def snapshot():
        return sources.hub_snapshot("owner/model", "abc", ["vocab.txt"], ["meta.json"])

    cached = model_folder(tmp_path / "hub-cache" / "models--owner--model" / "snapshots" / "abc", "partial")
    with pytest.raises(ModelError, match="hub is down"):
        snapshot()
    offered["hub"] = cached
    assert snapshot() == snapshot() == cached
    assert offered["asked"] == ["hub", "hub"]
    (cached / "meta.json").unlink()
    with pytest.raises(ModelError, match=r"has no meta\.json"):
        snapshot()


@pytest.mark.parametrize(
    ("published", "fetched"), [(["new.safetensors", "old.bin"], "new.safetensors"), (["old.bin"], "old.bin")]
)
def test_only_the_first_format_that_a_repository_has_is_fetched(tmp_path, monkeypatch, published, fetched):
    def download(repo, revision, allow_patterns, local_files_only):
        for name in filter_repo_objects(published, allow_patterns=allow_patterns):
            (tmp_path / name).touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    folder = sources.hub_snapshot("owner/model", None, [], ["*.safetensors"], ["*.bin"])
    assert [name for name in published if (folder / name).exists()] == [fetched]


def test_a_parser_folder_that_holds_no_model_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("WORTHIT_PARSER", str(tmp_path))
    with pytest.raises(ModelError, match="Cannot load the parser in WORTHIT_PARSER="):
        Parser()


@pytest.fixture
def install_table(tmp_path, offered, monkeypatch):
    def install(vectors):
        vocab = Vocab()
        for word, vector in vectors.items():
            vocab.set_vector(word, np.array(vector, np.float32))
        offered["installed"] = model_folder(tmp_path / "installed", "sound")
        vocab.to_disk(offered["installed"] / "vocab")
        return vocab

    return install


def test_glove_is_read_as_spacy_reads_it(install_table, monkeypatch):
    vocab = install_table(GLOVE)
    monkeypatch.setattr(static, "_GLOVE_840B_SHAPE", vocab.vectors.shape)
    table = static.glove_840b().lookup([*GLOVE, "Number", "absent"])
    assert_array_equal(table, [vocab.get_vector(word) for word in [*GLOVE, "number", "absent"]])
    assert table[-2:].tolist() == [[1, 2, 3], [0, 0, 0]]


@pytest.mark.parametrize(("changes", "right_shape"), [({}, False), ({"good": [1, 1, 1]}, True)])
def test_other_vectors_do_not_pass_for_glove(install_table, monkeypatch, changes, right_shape):
    vocab = install_table(GLOVE | changes)
    if right_shape:
        monkeypatch.setattr(static, "_GLOVE_840B_SHAPE", vocab.vectors.shape)
    with pytest.raises(ModelError, match="its vectors are not GloVe 840B"):
        static.glove_840b()


@pytest.fixture
def offer_6b(tmp_path, offered):
    def offer(words, shape):
        offered["hub"] = tmp_path / "commit"
        folder = offered["hub"] / "0_WordEmbeddings"
        folder.mkdir(parents=True)
        (folder / "whitespacetokenizer_config.json").write_text(json.dumps({"vocab": words}))
        table = np.random.default_rng(0).standard_normal(shape, np.float32)
        save_file({"emb_layer.weight": table}, folder / "model.safetensors")
        return table

    return offer


def test_glove_6b_gives_each_word_its_row(offer_6b, monkeypatch):
    monkeypatch.setattr(static, "_GLOVE_6B_WORDS", 3)
    table = offer_6b(["the", "phone", "café"], (3, 300))
    vectors = static.glove_6b()
    assert_array_equal(vectors.lookup(["Café", "the", "absent"]), [table[2], table[0], np.zeros(300)])
    assert vectors.revision == "commit"


@pytest.mark.parametrize(("words", "shape"), [(2, (2, 300)), (3, (3, 50)), (3, (4, 300))])
def test_a_table_of_another_size_is_not_glove_6b(offer_6b, monkeypatch, words, shape):
    monkeypatch.setattr(static, "_GLOVE_6B_WORDS", 3)
    offer_6b(list("abc")[:words], shape)
    with pytest.raises(ModelError, match="not GloVe 6B 300-d"):
        static.glove_6b()


def test_unreachable_glove_6b_names_the_ways_out():
    with pytest.raises(ModelError, match=r"hub is down.*glove\.6B\.300d\.txt"):
        static.glove_6b()
