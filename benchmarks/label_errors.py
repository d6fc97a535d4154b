"""How many planted label errors the ranking finds, beside cleanlab's on the same vectors, and what a fix is worth.

It also plants a weakness for the search for slices.
`python -m benchmarks.label_errors [errors | slices] [DATASET ...]`. It needs the test requirements.
"""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import StandardScaler

from core import api
from core.analysis import found_slices
from core.analysis.slices import mean_errors, usual_units
from core.analysis.suspects import naive_bayes, rank_labels
from core.data.load import load_corpus
from core.models.contenders import resolve
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import Inputs
from core.models.embeddings.layers import read_layers
from core.reporting.wording import interval
from core.scoring import Array
from core.slices.vocabulary import vocabulary_of
from core.store import parts
from core.store.read import Study
from core.study import FULL

DATASETS = {"banking77": 3, "trec": 1, "cr": 1}  # with the number of draws of the flips
RUNGS = ("tfidf", "minilm")
ROWS, PLANTED, CLASSES = 1200, 60, 20
_TRIALS, _PLANTINGS = 200, 40


def sample(name: str) -> pd.DataFrame:
    """Distinct texts, of at most 20 classes."""
    frame = pd.DataFrame({"text": each.text, "label": each.label} for each in load_corpus(name).train)
    classes = np.random.default_rng(0).permutation(sorted(set(frame["label"])))[:CLASSES]
    return (
        frame[frame["label"].isin(classes)]
        .drop_duplicates("text")
        .sample(ROWS, random_state=0, ignore_index=True)
    )


def look(frame: pd.DataFrame, folder: Path) -> Study:
    return Study(api.run(frame, folder, preset="look", embeddings=RUNGS, fractions=[1], device="cpu").path)


def minilm_vectors(study: Study, texts: pd.Series) -> tuple[Array, Array]:
    """In the order of `texts`: what the deepest rung reads, and the usual mean vector at unit length."""
    inputs = Inputs(study.all_texts)
    encoder = Workspace(study.task, inputs, 0, "cpu").encoder(
        resolve("probe:minilm", study.task, "bert").source
    )
    (table,) = read_layers(encoder, inputs.pieces(encoder), [encoder.layers])
    table = table.astype(np.float32)[pd.Index(inputs.columns[0]).get_indexer(pd.Index(texts))]
    mean = np.split(table, 3, axis=1)[1]
    return StandardScaler().fit_transform(table), mean / np.linalg.norm(mean, axis=1, keepdims=True)


def flipped(labels: Array, vectors: Array, similar: bool, rng: np.random.Generator) -> Array:
    """To any other class, or to the one whose centre is nearest."""
    count, rows, new = labels.max() + 1, rng.permutation(len(labels))[:PLANTED], labels.copy()
    centres = np.array([vectors[labels == each].mean(0) for each in range(count)])
    nearest = np.argsort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=1)[:, 1]
    new[rows] = nearest[labels[rows]] if similar else (labels[rows] + rng.integers(1, count, PLANTED)) % count
    return new


def by_cleanlab(vectors: Array, labels: Array, penalties: Sequence[float]) -> Array:
    """With the penalty whose out-of-fold loss is least."""
    models = (LogisticRegression(C=penalty, max_iter=300) for penalty in penalties)
    tried = (cross_val_predict(model, vectors, labels, cv=5, method="predict_proba") for model in models)
    return np.argsort(get_label_quality_scores(labels, min(tried, key=partial(log_loss, labels))))


def errors(name: str, scratch: Path) -> Iterator[str]:
    frame = sample(name)
    classes, labels = np.unique(frame["label"].to_numpy(), return_inverse=True)
    clean = look(frame, scratch / "clean")
    wide, mean = minilm_vectors(clean, frame["text"])
    for similar in (False, True)[: 1 + (len(classes) > 2)]:
        found: dict[str, list[int]] = {}
        for draw in range(DATASETS[name]):
            noisy = flipped(labels, mean, similar, np.random.default_rng(draw))
            study = look(frame.assign(label=classes[noisy]), scratch / f"{similar}-{draw}")
            ranks = api.report(study.path).to_pandas("rows")["suspect_rank"].to_numpy()
            gold, stored = (
                study.all_gold,
                pd.Index(frame["text"]).get_indexer(study.all_texts["text"].to_pylist()),
            )
            orders = {
                "worthit": np.argsort(ranks),
                "cleanlab, same vectors": by_cleanlab(wide, noisy, (0.001, 0.005)),
                "cleanlab, mean vector": by_cleanlab(mean, noisy, (4, 20)),
                "word counts alone": stored[rank_labels(gold.values, naive_bayes(study, gold))[0]],
            }
            for method, order in orders.items():
                found.setdefault(method, []).append(int((noisy != labels)[order[:PLANTED]].sum()))
        counts = "; ".join(f"{method} {own}" for method, own in found.items())
        yield f"flips {'to a similar class' if similar else 'at random'}, planted among the top {PLANTED}: {counts}"
        best = api.diff(study.path, clean.path).changes[0]
        yield f"  undoing the last flips: {best.name}, labels {interval(best.labels)}, model {interval(best.model)}"


def slices(name: str, scratch: Path) -> Iterator[str]:
    """On the errors of a real model: shuffled, and then with half of one word's rows made wrong."""
    first = parts.look(look(sample(name), scratch / "clean"))
    assert first is not None
    real, rng = mean_errors(first, "minilm-6", FULL, usual_units(first)), np.random.default_rng(0)
    lead = mean_errors(first, "tfidf", FULL, usual_units(first)) - real
    alarms = sum(
        any(next(found_slices.search(first, values[order]), None) for values in (real, lead))
        for order in (rng.permutation(len(real)) for _ in range(_TRIALS))
    )
    yield f"shuffled errors gave a slice, in either search, in {alarms} of {_TRIALS} trials"
    vocabulary, hits = vocabulary_of(first), 0
    having = {word: vocabulary.has(word) for word in vocabulary.words if word.isalpha()}
    masks = {word: rows[first.rows("test")] for word, rows in having.items() if rows is not None}
    for word in rng.choice([word for word, mask in masks.items() if 0.04 <= mask.mean() <= 0.1], _PLANTINGS):
        values = np.where(masks[word] & (rng.random(len(real)) < 0.5), 100, real)
        top = found_slices.ranked(first, values, "minilm-6", None)[:3]
        hits += any(word in condition.split()[2:] for each in top for condition in each.where)
    yield f"a weakness on a word of 4 to 10% of the rows was among the top three in {hits} of {_PLANTINGS} trials"


def main() -> None:
    measures = {"errors": errors, "slices": slices}
    for name in [each for each in DATASETS if each in sys.argv] or DATASETS:
        with tempfile.TemporaryDirectory() as scratch:
            for part in [each for each in measures if each in sys.argv] or measures:
                for line in measures[part](name, Path(scratch)):
                    print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
