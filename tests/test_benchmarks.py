"""The benchmarks' arithmetic and imports. Nothing here is timed."""

import json
import subprocess
import sys

import numpy as np
import pytest

from benchmarks import fairness


def answers(**wrong_rows):
    """100 rows at two sizes, all right but the first few of a recipe_embedding."""
    return {
        (recipe, key): np.tile(np.arange(100) >= wrong_rows.get(f"{recipe}_{key}", 0), (2, 1)).astype(int)
        for recipe in fairness.RECIPES
        for key in fairness.EMBEDDINGS
    }


@pytest.mark.parametrize(
    ("wrong_rows", "points"),
    [
        ({"quick_glove": 10}, 5),
        ({"quick_bert": 10}, -10),
        ({"full_bert": 10}, 10),
        ({"quick_bert": 10, "quick_glove": 10, "quick_random": 10}, 0),
    ],
)
def test_bias_is_what_quick_adds_to_berts_lead(wrong_rows, points):
    value, low, high = fairness.bias(answers(**wrong_rows), fairness.CHEAP)
    assert value == pytest.approx(points)
    assert low <= value <= high and (high > low) == bool(points)


@pytest.mark.slow
def test_the_engine_benchmarks_run_without_streamlit_spacy_or_datasets(request, tiny_bert):
    script = f"""
import sys
sys.modules.update(dict.fromkeys(["streamlit", "spacy", "datasets", "altair"]))
import core.training.runner
from benchmarks import __main__, cnn, encoder, timing
from core.data.load import load_corpus
timing.load_corpus = lambda name: load_corpus("sample")
__main__.Bench = lambda device: timing.Bench(device, {tiny_bert!r})
cnn._STEPS = cnn._ROUNDS = encoder._ROUNDS = 1
encoder._ROWS = {{"cpu": 32}}
encoder._PRODUCTS = {{"cpu": (64, 1)}}
# Each contestant still runs once, but by this clock the plain one always takes three times as long.
alternate = timing.Bench.alternate
timing.Bench.alternate = lambda *given: {{
    name: [3 if name == "plain" else 1] * len(times) for name, times in alternate(*given).items()
}}
__main__.main()
"""
    command = [sys.executable, "-c", script, "encoder", "cnn", "--json", "--device=cpu"]
    ratios = json.loads(subprocess.check_output(command, cwd=request.config.rootpath))
    assert ratios == {"encoder": 3, "cnn": 3}
