"""A cross-validated model that needs a teacher is this one class, and its place in the list."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import core
from core.models import contenders
from core.models.contenders.base import Choice, Fit, Model, TrainedKind
from core.shipping.export.steps import Exported, Step
from core.shipping.runtime.constant import Constant
from core.store.read import Study
from core.training.pool import Pool
from tests.pages import open_page, text
from tests.tickets import tickets

TAUGHT = []  # each run's training texts, tested texts and targets


class UsualAnswer(Model):
    def predict(self, examples):
        return self.decide(np.tile(self.weights["bias"], (len(examples), 1)), examples)

    def export(self, folder, int8):
        return Exported([Step(Constant, scores=self.weights["bias"].tolist())])


class Parrot(TrainedKind):
    """It repeats what its teacher says most."""

    family, role, method, title = "parrot", "cheap", "taught", "A parrot"

    def parse(self, name, bert):
        return Choice(name, self.family, self.family, cross_validated=True) if name == "parrot" else None

    def needs_dev(self, task):
        return False

    def fit(self, job, features, device, advance):
        (texts,) = features
        TAUGHT.append((texts[: job.n_train], [texts[row] for row in job.rows["test"]], job.targets))
        bias = np.log(job.targets.mean(0))
        yield Fit(None, job.task.decide(np.tile(bias, (len(job.rows["test"]), 1)), None), {"bias": bias})

    def model(self, saved, device):
        return UsualAnswer(saved)


@pytest.fixture
def taught(monkeypatch, tmp_path):
    """Its unlabelled texts are nearly all about passwords, and the rest are the study's own, shouted."""
    monkeypatch.setattr(contenders, "KINDS", [Parrot(), *contenders.KINDS])
    TAUGHT.clear()
    rows, more = (
        tickets()[["message", "queue"]].query("queue in ('billing', 'login', 'shipping')"),
        tickets(1600)[240:],
    )
    rows.to_csv(tmp_path / "tickets.csv", index=False)
    texts = pd.concat([more.query("queue == 'login'")["message"], rows["message"][:40].str.upper()])
    texts.to_csv(tmp_path / "more.csv", index=False)
    return core.run(
        tmp_path / "tickets.csv",
        preset="tune",
        embeddings="tfidf,parrot",
        unlabelled=tmp_path / "more.csv",
        device="cpu",
    )


def test_it_is_taught_joins_the_ladder_shows_and_ships(taught, tmp_path):
    assert {rung.embedding: rung.method for rung in taught.ladder} == {"tfidf": "linear", "parrot": "taught"}
    assert "A parrot" in text(open_page("verdict?study=tickets&ladder=true"), "table")
    for page in ("curves", "slices", "examples"):
        assert "A parrot" in text(open_page(f"{page}?study=tickets&models=parrot")), page
    core.ship("tickets", tmp_path / "model", model="parrot")
    command = [sys.executable, tmp_path / "model" / "predict.py"]
    assert json.loads(subprocess.check_output(command, input=b"refund my invoice\n"))["label"] == "login"


def test_neither_it_nor_its_teacher_sees_the_tested_rows(taught):
    ((learned, tested, targets), *_), study = TAUGHT, Study(taught.path)
    assert sum(map(str.isupper, learned)) >= 20
    assert not {each.lower() for each in learned} & {each.lower() for each in tested}
    pool = Pool(study, with_unlabelled=True)
    validation, rows = pool.cross_validation(study.manifest.rungs[0], "cpu"), pool.unlabelled_for(0)
    own, other = (validation.without(fold)[1].probabilities[rows] for fold in (0, 1))
    assert targets[-len(rows) :] == pytest.approx(own, abs=1e-3)
    assert targets[-len(rows) :] != pytest.approx(other, abs=1e-3)
