"""The linguistic metrics on small stored studies, with the real parser, against worked values."""

from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from scipy.stats import entropy

from core.corpus import Example
from core.data.splits.making import Splits
from core.models.embeddings.parser import Parser, parser_for
from core.models.embeddings.texts import text_table, with_arcs
from core.models.fitting.presets import PRESETS
from core.slices import measure
from core.slices.base import Evidence
from core.slices.complexity import mean_arc_length
from core.slices.word_counts import training_counts
from core.store.read import Study
from core.store.write import create_study
from core.study import FULL, Dataset, Manifest
from core.tasks import task_for
from core.training.tables import example_table

REVIEWS = [
    Example("good phone", "+"),
    Example("good good screen", "+"),
    Example("bad phone", "-"),
    Example("good grief", "-"),
]


def bits(share):
    return entropy([share, 1 - share], base=2)


def tagged(text):
    tokens, tags = zip(*(token.split("/") for token in text.split()), strict=True)
    return Example(" ".join(tokens), tokens=tokens, tags=tags)


@pytest.fixture
def study_of(tmp_path):
    def store(train, test, kind="sentence", target="class"):
        # Dev repeats the test texts, so counting anything beyond the training rows would show.
        examples, task = {"train": train, "dev": test, "test": test}, task_for(target)
        labels = task.labels_of(train + test)
        dataset = Dataset(
            name="tiny",
            title="Tiny",
            kind=kind,
            target=target,
            labels=labels,
            score=task.scores_for(labels)[0],
            rows={split: len(rows) for split, rows in examples.items()},
            fingerprint="",
        )
        manifest = Manifest(
            dataset=dataset,
            preset="quick",
            recipe=PRESETS["quick"].recipes["cnn"],
            contenders=(),
            fractions=(FULL,),
            seed=0,
            seeds=(0,),
            parser=None,
            commands=(),
            created="",
            versions={},
        )
        texts = text_table(
            [row for own in examples.values() for row in own], parser := parser_for(task(dataset))
        )
        rows = np.arange(len(texts))
        if parser:
            texts = with_arcs(texts, rows[-len(examples["test"]) :], Parser)
        create_study(
            tmp_path, manifest, example_table(Splits(dataset, examples, rows % 5, rows, rows)), texts
        )
        return Study(tmp_path)

    return store


@pytest.fixture
def metrics_of(study_of):
    return lambda *texts, fraction=FULL: measure(
        study_of(REVIEWS, [Example(t, "+") for t in texts]), fraction
    )


def test_a_words_lean_counts_sentences_and_not_occurrences(study_of):
    study = study_of(REVIEWS, [Example("Good phone shiny good", "+")])
    words = training_counts(study, FULL)
    assert words.classes == ("+", "-")
    assert words.counts[words.word_of_token].tolist() == [[2, 1], [1, 1], [0, 0], [2, 1]]
    assert words.class_shares()[words.word_of_token, 0] == pytest.approx([2 / 3, 1 / 2, 0, 2 / 3])


def test_ambiguity_is_the_entropy_of_the_mean_lean(metrics_of):
    ambiguity = metrics_of("the good phone", "THE GOOD PHONE", "bad", "shiny !", "bad bad screen .")[
        "ambiguity"
    ]
    assert ambiguity[0] == pytest.approx(0.9911, abs=5e-5)
    assert ambiguity == pytest.approx([bits(5 / 9), bits(5 / 9), 0, 1, bits(3 / 8)])


def test_stop_words_and_punctuation_lean_nowhere_even_when_training_says_so(study_of):
    train = [Example("not fine !", "a"), Example("fine", "b"), Example("fine", "c")]
    assert measure(study_of(train, [Example("not !", "a")]), FULL)["ambiguity"] == pytest.approx([np.log2(3)])


@pytest.mark.parametrize("classes", [3, 5, 6, 9])
def test_a_certain_label_has_an_ambiguity_of_plain_zero(study_of, classes):
    train = [Example(f"word{n}", str(n)) for n in range(classes)]
    test = [Example("word0 " * times, "0") for times in range(1, 12)]
    assert {str(value) for value in measure(study_of(train, test), FULL)["ambiguity"]} == {"0.0"}


def test_unseen_share_is_over_all_tokens(metrics_of):
    unseen = metrics_of("the shiny phone .", "Good PHONE", "shiny shiny", "the  shiny\n\nphone.", "of !")[
        "unseen"
    ]
    assert unseen.tolist() == [1 / 4, 0, 1, 1 / 4, 0]


def test_counts_come_from_the_subset(metrics_of):
    half = metrics_of("the good phone", "bad grief", fraction=Fraction(1, 2))
    assert half["ambiguity"] == pytest.approx([bits(5 / 6), 1])
    assert half["unseen"].tolist() == [0, 1]


def test_complexity_of_real_parses(metrics_of):
    # quick-fox 2, brown-fox 1, fox-chased 1, lazy-dog 1 and dog-chased 3; "The", "the" and "." are left out.
    complexity = metrics_of("The quick brown fox chased the lazy dog.", "phone", "It is.")["complexity"]
    assert complexity.tolist() == [8 / 5, 0, 0]


def test_complexity_leaves_out_roots_and_arcs_with_a_stop_word_at_either_end():
    texts = pa.table(
        {
            "heads": [[0], [3, 0, 1, 3, 3, 3], [1, 1]],
            "content": [[True], [True, False, True, True, False, True], [True, True]],
        }
    )
    assert mean_arc_length(Evidence(texts, None, None)).tolist() == [0, (3 + 2) / 2, 1]


def test_a_pair_is_measured_over_both_texts_together(study_of):
    train = [Example("good phone", "+", "good screen"), Example("bad phone", "-", "good grief")]
    test = [
        Example("the screen", "+", "good shiny ."),
        Example("Dogs chase cats.", "+", "The quick brown fox chased the lazy dog."),
    ]
    metrics = measure(study_of(train, test, kind="pair"), FULL)
    assert metrics["ambiguity"][0] == pytest.approx(bits(3 / 5))
    assert metrics["unseen"][0] == 1 / 5
    assert metrics["complexity"][1] == pytest.approx((2 + 8) / (2 + 5))


def test_regression_labels_are_cut_at_the_subsets_median(study_of):
    train = [
        Example(text, value) for text, value in zip(["cold", "warm", "hot", "hot warm"], "1289", strict=True)
    ]
    study = study_of(
        train, [Example("hot", "5"), Example("warm", "3"), Example("cold warm", "1")], target="number"
    )
    assert measure(study, FULL)["ambiguity"] == pytest.approx([0, 1, bits(1 / 4)])
    assert measure(study, Fraction(1, 2))["ambiguity"] == pytest.approx([1, 0, 1])


def test_tagging_metrics_use_the_tokens_as_written(study_of):
    train = [
        tagged("Paris/B-LOC loves/O Paris/B-PER Hilton/I-PER"),
        tagged("Hilton/B-PER loves/O the/O the/O"),
        tagged("Paris/O paris/O Hilton/B-ORG"),
        tagged("the/B-ORG Paris/I-ORG Times/I-ORG"),
    ]
    test = [tagged("the/O Paris/B-ORG Hilton/I-ORG Hotel/I-ORG Paris/B-LOC"), tagged("paris/B-LOC loves/O")]
    study = study_of(train, test, kind="tagging", target="tags")
    full, half = measure(study, FULL), measure(study, Fraction(1, 2))
    assert full["complexity"].tolist() == half["complexity"].tolist() == [0, 3, 3, 3, 1, 1, 0]
    assert full["ambiguity"].tolist() == [2, 4, 2, 0, 4, 1, 1]
    assert full["unseen"] == pytest.approx([1 / 3, 1 / 4, 1 / 3, np.inf, 1 / 4, 1, 1 / 2])
    assert half["ambiguity"].tolist() == [1, 2, 1, 0, 2, 0, 1]
    assert half["unseen"].tolist() == [1 / 2, 1 / 2, 1 / 2, np.inf, 1 / 2, np.inf, 1 / 2]
