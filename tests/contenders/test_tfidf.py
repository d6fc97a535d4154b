import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import core
from core.models.contenders import ngrams
from core.shipping.runtime.ngrams import LinearTfidf, ngram_counts
from core.store.library import open_study


def test_hashed_tfidf_equals_scikit_learns(reviews_file):
    texts = pd.read_csv(reviews_file)["text"].tolist()
    train, new = texts[:100], texts[100:]
    vocabulary, table = ngrams.Counted([texts], ngrams.kinds_for([texts]), most=10**6).learn(np.arange(100))
    ours = table[100:].toarray()
    kinds = (
        {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
        {"ngram_range": (2, 5), "analyzer": "char_wb"},
    )
    fitted = (TfidfVectorizer(sublinear_tf=True, min_df=3, **kind).fit(train) for kind in kinds)
    theirs = sparse.hstack([kind.transform(new) for kind in fitted]).toarray()
    assert ours.shape == theirs.shape
    # The columns stand in another order, which leaves the rows' products as they are.
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)
    # A row of another fold is read as a new text is.
    model = LinearTfidf(vocabulary | {"matrix": np.eye(ours.shape[1]), "bias": np.zeros(1)})
    np.testing.assert_allclose(np.concatenate([model([text]) for text in new]), ours, atol=1e-6)


@pytest.mark.parametrize(
    ("rows", "is_kept"),
    [
        (["a zyxw", "b zyxw", "c zyxw"], True),
        (["a zyxw", "b zyxw zyxw zyxw", "c"], False),
        (["a zyxw", "A  Zyxw!", "a zyxw", "b zyxw"], False),
        (["a zyxw|b", "c|d zyxw", "e zyxw|f"], True),
        (["a zyxw|b zyxw", "c zyxw|d zyxw", "b zyxw|a zyxw"], False),
        (["a zyxw|b", "a zyxw|c", "d|a zyxw"], False),
    ],
)
def test_an_ngram_needs_three_distinct_rows_and_texts(rows, is_kept):
    columns, kinds = list(zip(*(row.split("|") for row in rows), strict=True)), ["words", "characters"]
    vocabulary, _ = ngrams.Counted(columns, kinds, most=10**6).learn(np.arange(len(rows)))
    for kind in kinds:
        assert set(np.isin(ngram_counts("zyxw", kind)[0], vocabulary[f"{kind}.hashes"])) == {is_kept}


def test_baselines_learn_a_cue_and_survive_a_subset_of_one_class(tmp_path):
    cues = {"a": "apple", "b": "brick", "c": "cloud"}
    rows = [(f"row {n} is about {cues[label]}", label) for n, label in enumerate("aaabbc" * 30)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / "cues.csv", index=False)
    report = core.run(tmp_path / "cues.csv", embeddings="tfidf,majority", fractions="1/256,1", device="cpu")
    scores = {(point.embedding, point.n_train == 1): point.score for point in report.curves}
    study = open_study(report.path)
    commonest = 100 * np.mean(study.gold("test").values == 0)
    assert (scores["tfidf", False], scores["majority", False]) == (100, pytest.approx(commonest))
    assert scores["tfidf", True] == scores["majority", True]
    assert report.verdict.summary.startswith("No verdict")
    stored = study.predictions(study.runs_at("tfidf", 1)[0])
    np.testing.assert_allclose(stored.probabilities.sum(1), 1, atol=1e-5)
    assert b"apple" not in (report.path / "runs" / "tfidf" / "1of1-seed0" / "model.safetensors").read_bytes()


@pytest.mark.parametrize(("data", "name"), [("sample-entities", "tfidf"), ("sample-entities", "majority")])
def test_a_baseline_that_does_not_apply_is_refused(data, name):
    with pytest.raises(core.WorthitError, match=f"{name} does not apply to tagging"):
        core.run(data, embeddings=[name], device="cpu")
