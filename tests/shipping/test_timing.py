"""A stated time is that of new rows. The clock here is a made-up one, so nothing is really timed."""

import numpy as np
import pyarrow as pa
import pytest

from core.shipping.serving import folder_process
from core.shipping.serving.footprints import timed_rows
from core.store.read import Study


class Cached:
    """It takes a unit for each word, a tenth of that for a text that it has seen, and long over its first text."""

    def __init__(self, unit_ms):
        self.now, self.seen, self.unit_ms = 0.0, set(), unit_ms

    def __call__(self, example):
        factor = 0.1 if example.text in self.seen else 1 if self.seen else 50
        self.now += factor * len(example.text.split()) * self.unit_ms / 1000
        self.seen.add(example.text)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [200, 1000, 20_000])
@pytest.mark.parametrize("unit_ms", [0.001, 10])
def test_a_model_with_a_cache_is_timed_as_on_new_rows(look, monkeypatch, rows, unit_ms):
    lengths = np.random.default_rng(0).lognormal(3, 0.5, rows).astype(int) + 1
    words = [[f"row{row}"] * length for row, length in enumerate(lengths)]
    texts = pa.table({"text": [*map(" ".join, words)], "text_b": [None] * rows, "words": words})
    model = Cached(unit_ms)
    monkeypatch.setattr(folder_process, "_clock", lambda: model.now)
    found = folder_process.times_of(model, timed_rows(texts, Study(look).task))
    assert found["median_ms"] == pytest.approx(unit_ms * np.median(lengths), rel=0.06)
    assert found["p95_ms"] == pytest.approx(unit_ms * np.quantile(lengths, 0.95), rel=0.1)
