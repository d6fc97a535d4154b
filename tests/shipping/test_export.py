"""Each kind of model, for each task, gives the same scores in its shipped form. Random weights show any slip."""

import gzip
import json
import os
import runpy
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import core
from core.corpus import Example
from core.models.contenders import kind_of, load_model, resolve
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import inputs_for
from core.models.embeddings.parser import Parser
from core.models.embeddings.texts import text_table
from core.models.fitting.heads import build_head
from core.models.fitting.inference import stored_weights
from core.shipping.export.program import Stage, write_program
from core.shipping.serving.folders import values_of
from core.store.models import ModelCard, SavedModel
from core.study import Architecture, Dataset
from core.tasks import task_of
from core.tasks.words import WordRule

pytestmark = pytest.mark.slow

TEXTS = [
    "Dr. Ng didn't like it, at all!",
    "good",
    "The GOOD phone   costs $20 (in the U.S.).",
    "Qué día: 東京 was zzyzx-like 🙂",
    "a bad , bad phone " * 140,
]
TASKS = {
    "sentence": ("sentence", "class", "accuracy", "cnn"),
    "pair": ("pair", "class", "accuracy", "bilstm"),
    "number": ("pair", "number", "pearson", "bilstm"),
    "tagging": ("tagging", "tags", "entity_f1", "bilstm-crf"),
}
NAMES = [
    "probe:tfidf",
    "tokens:bert",
    "probe:bert",
    "probe:{vectors}",
    "{vectors}",
    "probe:elmo:{elmo}",
    "elmo:{elmo}",
    "random",
    "bert",
    "finetuned",
]
CASES = [(name, task) for name in NAMES for task in ("sentence", "pair", "tagging")]
CASES.remove(("probe:tfidf", "tagging"))
CASES += [("probe:tfidf", "number"), ("random", "number"), ("probe:majority", "sentence")]


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    file, rng = tmp_path_factory.mktemp("vectors") / "words.txt", np.random.default_rng(0)
    words = ["the", "The", "good", "bad", "phone", "n't", ",", "like", "día"]
    file.write_text(
        "".join(f"{w} {' '.join(map(str, rng.normal(size=6)))}\n" for w in words), encoding="utf-8"
    )
    return file


def untrained(name, task_name, bert):
    """A model of that name with random weights, and its texts. It has met only the first three."""
    kind, target, score, head = TASKS[task_name]
    labels, rng = () if target == "number" else ("a", "b", "c"), np.random.default_rng(0)
    dataset = Dataset(
        name="d", title="d", kind=kind, target=target, labels=labels, score=score, rows={}, fingerprint=""
    )
    task, parser = task_of(dataset), None if kind == "tagging" else Parser()
    rule = None if parser else WordRule.learn(["Dr.", "n't"])
    sent = [Example(text, text_b=TEXTS[at - 1] if kind == "pair" else None) for at, text in enumerate(TEXTS)]
    met = [replace(each, tokens=rule.split(each.text)) if rule else each for each in sent[:3]]
    workspace = Workspace(task, inputs_for(task, text_table(met, parser)), 0, "cpu")
    choice, offsets = resolve(name, task, bert), task.offsets(met)
    shape = Architecture(
        head="linear" if name == "finetuned" else head, width=8, layers=2, projection=5, dropout=0
    )
    contender = kind_of(choice).contenders(choice, workspace)[0]
    if choice.cross_validated:
        gold = task.gold(np.arange(offsets[-1]) % 3, offsets)
        solver = next(
            kind_of(choice).features([contender], workspace, gold, np.arange(3), lambda share: None)
        )
        solved = solver.solve(np.ones((1, offsets[-1]), np.float32), np.ones(1))
        weights = solved.constants | {
            k: rng.normal(0, 0.05, v.shape).astype(np.float32) for k, v in solved.last.items()
        }
    else:
        torch.manual_seed(0)
        network = build_head(shape, task, kind_of(choice).embed(contender, workspace), np.array([10.0, 30.0]))
        for own, parameter in network.named_parameters():
            parameter.data += torch.randn_like(parameter) * (0.01 if "body.model." in own else 0.2)
        weights = stored_weights(network) | kind_of(choice).constants(contender, workspace)
    card = ModelCard(
        contender=contender,
        dataset=dataset,
        architecture=shape,
        seed=0,
        parser=parser and parser.name,
        word_rule=rule,
    )
    return SavedModel(card, weights), sent


def assert_ships_alike(saved, sent, folder, int8=False, tolerance=3e-3):
    model = load_model(saved, "cpu")
    model.avoid_bf16()
    exported = model.export(folder, int8)
    write_program(folder, [Stage(saved, exported)])
    shipped = runpy.run_path(str(folder / "predict.py"))["Model"]()
    answers = [shipped.predict(each.texts if each.text_b else each.text) for each in sent]
    read = [model.read(each) for each in sent]
    expected = model.predict(read)
    assert exported.int8 == int8
    assert values_of(model.task, answers) == pytest.approx(expected.values, rel=tolerance, abs=tolerance)
    if expected.confidence is not None:
        least = np.minimum.reduceat(expected.confidence, model.task.offsets(read)[:-1])
        assert [each["confidence"] for each in answers] == pytest.approx(least, abs=tolerance)
    json.dumps(answers, allow_nan=False)


@pytest.mark.parametrize(("name", "task"), CASES)
def test_a_kind_answers_alike_when_shipped(name, task, vectors, tiny_bert, tiny_elmo, tmp_path):
    assert_ships_alike(*untrained(name.format(vectors=vectors, elmo=tiny_elmo), task, tiny_bert), tmp_path)


def test_a_sentence_model_reads_a_pairs_texts_apart_and_ships_so(tiny_bert, tmp_path):
    saved, sent = untrained("probe:minilm", "number", tiny_bert)
    assert saved.card.contender.reads_apart and saved.card.contender.truncated_rows == 1
    assert not untrained("probe:bert", "pair", tiny_bert)[0].card.contender.reads_apart
    assert_ships_alike(saved, sent, tmp_path)
    product = np.repeat(np.float32([0, 0, 0, 1]), saved.card.contender.dimension)[:, None]
    cosine = load_model(replace(saved, weights={"matrix": product, "bias": np.float32([0])}), "cpu")
    same, other = cosine.predict([Example(TEXTS[0], text_b=text) for text in TEXTS[:2]]).values
    assert same == pytest.approx(1, abs=1e-3) and other < 0.9


def test_a_cut_encoder_in_int8_is_close_and_a_third_of_the_size(tiny_bert, tmp_path):
    saved, sent = untrained("probe:bert", "sentence", tiny_bert)
    assert_ships_alike(saved, sent[:3], tmp_path, int8=True, tolerance=0.03)  # the other two are near ties
    coarse = (tmp_path / "encoder.weights").stat().st_size
    load_model(saved, "cpu").export(tmp_path, False)
    assert 3 * coarse < (tmp_path / "encoder.weights").stat().st_size


@pytest.mark.parametrize("architecture", ["distilbert", "roberta", "modernbert"])
def test_other_encoders_answer_alike(architecture, tiny_bert, tmp_path):
    inputs = {} if architecture == "roberta" else {"model_input_names": ["input_ids", "attention_mask"]}
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert, **inputs)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), pad_token_id=0, initializer_range=0.3, **sizes
    )
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")
    assert_ships_alike(*untrained("probe:bert", "pair", str(tmp_path / "encoder")), tmp_path)
    for file in filter(Path.is_file, tmp_path.iterdir()):
        content = file.read_bytes()
        assert not any(
            os.fsencode(path) in content for path in (tmp_path, sys.prefix, Path(core.__file__).parent)
        )


def test_a_model2vec_model_answers_alike(tiny_bert, tmp_path):
    from model2vec import StaticModel

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_bert).backend_tokenizer
    table = np.random.default_rng(0).normal(size=(tokenizer.get_vocab_size(), 8)).astype(np.float32)
    StaticModel(table, tokenizer).save_pretrained(tmp_path / "static")
    assert_ships_alike(*untrained(f"model2vec:{tmp_path / 'static'}", "sentence", tiny_bert), tmp_path)


def test_every_word_of_a_packed_binary_vector_file_ships(tmp_path):
    rng, words = np.random.default_rng(0), ["good", "the", "bad", "día"]
    rows = (f"{word} ".encode() + rng.normal(size=6).astype("<f4").tobytes() for word in words)
    (tmp_path / "words.bin.gz").write_bytes(gzip.compress(b"4 6\n" + b"".join(rows)))
    assert_ships_alike(*untrained(f"probe:{tmp_path / 'words.bin.gz'}", "sentence", "bert"), tmp_path)
