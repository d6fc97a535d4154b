import gzip
import io
import json
import random
import zipfile

import numpy as np
import pytest
import torch

import core
from benchmarks.questions import library_scores
from core.corpus import Corpus, Example
from core.data.splits.making import make_splits
from core.models.embeddings.contextual import Encoder
from core.models.embeddings.inputs import inputs_for
from core.models.embeddings.texts import text_table
from core.models.nn.batch import Batch
from core.models.nn.spans import AttentiveSpans
from core.scoring import answer_credit
from core.shipping.export.encoder import export_encoder
from core.shipping.runtime.overlap import overlap_scores
from core.shipping.runtime.passage import LONGEST_ANSWER, PASSAGE_WORD, best_span
from core.shipping.runtime.passage_encoder import PassageEncoder
from core.store.read import Study
from core.study import Architecture, Dataset
from core.tasks import task_of
from core.tasks.answer_keys import answer_tokens, span_value

BITS = ["the", "The", "a", "an", "cat", "Cat", "1,000", "U.S.", "well-known", "(", ")", "–", "’s", "é", "."]
ROWS = {"train": 1, "dev": 1, "test": 1}
TASK = task_of(
    Dataset(
        name="q",
        title="q",
        kind="pair",
        target="span",
        labels=(),
        score="answer_f1",
        rows=ROWS,
        fingerprint="",
    )
)


def test_the_scorer_agrees_with_torchmetrics_on_every_span():
    draw = random.Random(0)
    for _ in range(40):
        passage = "".join(draw.choice(BITS) + draw.choice([" ", " ", "", "\n"]) for _ in range(7)).strip()
        places = (sorted(draw.sample(range(len(passage) + 1), 2)) for _ in range(draw.choice([0, 1, 1, 3])))
        answers = tuple((start, end) for start, end in places if passage[start:end].strip())
        example, words = Example("Who?", text_b=passage, answers=answers), len(PASSAGE_WORD.findall(passage))
        values = [0, *(span_value(first, stop) for stop in range(words + 1) for first in range(stop))]
        # As SQuAD 2.0's script does, an answer that has no token is passed over.
        wanted = [passage[start:end] for start, end in answers if answer_tokens(passage[start:end])]
        expected = [
            library_scores(said, wanted)
            for said in (TASK.answer(example, np.array([value]), None).worded({}) for value in values)
        ]
        gold = TASK.gold_of([example]).take(np.zeros(len(values), int))
        np.testing.assert_allclose(answer_credit(gold, np.array(values)).T, expected, atol=1e-6)


def test_chinese_is_scored_by_character():
    gold = TASK.gold_of([Example("谁？", text_b="他在北京大学读书。", answers=((2, 6),))])
    assert answer_tokens("北京 2008") == ("北", "京", "2008")
    assert answer_credit(gold, np.array([span_value(2, 4)]))[:, 0] == pytest.approx([2 / 3, 0])


@pytest.mark.parametrize("allows_none", [False, True])
def test_decoding_finds_the_span_that_brute_force_does(allows_none):
    rng = np.random.default_rng(0)
    for words in (1, 2, 9, 120) * 10:
        scores = rng.normal(rng.choice([-3, 0]), 1, (words, 2))
        spans = {
            (first, last + 1): scores[first, 0] + scores[last, 1]
            for first in range(words)
            for last in range(first, min(words, first + LONGEST_ANSWER))
        } | ({(0, 0): 0} if allows_none else {})
        assert best_span(scores, allows_none)[:2] == max(spans, key=spans.get)


def test_the_floor_answers_with_the_new_words_beside_the_questions():
    passage = "Rain fell on Monday, and on it went for a day or two. The old mill was built by Ada Byron."
    first, stop, _ = best_span(overlap_scores("Who built the old mill?", passage), allows_none=False)
    assert PASSAGE_WORD.findall(passage)[first:stop] == ["Ada", "Byron"]


def test_a_long_passage_is_read_whole_in_windows_and_shipped_alike(tiny_bert, tmp_path):
    encoder, passage = Encoder(tiny_bert, torch.device("cpu")), " ".join(f"item{n}," for n in range(60))
    encoder.limit, encoder.cpu_bf16 = 48, False
    example = Example("Which unpronounceable item?", text_b=passage)
    (pieces,) = inputs_for(TASK, text_table([example], None)).pieces(encoder)
    windows = list(encoder.windows(pieces))
    assert len(windows) > 4 and max(len(window.ids) for window, _ in windows) == 48
    assert np.concatenate([window.ids[kept] for window, kept in windows]).tolist() == pieces.ids.tolist()
    export_encoder(tmp_path, encoder, {}, int8=False)
    shipped = PassageEncoder(tmp_path, 48, encoder.tokenizer.unk_token_id)([*example.texts])
    assert [len(each) for each in shipped] == [4, 120]
    np.testing.assert_allclose(np.concatenate(shipped), encoder.encode([pieces])[0], atol=5e-3)


def test_a_passage_stays_on_one_side():
    draw = random.Random(0)
    passages = ["".join(draw.choices("abcdefghij ", k=80)) for _ in range(30)]
    rows = [
        Example(f"What {word}?", "x", "x " + passage, answers=((0, 1),))
        for passage in passages
        for word in ("is it", "came first", "went wrong")
    ]
    splits = make_splits(Corpus("q", "pair", rows, target="span"), 0)
    sides = [{row.text_b for row in own} for own in splits.examples.values()]
    assert all(sides) and sum(map(len, sides)) == len(set(splits.groups)) == 30


def test_the_head_ignores_a_rows_batch_and_learns_no_answer_too():
    torch.manual_seed(0)
    head = AttentiveSpans(6, Architecture(head="span", width=4, projection=4, dropout=0), TASK)
    vectors, lengths = torch.randn(19, 6), np.array([2, 9, 5, 3])
    batch = Batch(vectors, np.arange(19), lengths)
    first, second = head(batch).split([9, 3])
    torch.testing.assert_close(first, head(Batch(vectors, np.arange(11), lengths[:2])))
    torch.testing.assert_close(second, head(Batch(vectors, np.arange(11, 19), lengths[2:])))
    span, none = (torch.cat([torch.zeros(1, 2), each]).log_softmax(0) for each in (first, second))
    loss = head.loss(head(batch), batch, torch.tensor([span_value(2, 5), 0]))
    torch.testing.assert_close(loss, -(span[1 + 2, 0] + span[1 + 4, 1] + none[0].sum()) / 4)


@pytest.mark.slow
def test_predictions_are_matched_by_their_ids(tmp_path, monkeypatch):
    rows = [
        {
            "id": f"q{n}",
            "question": f"Who has {n}?",
            "context": f"Ann{n} has it, not Bo.",
            "answer": f"Ann{n}",
        }
        for n in range(60)
    ]
    (data := tmp_path / "asked.json").write_text(json.dumps(rows))
    study = Study(core.run(data, embeddings=["overlap"], fractions=[1], device="cpu").path)
    tested = [int(each.text[8:-1]) for each in study.examples(study.rows("test"))]
    answers = {f"q{n}": f"Ann{n}" for n in range(60)} | {f"q{tested[0]}": "Bo", f"q{tested[1]}": ""}

    def compare(answers):
        (file := tmp_path / "predictions.json").write_text(json.dumps(answers), encoding="utf-8-sig")
        return core.compare(study.path, file).curves[-1].score

    assert compare(answers) == pytest.approx(100 - 200 / len(tested))
    free = answers | {f"q{tested[2]}": f"Surely that is Ann{tested[2]}"}
    assert compare(free) == pytest.approx(100 - 260 / len(tested), abs=1e-3)
    with pytest.raises(core.WorthitError, match="None of the ids"):
        compare({"other": "Bo"})

    accented = json.dumps(answers | {"another": "Zoë's café"}, ensure_ascii=False, indent=1)
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("predictions.json", accented)
    for data in (
        zipped.getvalue(),
        gzip.compress(accented.encode()),
        *map(accented.encode, ("cp1252", "utf-16")),
    ):
        (file := tmp_path / "saved").write_bytes(data)
        assert core.compare(study.path, file).curves[-1].score == pytest.approx(100 - 200 / len(tested))
    monkeypatch.setattr("core.data.limits.MAX_FILE_BYTES", 100)
    with pytest.raises(core.WorthitError, match=r"saved.*limit of 100 bytes"):
        core.compare(study.path, file)
