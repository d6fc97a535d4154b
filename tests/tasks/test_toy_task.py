"""A new task is this one class, and its place in the list."""

import ast
import random
import runpy
from pathlib import Path

import numpy as np

import core
from core import tasks
from core.tasks.classification import Classification
from core.tasks.units import Outcomes
from tests.pages import charts, open_page, press, text

GRADES = ("poor", "fair", "good")


class Grading(Classification):
    """Ordered classes, where an answer that is two grades off is twice as wrong."""

    variant, title = "grades", "grading"
    error_title, error_unit = "Grades off", "grades"

    @classmethod
    def suits(cls, corpus):
        return corpus.label_counts().keys() == set(GRADES)

    @classmethod
    def labels_of(cls, examples):
        return GRADES

    @classmethod
    def scores_for(cls, labels):
        return ("pearson", "accuracy")

    @classmethod
    def default_score(cls, examples):
        return "pearson"

    def outcomes(self, units, gold, predicted):
        return Outcomes(predicted, predicted != units.gold, np.abs(predicted - units.gold).astype(float))


def test_it_trains_joins_the_ladder_shows_everywhere_and_ships(monkeypatch, tmp_path, no_arcs):
    monkeypatch.setattr(tasks, "TASKS", [Grading, *tasks.TASKS])
    cues, draw = ("broken", "adequate", "delightful"), random.Random(0)
    others = [" ".join(f"no{draw.randrange(10**6)}" for _ in range(2 + n % 4)) for n in range(90)]
    rows = [f"{words} {cues[n % 3]},{GRADES[n % 3]}" for n, words in enumerate(others)]
    (tmp_path / "grades.csv").write_text("\n".join(["text,label", *rows]))
    report = core.run(tmp_path / "grades.csv", embeddings="probe:majority,probe:tfidf", fractions="1/4,1")
    assert (report.dataset.score, report.recommendation.embedding) == ("pearson", "tfidf")
    assert [round(rung.score) for rung in report.ladder][-1] == 100
    assert [each.label for each in report.classes if each.embedding == "tfidf"] == list(GRADES)

    for page in ("verdict", "curves", "examples"):
        assert "TF-IDF" in text(open_page(f"{page}?study=grades")), page
    assert any("Grades off" in chart.proto.spec for chart in charts(open_page("slices?study=grades")))
    assert "TF-IDF" in text(press(open_page("playground?study=grades"), "Ask the models"))

    core.ship(report, tmp_path / "model")
    shipped = runpy.run_path(str(tmp_path / "model" / "predict.py"))["Model"]()
    assert shipped.predict("it is adequate")["label"] == "fair"


def test_no_code_outside_the_tasks_branches_on_one_of_their_flags():
    flags = {name for name, value in vars(tasks.Task).items() if isinstance(value, bool)}
    root, found = Path(core.__file__).parents[1], []
    assert flags
    for file in [*root.glob("core/**/*.py"), *root.glob("pages/*.py")]:
        for node in () if file.parent.name == "tasks" else ast.walk(ast.parse(file.read_text())):
            tests = [getattr(node, "test", None), *getattr(node, "ifs", ())]
            tests += node.values if isinstance(node, ast.BoolOp) else []
            words = " ".join(ast.unparse(each) for each in tests if each)
            found += [(file.name, flag) for flag in flags if f"task.{flag}" in words]
    assert not found
