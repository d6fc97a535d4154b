"""Folders of splits, and dev and test files that follow train."""

import pytest

from core.data.load import load_corpus
from core.data.options import ReadOptions
from core.errors import DataError

TRAIN = "text,label\nBoils fast,good\nLeaks a little,bad\nPours well,good\n"
DEV = "text,label\nStays cool,good\nRusts early,bad\n"
TEST = "text,label\nHums loudly,bad\n"


def sizes(corpus):
    return len(corpus.train), len(corpus.dev), len(corpus.test)


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "dev.csv", "test.csv"),
        ("Kettle_Train.csv", "kettle-val.csv", "kettleTest.csv"),
        ("eng.train", "eng.testa", "eng.testb"),
        ("k17train.txt", "k.valid.txt", "latest.test.txt"),
        ("training/part.csv", "validation/part.csv", "test/part.csv"),
    ],
)
def test_splits_are_found_by_name(write, tmp_path, names):
    for name, content in zip((*names, "train.py", "latest.csv"), (TRAIN, DEV, TEST, "", ""), strict=True):
        write(f"kettles/{name}", content)
    corpus = load_corpus(tmp_path / "kettles")
    assert (corpus.name, sizes(corpus)) == ("kettles", (3, 2, 1))


@pytest.mark.parametrize(
    "test",
    [
        None,
        "index,text\n0,Hums loudly\n1,Looks smart\n",
        "text,label\nHums,-1\n",
        "text,label\nHums,\n",
        "Hums loudly\n",
    ],
)
def test_dev_stands_in_for_a_missing_or_unlabelled_test(write, tmp_path, test):
    write("train.csv", TRAIN)
    write("dev.csv", DEV)
    if test:
        write("test.csv", test)
    corpus = load_corpus(tmp_path)
    assert sizes(corpus) == (3, 0, 2)
    assert "dev.csv is the test set" in corpus.reading


def test_files_given_by_hand_keep_their_roles(write, tmp_path):
    train, dev = write("set/train.csv", TRAIN), write("held.csv", DEV)
    assert sizes(load_corpus(train, dev=dev)) == sizes(load_corpus(train.parent, dev=dev)) == (3, 2, 0)
    with pytest.raises(DataError, match=r"bare\.csv: .*no column 'label'"):
        load_corpus(train, test=write("bare.csv", "id,text\n1,Hums loudly\n"))


@pytest.mark.parametrize(
    "test",
    [
        "Label;Text\nBAD;Hums, loudly\n",
        '"Hums, loudly",Bad\n',
        '{"text": "Hums, loudly", "label": "bad"}',
        "__label__bad Hums, loudly",
    ],
)
def test_a_tiny_test_file_in_any_dialect_gets_trains_labels(write, test):
    corpus = load_corpus(write("a.csv", TRAIN), test=write("b.txt", test))
    assert [(example.text, example.label) for example in corpus.test] == [("Hums, loudly", "bad")]


def test_a_headerless_test_file_loses_no_row_to_a_guessed_header(write):
    train = write("a.csv", "Boils fast;good\nLeaks, a little;bad\nPours well;good\nRusts;bad\n")
    corpus = load_corpus(train, test=write("b.csv", "Smart;good\nHums;bad\nDrips;bad\n"))
    assert [example.label for example in corpus.test] == ["good", "bad", "bad"]


def test_whole_scores_in_test_stay_a_regression(write):
    corpus = load_corpus(
        write("a.csv", "text,score\na b,0.5\nc d,2\n"), test=write("b.csv", "text,score\ne f,3\n")
    )
    assert (corpus.regression, corpus.test[0].label) == (True, "3")


def test_minus_one_is_a_real_label_where_train_has_it(write):
    assert (
        load_corpus(write("a.txt", "1 up\n-1 down\n"), test=write("b.txt", "-1 low\n")).test[0].label == "-1"
    )


def test_splits_that_do_not_match_are_refused(write):
    with pytest.raises(DataError, match="share nothing"):
        load_corpus(write("a.csv", TRAIN), test=write("b.csv", "text,label\nHums,0\nSmart,1\n"))
    with pytest.raises(DataError, match=r"b\.csv"):
        load_corpus(write("a.conll", "Lima B-LOC\nis O\n"), test=write("b.csv", DEV))


def test_line_aligned_folders_hold_intents_and_slots(write, tmp_path):
    for split in ("train", "valid", "test"):
        write(f"{split}/seq.in", "dim  the lamp \nring ada\n")
        write(f"{split}/seq.out", "O O B-device \nO B-person\n")
        write(f"{split}/label", "Dim\nCall\n")
    intents, slots = load_corpus(tmp_path), load_corpus(tmp_path, options=ReadOptions(task="tagging"))
    assert (intents.train[0].text, intents.train[0].label, sizes(intents)) == (
        "dim the lamp",
        "Dim",
        (2, 2, 2),
    )
    assert slots.test[1].tags == ("O", "B-person")
    assert load_corpus(tmp_path / "train/seq.in").train == intents.train
    write("train/label", "Dim\n")
    with pytest.raises(DataError, match="2 lines and label has 1"):
        load_corpus(tmp_path)


def test_unclear_folders_and_missing_paths(write, tmp_path):
    write("a.csv", TRAIN)
    assert sizes(load_corpus(tmp_path)) == (3, 0, 0)
    write("b.csv", TRAIN)
    with pytest.raises(DataError, match=r"'train' in its name.*a\.csv, b\.csv"):
        load_corpus(tmp_path)
    write("a_train.csv", TRAIN)
    write("b_train.csv", TRAIN)
    with pytest.raises(DataError, match="several train files"):
        load_corpus(tmp_path)
    with pytest.raises(DataError, match=r"--test .*gone\.csv"):
        load_corpus(tmp_path / "a.csv", test=tmp_path / "gone.csv")
    with pytest.raises(DataError, match="Did you mean banking77"):
        load_corpus("banking")
    with pytest.raises(DataError, match="No such file"):
        load_corpus("x" * 5000)
