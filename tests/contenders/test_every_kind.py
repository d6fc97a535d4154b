"""Every kind of contender, on every task that it claims, is held to the same behaviour."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import core
from core.corpus import Example
from core.data.load import load_corpus
from core.models import contenders
from core.shipping.serving.saved import model_file, saved_model
from core.store import parts
from core.store.models import SavedModel, read_model
from core.store.read import Study
from core.study import FULL

STORED = Path(__file__).parents[1] / "release" / "format-1"
DATA = {"classes": "sentences.csv", "pair values": "pairs.csv", "tags": "tagging.conll"}
NAMES = {
    "majority": ["majority", "probe:majority"],
    "tfidf": ["tfidf", "probe:tfidf"],
    "overlap": ["overlap"],
    "random": ["random"],
    "finetuned": ["finetuned", "tuned:bert@1"],
    "taught": ["taught:bert@1"],
    "taught-table": ["taught:bert@0"],
    "elmo": ["elmo:{elmo}"],
    "elmo-probe": ["probe:elmo:{elmo}"],
    "adapted": ["adapted:bert"],
    "adapted-finetuned": ["finetuned:adapted:bert"],
    "setfit": ["setfit:bert"],
    "token-table": ["tokens:bert"],
    "model2vec": ["model2vec:{static}"],
    "pooled": ["probe:glove"],
    "probe": ["probe:bert"],
    "start-probe": ["start:bert"],
    "static": ["glove"],
    "contextual": ["bert"],
}
NOT_FOR = {
    "classes": {"overlap"},
    "pair values": {"overlap", "majority", "start-probe", "setfit"},
    "tags": {"overlap", "majority", "start-probe", "setfit", "tfidf", "taught-table"},
}


@pytest.fixture(scope="module")
def static_model(tmp_path_factory, tiny_bert):
    from model2vec import StaticModel
    from transformers import AutoTokenizer

    tokenizer, folder = (
        AutoTokenizer.from_pretrained(tiny_bert).backend_tokenizer,
        tmp_path_factory.mktemp("static"),
    )
    vectors = np.random.default_rng(0).standard_normal((tokenizer.get_vocab_size(), 16), np.float32)
    StaticModel(vectors, tokenizer).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module", params=DATA)
def trained(request, new_home, static_model, tiny_elmo, tiny_bert, brief_training):
    from core.models.contenders import setfit

    families = [family for family in NAMES if family not in NOT_FOR[request.param]]
    names = [
        name.format(static=static_model, elmo=tiny_elmo) for family in families for name in NAMES[family]
    ]
    data, home = STORED / DATA[request.param], new_home()
    backwards = [[" ".join(text.split()[::-1]) for text in row.texts] for row in load_corpus(data).train[:40]]
    pd.DataFrame(backwards).rename(columns={0: "text", 1: "text_b"}).to_csv(home / "more.csv", index=False)
    with brief_training(steps=12) as patch:
        patch.setattr(setfit, "_MOST_STEPS", 4)
        patch.setattr(
            "core.shipping.serving.footprints.Footprints.start", lambda self, each: None
        )  # a process each
        patch.setenv("WORTHIT_HOME", str(home))
        report = core.run(
            data,
            embeddings=names,
            encoder=tiny_bert,
            unlabelled=home / "more.csv",
            fractions=[1],
            device="cpu",
        )
    return Study(report.path), set(families)


def test_this_file_names_every_kind():
    assert set(NAMES) == {kind.family for kind in contenders.KINDS}


def test_a_kind_claims_exactly_the_tasks_that_it_ran_on(trained):
    study, families = trained
    assert {each.family for each in (*study.manifest.rungs, *study.manifest.trained)} == families
    assert {kind.family for kind in contenders.KINDS if kind.applies(study.task)} == families


def alone(study, contender, folder, fold=None):
    """From a copy of its one file."""
    return contenders.load_model(
        SavedModel(*read_model(shutil.copy(model_file(study, contender, fold=fold), folder))), "cpu"
    )


def test_a_held_out_model_stands_alone_and_repeats_its_stored_answers(trained, tmp_path):
    study, _ = trained
    for contender in study.manifest.trained:
        found = alone(study, contender, tmp_path).predict(study.examples(study.rows("test")))
        stored = study.predicted(study.runs_at(contender.key, FULL)[0])
        np.testing.assert_allclose(found.values, stored, atol=0.02, err_msg=contender.key)


def test_a_folds_model_stands_alone_and_repeats_its_stored_answers(trained, tmp_path):
    study, _ = trained
    for contender in (each for each in study.manifest.rungs if each.by_fold):
        tested = study.view([contender], "test")
        found = alone(study, contender, tmp_path, fold=0).predict(tested.examples(tested.rows("test")))
        stored = tested.predicted(tested.runs_at(contender.key, FULL)[0])
        np.testing.assert_allclose(found.values, stored, atol=0.02, err_msg=contender.key)


def test_a_linear_model_stands_alone_and_fits_its_rows_better_than_out_of_fold(trained, tmp_path):
    look = parts.look(trained[0])
    gold, examples = look.gold("test"), look.examples(look.rows("test"))
    for rung in (each for each in look.manifest.trained if not each.by_fold):
        refitted = alone(look, rung, tmp_path).predict(examples).values
        out_of_fold = look.predicted(look.runs_at(rung.key, FULL)[0])
        misses, unseen_misses = (look.task.misses(gold, each).sum() for each in (refitted, out_of_fold))
        assert misses < max(unseen_misses, 1) or rung.role == "floor", rung.key


def test_any_text_gets_an_answer(trained):
    study, _ = trained
    second = "qzx" if study.dataset.kind == "pair" else None
    for contender in (*study.manifest.rungs, *study.manifest.trained):
        model = contenders.load_model(saved_model(study, contender), "cpu")
        examples = [
            model.read(Example(text, text_b=second)) for text in ("\u200b", "qzxjv", "日本語 👍 " * 300)
        ]
        assert study.task.holds(model.predict(examples).values), contender.key


@pytest.mark.parametrize("place", [20, 0.5, -4096])
def test_overwritten_weights_are_refused(trained, tmp_path, place):
    study = Study(
        shutil.copytree(
            trained[0].path,
            tmp_path / "study",
            ignore=shutil.ignore_patterns("*tuned*", "taught*", "setfit*", "adapted*"),
        )
    )
    file = model_file(study, study.contender("glove"))
    content = bytearray(file.read_bytes())
    start = int(place * len(content)) if place == 0.5 else place % len(content)
    content[start : start + 4096] = bytes(4096)
    file.write_bytes(content)
    with pytest.raises(core.WorthitError, match=r"model\.safetensors is damaged"):
        saved_model(study, study.contender("glove"))


@pytest.mark.slow
def test_tfidf_predicts_without_torch():
    script = (
        "import sys, core; from core.shipping.serving.saved import open_model; from core.store.library "
        "import open_study;"
        "from core.corpus import Example; study = open_study('sample');"
        "model = open_model(study, study.contender('tfidf'), 'cpu');"
        "print(model.predict([Example('Superb.')]).values, 'torch' in sys.modules)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=STORED.parents[2], capture_output=True, text=True, check=True
    )
    assert ended.stdout.split() == ["[1]", "False"]


def test_an_unknown_kind_can_be_read_about_and_never_run(tmp_path):
    study = shutil.copytree(STORED / "sentences", tmp_path / "study")
    manifest = Study(study).manifest.model_dump_json().replace('"family":"random"', '"family":"hologram"')
    (study / "study.json").write_text(manifest)
    assert "random" in core.report(study).contenders
    for attempt in (lambda: core.predict(study, ["fine"], embeddings=["random"]), lambda: core.extend(study)):
        with pytest.raises(core.WorthitError, match="of the kind 'hologram'"):
            attempt()


def test_a_model_refuses_another_tokenizer(tmp_path):
    study = shutil.copytree(STORED / "sentences", tmp_path / "study")
    (study / "study.json").write_text(
        (study / "study.json").read_text().replace("en_core_web_sm", "de_core_news_sm")
    )
    with pytest.raises(core.WorthitError, match="trained on the words of de_core_news_sm"):
        core.predict(study, ["fine"], embeddings=["random"], device="cpu")
