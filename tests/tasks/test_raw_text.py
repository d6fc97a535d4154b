"""A tagger's words follow from the text alone, in training and in new text."""

import json
import runpy
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core.corpus import spans
from core.data.load import load_corpus
from core.data.tagging.character_spans import CHARACTERS, Entity, counting_unit, tokenise
from core.errors import ModelError
from core.shipping.delivery import folder
from core.store.models import SavedModel
from core.tasks.words import WordRule

# Each has the words of a sentence, and which of them are a name.
SENTENCES = {
    "前天赵敏在Ibis住了2晚。": ("前 天 赵 敏 在 Ibis 住 了 2 晚 。", 2, 4),
    "きのう田中さんが来た": ("き の う 田 中 さ ん が 来 た", 3, 5),
    "วันนี้สมชายมา": ("วั น นี้ ส ม ช า ย ม า", 3, 8),
    "어제 김민수가 왔다.": ("어 제 김 민 수 가 왔 다 .", 2, 5),
    "कल सीता दिल्ली गईं।": ("कल सीता दिल्ली गईं ।", 1, 2),
    "Ask Sean O'Hara.": ("Ask Sean O ' Hara .", 1, 5),
}


def read(file, content):
    file.write_text(content, encoding="utf-8")
    return load_corpus(file)


@pytest.mark.parametrize("text", SENTENCES)
def test_a_span_file_is_split_as_new_text_will_be(text, tmp_path):
    spaced, first, stop = SENTENCES[text]
    words = tuple(spaced.split())
    span = [text.index(words[first]), text.index(words[stop - 1]) + len(words[stop - 1]), "PER"]
    rows = (json.dumps({"text": text, "label": label}) for label in ([span], []))
    named, plain = read(tmp_path / "spans.jsonl", "\n".join(rows)).train
    assert named.tokens == plain.tokens == WordRule.learn(words).split(text) == words
    assert (named.text, spans(named.tags)) == (text, [(first, stop, "PER")])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("aB1 \n.'#_中か한กัि\u0301क，。🙂\u200d", min_size=1), st.integers(0, 12), st.integers(1, 6))
def test_no_span_moves_a_token(text, start, length):
    found = [Entity(start, start + length, "X", None)] if start + length <= len(text) else []
    tokens = tokenise(text, found, "line 1").tokens
    assert tokens == tokenise(text, [], "line 1").tokens == WordRule.learn(tokens).split(text)


def test_of_two_entities_in_one_word_the_longer_takes_it():
    found = tokenise("add 250g", [Entity(4, 7, "AMOUNT", None), Entity(7, 8, "UNIT", None)], "line 1")
    assert found.tags == ("O", "B-AMOUNT")
    overlapped, widened = sorted(found.mends)
    assert "overlapping" in overlapped and "Widened" in widened


def test_thai_offsets_are_not_doubted_for_lying_between_letters():
    assert counting_unit([("ที่สมชาย ok", [Entity(3, 7, "PER", None)])]) == CHARACTERS


def test_a_files_own_chinese_words_become_letters(tmp_path):
    rows = [{"tokens": ["前天", "赵敏", "3.5", "点"], "tags": ["O", "B-PER", "O", "O"]}] * 2
    example = read(tmp_path / "tokens.jsonl", "\n".join(map(json.dumps, rows))).train[0]
    assert example.tokens == WordRule.learn(example.tokens).split("前天赵敏3.5点")
    assert example.tags == ("O", "O", "B-PER", "I-PER", "O", "O")


def test_a_stored_rule_splits_as_its_model_was_trained():
    stored = WordRule(splits_every_mark=True, splits_clitics=False, abbreviations=())
    assert stored.split("सीता 前天") == ("स", "ी", "त", "ा", "前天")


@pytest.fixture(scope="module")
def study(new_home):
    home, rows = new_home(), []
    names = ["赵敏", "孙立", "Sean O'Hara"]
    for before, name, after in product(
        ["前天", "今天早上", "听说", "我和", "后来"], names, "来走哭笑病到赢输"
    ):
        span = [len(before), len(before + name), "PER"]
        rows.append(json.dumps({"text": f"{before}{name}{after}了。", "label": [span]}))
    (home / "names.jsonl").write_text("\n".join(rows))
    known = ["赵", "敏", "孙", "立", "Sean", "O", "'", "Hara"]
    vectors = (" ".join([word, *(str(int(word == other)) for other in known)]) for word in known)
    (home / "letters.txt").write_text("\n".join(vectors), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORTHIT_HOME", str(home))
        patch.setenv("WORTHIT_COSTS", "0")
        options = {
            "embeddings": [f"probe:{home / 'letters.txt'}"],
            "fractions": [1],
            "options": core.ReadOptions(language="en"),
            "device": "cpu",
        }
        core.run(home / "names.jsonl", home / "study", preset="look", **options)
    return home / "study"


def test_entities_come_back_as_they_stand_in_raw_text(study, tmp_path):
    core.ship(study, tmp_path / "model")
    shipped, text = (
        runpy.run_path(str(tmp_path / "model" / "predict.py"))["Model"](),
        " 听说Sean  O'Hara来了。",
    )
    entity = {"start": 2, "end": 6, "type": "PER", "text": "Sean  O'Hara", "start_char": 3, "end_char": 15}
    (found,) = core.predict(study, [text], device="cpu")
    (answer,) = found.answers.values()
    assert shipped.predict(text)["entities"] == [*map(vars, answer.entities)] == [entity]
    assert [each["text"] for each in shipped.predict(["听说", "赵敏", "来了", "。"])["entities"]] == ["赵敏"]


def test_a_tagger_that_would_find_nothing_in_raw_text_is_not_shipped(study, tmp_path, monkeypatch):
    by_clause, shipment_of = WordRule.learn(["plain"]), folder.Shipment

    def with_another_rule(*args):
        shipment = shipment_of(*args)
        (part,) = shipment.parts
        part.saved = SavedModel(part.saved.card.replace(word_rule=by_clause), part.saved.weights)
        return shipment

    monkeypatch.setattr(folder, "Shipment", with_another_rule)
    with pytest.raises(ModelError, match="in raw text, the folder's words fit only 0 of"):
        core.ship(study, tmp_path / "model")
    assert not (tmp_path / "model").exists()
