"""A scikit-learn estimator as a contender: fitted on a study's folds, and timed on this machine."""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from threadpoolctl import threadpool_limits

from ..corpus import Example
from ..errors import ModelError
from ..scoring import Array
from ..shipping.serving.folder_process import times_of
from ..shipping.serving.footprints import typical_rows
from ..store import layout
from ..store.files import flatten, read_table
from ..store.given import GivenCost
from ..store.read import Study, examples_in
from ..study import FULL

_GIVEN_TFIDF = " As it takes no text, it was given scikit-learn's TF-IDF."


@runtime_checkable
class Estimator(Protocol):
    def fit(self, texts: Any, labels: Any, /) -> Any: ...

    def predict(self, texts: Any, /) -> Any: ...


def name_of(estimator: Estimator) -> str:
    return type(getattr(estimator, "steps", [("", estimator)])[-1][1]).__name__


def cross_validate(study: Study, estimator: Estimator) -> tuple[dict[int, list[Example]], GivenCost, str]:
    """Its answer for each row, its cost, and a note.

    It gets texts, or for pairs an array of two columns, and labels as the file spells them.
    """
    name = name_of(estimator)
    answers, used, how = dict[int, list[Example]](), estimator, ""
    for examples, labels, tested in _splits(study):
        if not answers:
            used, fitted, how = _first_fit(estimator, examples, labels)
        else:
            fitted = _fitted(used, examples, labels)
        asked = study.examples(tested)
        for row, example, said in zip(tested.tolist(), asked, fitted.predict(_inputs(asked)), strict=True):
            answers[row] = [study.task.from_label(example, said)]
    note = f"{name} was fitted on the study's own training rows, and timed on one core of this machine.{how}"
    return answers, _cost(study, fitted), note


def _splits(study: Study) -> Iterator[tuple[list[Example], Array, Array]]:
    """What each model learns from, with its labels, and the rows that it answers."""
    if not study.manifest.look:
        yield (
            study.examples(study.rows("train")),
            study.task.as_labels(study.gold("train").values),
            study.rows("test"),
        )
        return
    folds = study.folds
    examples, values = study.examples(folds.rows), study.gold_of(folds.rows).values
    if study.manifest.extra:
        extra = read_table(study.file(layout.EXTRA))
        examples += examples_in(extra, np.arange(len(extra)), study.task)
        values = np.append(values, flatten(extra["gold"])[0].astype(values.dtype))
        folds = replace(folds, extra=extra["fold"].to_numpy())
    labels = study.task.as_labels(values)
    for fold in folds.tested:
        own = folds.training_rows([fold], FULL)
        yield [examples[at] for at in own], labels[own], folds.rows[folds.of_row == fold]


def _first_fit(
    estimator: Estimator, examples: Sequence[Example], labels: Array
) -> tuple[Estimator, Estimator, str]:
    """The estimator in the form that takes these texts and labels, that fitted, and a note of what was added."""
    from sklearn.compose import make_column_transformer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline

    of_pairs = make_column_transformer((TfidfVectorizer(), 0), (TfidfVectorizer(), 1), sparse_threshold=1)
    tfidf = TfidfVectorizer() if examples[0].text_b is None else of_pairs
    learners = [(estimator, "")]
    if labels.ndim > 1:
        learners.append((OneVsRestClassifier(estimator), " A copy was fitted for each label."))
    causes = []
    for learner, note in learners:
        for each, how in ((learner, note), (make_pipeline(tfidf, learner), _GIVEN_TFIDF + note)):
            try:
                return each, _fitted(each, examples, labels), how
            except (ValueError, TypeError, AttributeError) as error:
                causes.append(str(error).strip().partition("\n")[0][:200])
    raise ModelError(
        f"{name_of(estimator)} cannot be fitted on texts ({causes[-2]}), nor on their TF-IDF ({causes[-1]}).",
        "Give a pipeline that takes texts.",
    )


def _fitted(estimator: Estimator, examples: Sequence[Example], labels: Array) -> Estimator:
    from sklearn.base import clone

    fitted: Estimator = clone(estimator, safe=False)
    fitted.fit(_inputs(examples), labels)
    return fitted


def _inputs(examples: Sequence[Example]) -> list[str] | Array:
    if examples[0].text_b is None:
        return [each.text for each in examples]
    return np.array([each.texts for each in examples], object)


def _cost(study: Study, fitted: Estimator) -> GivenCost:
    with threadpool_limits(1):
        times = times_of(lambda example: fitted.predict(_inputs([example])), typical_rows(study))
    size = 0
    with suppress(pickle.PicklingError, AttributeError, TypeError):  # such as a lambda
        size = len(pickle.dumps(fitted))
    return GivenCost(median_ms=times["median_ms"], disk_bytes=size)
