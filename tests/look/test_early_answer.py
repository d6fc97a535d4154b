"""A study that takes minutes to give its first recommendation says what it can before then."""

import re
import time

import pytest

import core
from core.cli import terminal
from core.training import early
from core.training.progress import Progress


@pytest.mark.slow
@pytest.mark.parametrize(("long_wait", "is_told"), [(0, True), (90, False)])
def test_a_sample_answers_first_where_the_wait_is_long(
    reviews_file, tiny_bert, monkeypatch, long_wait, is_told
):
    monkeypatch.setattr(early, "SAMPLE_ROWS", 70)
    monkeypatch.setattr(early, "_LONG_WAIT", long_wait)
    monkeypatch.setattr(
        "core.shipping.serving.footprints.Footprints.start", lambda self, each: None
    )  # a process each
    told, names = [], ["tfidf", *["bert"] * is_told]
    settings = {"encoder": tiny_bert if is_told else None, "fractions": [1], "device": "cpu"}
    report = core.run(reviews_file, preset="look", embeddings=names, on_progress=told.append, **settings)
    first = next(each for each in told if each.message.startswith("TF-IDF: cross-validating"))
    scores = re.findall(r"(TF-IDF|2-layer BERT-tiny)(?:, which)? scores \d+\.\d", first.message)
    assert ("training rows: use " in first.message) == is_told
    assert (first.done, len(scores)) == (0, 2 * is_told)
    assert {rung.rows_tested for rung in report.ladder} == {150}


@pytest.mark.parametrize(
    ("margin", "advice"),
    [
        (2, "use TF-IDF, which scores 80.0. MiniLM scores 81.5."),
        (1, "use MiniLM, which scores 81.5. TF-IDF scores 80.0."),
    ],
)
def test_a_sample_recommends_the_cheapest_model_within_the_margin(margin, advice):
    assert early._advice({"TF-IDF": 80, "MiniLM": 81.5}, margin) == advice


def test_a_log_hears_of_a_step_that_tells_nothing(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "_LOG_EVERY_SECONDS", 0.01)
    log = ""
    with terminal.progress_bar() as show:
        show(Progress("TF-IDF: cross-validating", 1, 9, 200))
        for _ in range(1000):
            if (log := log + capsys.readouterr().err).count("\n") > 2:
                break
            time.sleep(0.01)
    assert log.count("1 run done, about 4 min left. TF-IDF: cross-validating\n") >= 2
