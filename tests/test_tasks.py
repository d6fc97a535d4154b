import numpy as np
import pytest

from core.corpus import Example
from core.study import Dataset
from core.tasks import task_of

WORDS = ["Bank", "of", "Japan", "in", "Oslo"]


def task(target, labels=(), kind="sentence", score="accuracy"):
    rows = {"train": 1, "dev": 1, "test": 1}
    return task_of(
        Dataset(
            name="x",
            title="x",
            kind=kind,
            target=target,
            labels=labels,
            score=score,
            rows=rows,
            fingerprint="",
        )
    )


def tagged(tags):
    tagging = task("tags", ("LOC", "ORG"), "tagging", "entity_f1")
    gold, predicted = (
        np.array(tagging.encode(Example("", tags=tuple(each.split()))))
        for each in ("B-ORG I-ORG I-ORG O B-LOC", tags)
    )
    return tagging, tagging.gold(gold, np.array([0, 5])), predicted


@pytest.mark.parametrize(
    ("tags", "outcome", "said"),
    [
        ("B-ORG I-ORG I-ORG O O", "ORG", "ORG"),
        ("O O O O B-LOC", "missed", "missed"),
        ("B-LOC I-LOC I-LOC O O", "LOC", "wrong type: LOC"),
        ("B-ORG I-ORG I-ORG I-ORG O", "wrong boundary", "wrong boundary: “Bank of Japan in” ORG"),
        ("B-ORG O B-LOC O O", "wrong boundary", "wrong boundary: “Bank” ORG, “Japan” LOC"),
    ],
)
def test_what_became_of_an_entity(tags, outcome, said):
    tagging, gold, predicted = tagged(tags)
    units = tagging.units("entity", gold)
    found = tagging.outcomes(units, gold, predicted)
    assert units.classes[found.predicted[0]] == outcome
    assert found.wrong[0] == (outcome != "ORG")
    assert tagging.describe(units, 0, gold, predicted, WORDS) == said


def test_tokens_are_judged_by_type_inside_entities_or_everywhere():
    tagging, gold, predicted = tagged("B-ORG B-ORG B-LOC B-LOC O")
    inside, everywhere = (tagging.units(name, gold) for name in ("entity-token", "token"))
    assert tagging.outcomes(inside, gold, predicted).wrong.tolist() == [False, False, True, True]
    assert tagging.outcomes(everywhere, gold, predicted).wrong.tolist() == [False, False, True, True, True]
    assert tagging.describe(everywhere, 3, gold, gold.values, WORDS) == "no entity"


def test_regression_errs_by_absolute_error_and_leans_by_the_training_median():
    regression = task("number", score="pearson")
    gold = regression.gold(np.array([0.0, 1.0, 4.0, 5.0]), np.arange(5))
    found = regression.outcomes(regression.units("example", gold), gold, np.array([0.5, 3.0, 4.0, 9.0]))
    assert found.error.tolist() == [0.5, 2, 0, 4]
    assert found.wrong.tolist() == [False, True, False, True]
    assert regression.word_classes(gold.take(np.arange(3)))[0].tolist() == [0, 0, 1]
    said = regression.usual_error(gold, np.array([0.5, 3.0, 4.0, 9.0]))
    assert (
        "off by 1.62 on average, and nine in ten by at most 3.40. The labels' mean would be off by 2.00"
        in said
    )
