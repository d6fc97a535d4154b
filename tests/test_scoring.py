"""Every score against scikit-learn, SciPy and seqeval."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from seqeval import metrics as seqeval
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2
from sklearn import metrics as sklearn

from core.scoring import SCORES, Gold, class_f1, entities

# The references warn about the degenerate cases, which are the ones worth comparing.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
quick = settings(derandomize=True, max_examples=40, deadline=None, database=None)

TYPES = ("LOC", "ORG", "PER")
TAGS = ("O", "B-LOC", "I-LOC", "B-ORG", "I-ORG", "B-PER", "I-PER")


def per_example(values, classes=0, positive=1):
    return Gold(np.array(values), np.arange(len(values) + 1), classes, positive)


def answers(values, **size):
    """Gold and predicted values of one length."""
    rows = st.lists(st.tuples(values, values), **{"min_size": 1, "max_size": 30, **size})
    return rows.map(lambda pairs: tuple(np.array(side) for side in zip(*pairs, strict=True)))


tagged_sentences = st.lists(answers(st.integers(0, len(TAGS) - 1), max_size=7), min_size=1, max_size=6)


def end_to_end(sentences):
    offsets = np.cumsum([0, *map(len, sentences)])
    return Gold(np.concatenate(sentences), offsets, len(TYPES))


def spelled(sentences):
    return [[TAGS[tag] for tag in sentence] for sentence in sentences]


def well_formed(sentence):
    """An I- tag that continues nothing becomes B-, as in the readers' and the CRF's output."""
    tags = [0]
    for tag in sentence:
        stray = tag > 0 and tag % 2 == 0 and tags[-1] not in (tag - 1, tag)
        tags.append(tag - 1 if stray else tag)
    return np.array(tags[1:])


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("accuracy", sklearn.accuracy_score),
        ("macro_f1", lambda wanted, given: sklearn.f1_score(wanted, given, average="macro")),
        ("mcc", sklearn.matthews_corrcoef),
    ],
)
@quick
@given(answers(st.integers(0, 3)))
def test_class_scores_match_scikit_learn(name, reference, pair):
    wanted, predicted = pair
    score = SCORES[name](per_example(wanted, classes=5), predicted)
    assert score == pytest.approx(100 * reference(wanted, predicted), abs=1e-9)


@quick
@given(answers(st.integers(0, 1)), st.integers(0, 1))
def test_binary_f1_scores_the_positive_class(pair, positive):
    wanted, predicted = pair
    expected = sklearn.f1_score(wanted, predicted, pos_label=positive, zero_division=0)
    assert SCORES["f1"](per_example(wanted, 2, positive), predicted) == pytest.approx(100 * expected)


def test_mcc_does_not_overflow_on_a_large_test_set():
    rng = np.random.default_rng(0)
    wanted = rng.integers(0, 2, 200_000)
    predicted = np.where(rng.random(len(wanted)) < 0.8, wanted, 1 - wanted)
    expected = sklearn.matthews_corrcoef(wanted, predicted)
    assert SCORES["mcc"](per_example(wanted, 2), predicted) == pytest.approx(100 * expected)


@pytest.mark.parametrize(("name", "reference"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
@quick
@given(answers(st.integers(0, 12).map(lambda step: step / 5), min_size=2))
def test_correlations_match_scipy_with_ties(name, reference, pair):
    wanted, predicted = pair
    expected = reference(wanted, predicted).statistic if np.ptp(wanted) and np.ptp(predicted) else 0
    assert SCORES[name](per_example(wanted), predicted) == pytest.approx(100 * expected, abs=1e-6)


def test_pearson_survives_labels_far_from_zero():
    rng = np.random.default_rng(0)
    wanted = rng.normal(size=500)
    predicted = wanted + rng.normal(size=500)
    expected = stats.pearsonr(wanted, predicted).statistic
    assert SCORES["pearson"](per_example(wanted + 1e9), predicted - 1e9) == pytest.approx(100 * expected)


def test_a_slice_of_equal_values_has_no_correlation():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 7)
    gold, predicted = per_example(rng.random(200)[groups]), rng.random(200)[groups]
    score = SCORES["pearson"]
    assert score.of_totals(score.tally(gold, predicted, groups), gold).tolist() == [0] * 200


@pytest.mark.parametrize("name", ["accuracy", "macro_f1", "f1", "mcc", "pearson"])
def test_a_groups_tally_scores_as_that_group_alone(name):
    rng = np.random.default_rng(1)
    wanted, predicted, groups = rng.integers(0, 3, (3, 90))
    gold, score = per_example(wanted, 3), SCORES[name]
    tally = score.tally(gold, predicted, groups)
    alone = [score(per_example(wanted[groups == g], 3), predicted[groups == g]) for g in range(3)]
    assert score.of_totals(tally, gold) == pytest.approx(alone)
    assert score.of_totals(tally.sum(0), gold) == pytest.approx(score(gold, predicted))


@quick
@given(tagged_sentences)
def test_entities_are_those_of_seqeval(sentences):
    wanted = [tags for tags, _ in sentences]
    gold = end_to_end(wanted)
    expected = [
        (offset + first, offset + last + 1, TYPES.index(name))
        for offset, tags in zip(gold.offsets, spelled(wanted), strict=False)
        for name, first, last in get_entities(tags)
    ]
    assert list(zip(*entities(gold.values, gold.offsets), strict=True)) == expected


@pytest.mark.parametrize("strict", [False, True])
@quick
@given(tagged_sentences)
def test_entity_f1_and_its_counts_per_type_match_seqeval(strict, sentences):
    wanted, predicted = zip(*sentences, strict=True)
    if strict:
        wanted, predicted = ([well_formed(tags) for tags in side] for side in (wanted, predicted))
    # One exact entity of each type, so that seqeval reports every type.
    wanted, predicted = ([*side, np.array([1, 3, 5])] for side in (wanted, predicted))
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    report = seqeval.classification_report(spelled(wanted), spelled(predicted), output_dict=True, **mode)

    gold, found, score = end_to_end(wanted), np.concatenate(predicted), SCORES["entity_f1"]
    hits, proposed, support = totals = score.totals(gold, found)
    assert score(gold, found) == pytest.approx(100 * report["micro avg"]["f1-score"])
    assert support.tolist() == [report[name]["support"] for name in TYPES]
    assert hits / support == pytest.approx([report[name]["recall"] for name in TYPES])
    assert hits / proposed == pytest.approx([report[name]["precision"] for name in TYPES])
    assert class_f1(totals) == pytest.approx([report[name]["f1-score"] for name in TYPES])


def test_entities_are_tallied_with_their_own_sentence():
    gold = end_to_end([[1, 2], [2, 0, 5], [0]])
    tally = SCORES["entity_f1"].tally(gold, np.array([1, 2, 0, 0, 3, 5]), np.arange(3))
    assert tally.sum(-1).tolist() == [[1, 1, 1], [0, 1, 2], [0, 1, 0]]


def test_predicting_no_entity_scores_zero():
    assert SCORES["entity_f1"](end_to_end([[1, 2, 0]]), np.zeros(3, np.int64)) == 0
