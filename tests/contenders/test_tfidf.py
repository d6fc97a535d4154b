import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import core
from core.contenders import ngrams
from core.store.library import open_study


def test_hashed_tfidf_equals_scikit_learns(reviews_file):
    texts = pd.read_csv(reviews_file)["text"].tolist()
    train, new = texts[:100], texts[100:]
    names = ngrams.kinds_for([texts])
    assert names == ["words", "characters"]
    vocabulary, everyone = ngrams.Counted([texts], names, most=10**6).learn(np.arange(100))
    ours = ngrams.features([new], vocabulary)
    # A row of another fold is read as a new text is.
    np.testing.assert_allclose(everyone[100:].toarray(), ours.toarray(), atol=1e-6)
    kinds = (TfidfVectorizer(sublinear_tf=True, **ngrams.ANALYSERS[name]).fit(train) for name in names)
    theirs = sparse.hstack([kind.transform(new) for kind in kinds])
    assert ours.shape == theirs.shape
    # The columns stand in another order, which leaves the rows' products as they are.
    np.testing.assert_allclose((ours @ ours.T).toarray(), (theirs @ theirs.T).toarray(), atol=1e-5)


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
