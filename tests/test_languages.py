"""Text that is not English: which language it is, how its words are split, and which models it gets."""

import json
import runpy
from itertools import product

import pandas as pd
import pytest

import core
from core.corpus import Example
from core.data.language import language_code, language_of
from core.data.load import load_corpus
from core.models.contenders import look_names, paper_names
from core.models.embeddings.parser import Parser
from core.shipping.export.words import export_tokenizer
from core.shipping.runtime.spacy_words import SpacyWords
from core.slices import metrics_of
from core.slices.complexity import why_left_out
from core.store import parts
from core.store.read import Study
from core.study import Dataset
from core.tasks import task_of
from tests.pages import open_page

# Each language's good and bad openings, and the endings that follow any of them.
PHRASES = {
    "de": (
        ["Das Essen war hervorragend", "Wir haben uns sehr wohl gefühlt", "Der Kellner war freundlich"],
        ["Die Suppe war leider kalt", "Wir mussten viel zu lange warten", "Das Zimmer war schmutzig"],
        [", als wir in Berlin waren.", ", sagt meine Mutter.", " an diesem Abend.", " und es regnete."],
    ),
    "zh": (
        ["房间很干净", "服务员非常热情", "早餐很好吃"],
        ["房间又脏又小", "前台态度太差了", "晚上吵得睡不着"],
        ["，我们住了三个晚上。", "，这是我第一次来北京。", "，酒店就在火车站旁边。", "，朋友也这么说。"],
    ),
    "tr": (
        ["Yemekler çok lezzetliydi", "Odamız tertemizdi", "Çalışanlar güler yüzlüydü"],
        ["Çorba ne yazık ki soğuktu", "Çok uzun süre bekledik", "Oda kirli ve küçüktü"],
        [" ve üç gece kaldık.", ", annem de öyle diyor.", " ama hava yağmurluydu.", " geçen hafta sonu."],
    ),
}


def rows_in(language):
    good, bad, endings = PHRASES[language]
    return [
        (first + second + third, label)
        for label, openings in (("good", good), ("bad", bad))
        for first, second, third in product(openings, endings, endings)
    ]


def file_in(language, folder):
    pd.DataFrame(rows_in(language), columns=["text", "label"]).to_csv(folder / "rows.csv", index=False)
    return folder / "rows.csv"


@pytest.mark.parametrize("language", PHRASES)
def test_check_names_the_language_and_how_to_correct_it(language, cli, tmp_path):
    found = json.loads(cli("check", file_in(language, tmp_path), "--json").stdout)
    assert found["language"] == language
    assert sum("pass --language" in warning for warning in found["warnings"]) == 1


def test_the_users_language_takes_the_place_of_detection(cli, tmp_path):
    file = file_in("de", tmp_path)
    assert json.loads(cli("check", file, "--json", "--language", "Dutch").stdout)["language"] == "nl"
    assert json.loads(cli("check", "sample", "--json", "--language", "en-GB").stdout)["language"] == "en"
    refused = cli("check", file, "--language", "Elvish")
    assert refused.returncode == 2
    assert "--language 'Elvish' is not a known language" in refused.stderr
    assert language_code(" PT_br") == "pt"


def test_a_mixture_is_told_from_a_few_foreign_rows_and_from_no_language():
    english, german = list(load_corpus("sample").train[:96]), [Example(text) for text, _ in rows_in("de")]
    assert language_of([row for pair in zip(english, german, strict=True) for row in pair]) == "mul"
    assert language_of([*english, *german[:8]]) == "en"
    assert language_of([Example(f"w{n} id{7 * n} {n}") for n in range(100)]) is None


def test_a_pairs_language_is_that_of_both_texts():
    english, german = load_corpus("sample").train, [text for text, _ in rows_in("de")]
    assert language_of([Example(a.text, text_b=b) for a, b in zip(english, german, strict=False)]) == "mul"
    assert language_of([Example(f"A-{n}", text_b=text) for n, text in enumerate(german)]) == "de"


def test_plain_english_loads_no_identifier(monkeypatch):
    monkeypatch.setattr("core.data.language._identifier", None)
    assert language_of(load_corpus("sample").train) == "en"


@pytest.mark.parametrize(
    ("language", "vectors", "small"),
    [
        (None, ["glove"], "minilm"),
        ("de", ["spacy-de"], "multilingual-minilm"),
        ("no", ["spacy-nb"], "multilingual-minilm"),
        ("sv", [], "multilingual-minilm"),
        ("mul", [], "multilingual-minilm"),
        ("ta", [], None),  # only BERT knows Tamil
    ],
)
def test_the_default_models_know_the_language(language, vectors, small):
    about = {"name": "d", "title": "d", "kind": "sentence", "target": "class", "score": "accuracy"}
    task = task_of(Dataset(**about, labels=("a", "b"), rows={}, fingerprint="", language=language))
    encoders = [f"tokens:{small}", f"probe:{small}"] if small else []
    encoders += ["probe:e5-small"] * (language is None)
    assert look_names(task)[2:] == (*(f"probe:{name}" for name in vectors), *encoders, "probe:bert")
    assert paper_names(task, "cpu") == ("bert", *vectors, "random", "tfidf", "majority")


@pytest.mark.parametrize(
    ("language", "text", "words", "content"),
    [
        ("tr", "Oda ve çorba, soğuktu!", "Oda ve çorba , soğuktu !", "Oda çorba soğuktu"),
        ("th", "ห้องดี 5 ดาว", "ห้ อ ง ดี 5 ด า ว", None),
        ("mul", "Good 酒店很好!", "Good 酒 店 很 好 !", None),
        ("sw", "Chakula ni kitamu.", "Chakula ni kitamu .", None),  # spaCy has no rules of its own for it
    ],
)
def test_a_language_without_a_parser_has_words_that_ship(language, text, words, content, tmp_path):
    parser = Parser(language)
    (found,) = parser.annotate([Example(text)], parse=False)
    assert found["words"] == words.split()
    if content:
        assert [
            w for w, kept in zip(found["words"], found["content"], strict=True) if kept
        ] == content.split()
    settings = export_tokenizer(tmp_path, parser).as_json["settings"]
    assert SpacyWords(tmp_path, **settings)([text]) == [words.split()]


def look_at(language, folder, names):
    return core.run(file_in(language, folder), preset="look", embeddings=names, fractions=[1], device="cpu")


@pytest.mark.slow
def test_german_has_its_own_parser_and_vectors_and_keeps_its_language(tmp_path):
    report = look_at("de", tmp_path, ["spacy-de"])
    study = Study(report.path)
    assert study.manifest.parser == "de_core_news_md-3.8.0"
    assert report.contenders == {"spacy-de-pooled": "spaCy's German vectors pooled"}
    assert study.manifest.rungs[0].coverage > 0.95
    assert "complexity" in metrics_of(parts.look(study))
    assert not [each for each in report.verdict.findings if each.kind == "language"]
    answers = core.predict(study.path, ["Die Suppe war kalt und schmutzig."], device="cpu")
    assert answers[0].answers["spacy-de-pooled"].label == "bad"
    with pytest.raises(core.WorthitError, match="made with another language"):
        core.run(tmp_path / "rows.csv", options=core.ReadOptions(language="nl"), embeddings=["tfidf"])


@pytest.mark.slow
def test_complexity_is_left_out_with_the_reason(tmp_path):
    study = Study(look_at("tr", tmp_path, ["tfidf", "majority"]).path)
    assert list(metrics_of(parts.look(study))) == ["ambiguity", "unseen"]
    assert "none for Turkish" in why_left_out(study)
    page = open_page("slices?study=rows")
    assert any("none for Turkish" in each.proto.body for each in page.get("html"))
    for link in ("examples?study=rows", "benchmarks?section=yours&study=rows"):
        assert not open_page(link).exception


@pytest.mark.slow
def test_chinese_is_split_into_words_and_they_and_its_tfidf_ship(tmp_path):
    study = Study(look_at("zh", tmp_path, ["tfidf"]).path)
    assert "酒店" in {word for words in study.all_texts["words"].to_pylist() for word in words}
    step = export_tokenizer(tmp_path, Parser("zh"))
    assert step.needs == ("spacy_pkuseg",)
    texts, words = (study.all_texts[name].to_pylist() for name in ("text", "words"))
    assert SpacyWords(tmp_path, **step.as_json["settings"])(texts) == words
    core.ship(study.path, tmp_path / "model", model="tfidf")
    model = runpy.run_path(str(tmp_path / "model" / "predict.py"))["Model"]()
    # No run of two letters here was in training.
    assert [model.predict(text)["label"] for text in ("脏，差", "净，热")] == ["bad", "good"]
