"""What labelling the rows that `next` picks gains over labelling as many at random.

`python -m benchmarks.label_next`. To be quick it refits scikit-learn's TF-IDF and logistic regression, and not a study.
"""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from core.data.load import load_corpus
from core.scoring import Array
from core.shipping.serving.worth_labelling import in_turn

DATASETS = ("banking77", "trec", "cr")
LABELLED, POOLS, WANTED, TESTED, CLASSES, DRAWS = 300, (300, 2000), 100, 1000, 30, 20


def gains(texts: Array, labels: Array, rng: np.random.Generator) -> list[float]:
    """In points of accuracy, for each size of the unlabelled file."""
    tested, own, unlabelled = np.split(rng.permutation(len(texts)), [TESTED, TESTED + LABELLED])
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=3).fit(np.delete(texts, tested)).transform(texts)

    def fitted(more: Array) -> LogisticRegression:
        rows = np.concatenate([own, more])
        return LogisticRegression(C=30, tol=1e-3).fit(features[rows], labels[rows])

    first, found = fitted(own[:0]), []
    at_random = fitted(unlabelled[:WANTED]).score(features[tested], labels[tested])
    for pool in (unlabelled[:size] for size in POOLS):
        shares = first.predict_proba(features[pool])
        second, best = np.sort(shares, axis=1)[:, -2:].T
        picked = pool[in_turn(1 - best + second, shares.argmax(1).tolist(), WANTED)]
        found.append(100 * (fitted(picked).score(features[tested], labels[tested]) - at_random))
    return found


def main() -> None:
    for name in DATASETS:
        labelled = {each.text: each.label for each in load_corpus(name).train}
        kept = sorted({*labelled.values()})[:CLASSES]
        texts, labels = np.array([row for row in labelled.items() if row[1] in kept], object).T
        rng = np.random.default_rng(0)
        found = np.array([gains(texts, labels, rng) for _ in range(DRAWS)])
        cells = zip(POOLS, found.mean(0), 2 * found.std(0, ddof=1) / np.sqrt(DRAWS), strict=True)
        print(name, *(f"of {pool:,}: {mean:+.1f} ± {reach:.1f}" for pool, mean, reach in cells), sep=" | ")


if __name__ == "__main__":
    main()
