"""Every row, ranked by how likely its label is wrong, from models that did not learn from it."""

from dataclasses import dataclass

import numpy as np

from ..scoring import Array, Gold, Predictions, combined
from ..slices.vocabulary import vocabulary_of
from ..store import parts
from ..store.memo import remembered
from ..store.read import Study
from ..study import FOLDS, Split
from ..tasks.answers import Answer
from ..tasks.base import softmax
from .curves import text_readers

_JUDGES = 3
_SURE = 0.7
_SMOOTHING = 0.03  # of naive Bayes, in units of TF-IDF
_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class Suspects:
    """Rows are positions in the stored tables."""

    order: Array  # the rows that were judged, the likeliest error first
    likely: int  # how many of the first look wrong
    suggested: Array  # per item of every row
    probabilities: Array | None  # [rows, classes], where a row has one class
    judges: tuple[str, ...]  # the models' names, the best first
    by_words: int = 0  # rows that none of them answered, which naive Bayes judged


def answers_in(study: Study, rows: Array, values: Array) -> list[Answer]:
    """What `values`, one for each stored item, say of these rows."""
    offsets = study.all_gold.offsets
    return [
        study.task.answer(example, values[offsets[row] : offsets[row + 1]], None)
        for row, example in zip(rows.tolist(), study.examples(rows), strict=True)
    ]


def spelt(answer: Answer) -> str:
    """As the study spells its labels."""
    return answer.worded({}) if answer.value is None else f"{answer.value:.12g}"


def suspects_of(study: Study) -> Suspects:
    return _suspects(study.whole)


def looks_mislabelled(study: Study) -> Array:
    """For each of a view's test rows."""
    suspects = suspects_of(study)
    return np.isin(study.rows("test"), suspects.order[: suspects.likely])


@remembered
def _suspects(study: Study) -> Suspects:
    judge = {("row", "softmax"): _by_probabilities}.get((study.task.level, study.task.loss), _by_misses)
    return judge(study, *_held_out_answers(study))


def _held_out_answers(study: Study) -> tuple[Array, dict[str, Predictions]]:
    """Of the best models, by name: the first look's on all of its rows, or else the others' on dev and test."""
    first = parts.on_every_row(study)
    view = first or parts.held_out(study)
    splits: tuple[Split, ...] = ("test",) if first else ("dev", "test")
    runs = [
        view.runs_at(each.key, fraction)[0]
        for fraction in parts.finished_fractions(view)[-1:]
        for each in text_readers(view)
        if each.role not in ("given", "floor")
    ]
    answers = {}
    for run in sorted(runs, key=lambda run: -run.score)[:_JUDGES]:
        own = (view.predictions(run, split) for split in splits)
        answers[view.contender(run.contender).name] = combined(lambda *each: np.concatenate(each), *own)
    return np.concatenate([view.rows(split) for split in splits]) if answers else np.arange(0), answers


def _by_probabilities(study: Study, rows: Array, answers: dict[str, Predictions]) -> Suspects:
    gold, judged = study.all_gold, rows
    shares = np.eye(gold.classes, dtype=np.float32)[gold.values]
    if study.has_text and len(rows) < len(gold):
        shares, judged = naive_bayes(study, gold), np.arange(len(gold))
    if answers:
        shares[rows] = np.mean([each.class_shares(gold.classes) for each in answers.values()], axis=0)
    order, likely = rank_labels(gold.values[judged], shares[judged])
    return Suspects(judged[order], likely, shares.argmax(1), shares, tuple(answers), len(judged) - len(rows))


def rank_labels(labels: Array, shares: Array) -> tuple[Array, int]:
    """Confident learning (Northcutt, Jiang and Chuang, 2021): the order, and the number of likely errors.

    A row looks wrong where its label is not its likeliest class, and that class is at least as likely as it is on
    average for its own rows.
    """
    own, best, classes = shares[np.arange(len(labels)), labels], shares.argmax(1), shares.shape[1]
    sizes = np.bincount(labels, minlength=classes)
    usual = np.where(sizes, np.bincount(labels, own, classes) / sizes.clip(min=1), np.inf)
    likely = (best != labels) & (shares.max(1) >= usual[best])
    return np.argsort(own, kind="stable"), int(likely.sum())


def naive_bayes(study: Study, gold: Gold) -> Array:
    """Out of fold. It is weaker than any rung, and takes a moment at any size."""
    from scipy.sparse import csr_array

    vectors, fold = vocabulary_of(study).vectors, study.copies() % FOLDS
    vectors = vectors[:, np.bincount(vectors.indices) > 1]
    outputs = np.zeros((len(gold), gold.classes), np.float32)
    for held_out in range(FOLDS):
        taught = np.flatnonzero(fold != held_out)
        classes = csr_array((np.ones(len(taught), np.float32), (taught, gold.values[taught])), outputs.shape)
        counts = (vectors.T @ classes).toarray() + _SMOOTHING
        outputs[fold == held_out] = vectors[fold == held_out] @ np.log(counts / counts.sum(0))
    some = np.random.default_rng(0).permutation(len(gold))[:_CHUNK_ROWS]
    return softmax(outputs * study.task.calibrate(outputs[some], gold.values[some])[1])


def _by_misses(study: Study, rows: Array, answers: dict[str, Predictions]) -> Suspects:
    """A row is as doubtful as its worst item: how surely the models miss it, or for a number, by how much."""
    suggested = study.all_gold.values.copy()
    if not answers:
        return Suspects(rows, 0, suggested, None, ())
    gold = study.gold_of(rows)

    def doubts(said: Predictions) -> Array:
        if said.confidence is None:
            return np.asarray(np.abs(said.values - gold.values) / (2 * gold.values.std()))
        return np.asarray(study.task.misses(gold, said.values) * said.confidence)

    # The best model's answer is the one suggested, so weaker ones may only lessen its doubt.
    by_model = [*map(doubts, answers.values())]
    doubt = np.maximum.reduceat(np.minimum(by_model[0], np.mean(by_model, 0)), gold.offsets[:-1])
    best = next(iter(answers.values())).values.astype(suggested.dtype)
    suggested[study.all_gold.items_of(rows)] = best.round(study.task.error_digits(study.all_gold))
    order = rows[np.argsort(-doubt, kind="stable")]
    return Suspects(order, int((doubt >= _SURE).sum()), suggested, None, tuple(answers))
