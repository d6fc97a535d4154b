import pytest

from core.corpus import Corpus, Example
from core.data.checks import check_corpus


def rows(count, labels="ab", text="this is the remark with number {}"):
    return [Example(text.format(n), labels[n % len(labels)]) for n in range(count)]


def test_a_sound_corpus_has_no_findings():
    assert check_corpus(Corpus("x", "sentence", rows(200), test=rows(100, text="and that was case {}"))) == []


@pytest.mark.parametrize(
    ("train", "test", "finding"),
    [
        (rows(6), [], "Too few rows to train on: 6."),
        (rows(200, "aaaaaaaaab"), [], "'a' has 180 training rows (90%)"),
        ([*rows(200), Example("odd one", "c")], [], "fewer than 10 training rows: 'c' (1)"),
        (rows(200) + rows(10), [], "Duplicates: 10 training rows"),
        (rows(200) + rows(1, "b"), [], "Conflicting labels: 1 text"),
        (rows(200), rows(100), "100 test rows (100.0%)"),
        (rows(200), rows(100, "az", "the {}"), "1 label absent from train, which no model can predict: 'z'"),
        (rows(200), rows(5, text="the {}"), "only 5 rows"),
        (rows(200, text="чайник номер {} шумит"), [], "not in the Latin alphabet"),
        (rows(200, text="der Kessel Nummer {} ist in Ordnung"), [], "does not look like English"),
        (rows(200, [*map(str, range(190))]), [], "a label of their own (190 labels in 200 rows)"),
        (rows(200, text="{}"), [], "hold no words"),
        ([*rows(200), Example("the " * 500, "a")], [], "Long texts: 1 row"),
    ],
)
def test_findings(train, test, finding):
    assert any(finding in str(found) for found in check_corpus(Corpus("x", "sentence", train, test=test)))


def test_scores_are_not_classes():
    train = [Example(f"it is the {n}th", f"{n}.5") for n in range(200)]
    assert check_corpus(Corpus("x", "sentence", train, target="number")) == []


def test_tagging_counts_entities():
    train = [
        Example(f"the {n}", tokens=("the", str(n)), tags=("O", "B-A" if n else "B-B")) for n in range(200)
    ]
    (finding,) = map(str, check_corpus(Corpus("x", "tagging", train, target="tags")))
    assert "training entities: 'B' (1)" in finding
