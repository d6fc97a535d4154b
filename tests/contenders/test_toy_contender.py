"""A new kind of contender is this one class, and its place in the list."""

import numpy as np

import core
from core.models import contenders
from core.models.contenders.base import Fit, Model, TrainedKind
from tests.pages import open_page, press, text


def logits(texts, typical):
    return -np.abs(np.array([[len(each)] for each in texts]) - typical)


class NearestLength(Model):
    def predict(self, examples):
        return self.decide(logits([each.text for each in examples], self.weights["typical"]), examples)


class Ruler(TrainedKind):
    family, role, title = "ruler", "cheap", "A ruler"

    def fit(self, job, features, device, advance):
        (texts,) = features
        lengths, labels = (
            np.array(list(map(len, texts[: job.n_train]))),
            job.gold["train"].values[: job.n_train],
        )
        typical = np.array([lengths[labels == label].mean() for label in range(job.task.outputs)])
        on_dev, on_test = (
            job.task.decide(logits([texts[row] for row in job.rows[split]], typical), None)
            for split in ("dev", "test")
        )
        return [Fit(on_dev, on_test, {"typical": typical}) for _ in job.seeds]

    def model(self, saved, device):
        return NearestLength(saved)


def test_it_trains_is_stored_answers_and_shows_everywhere(monkeypatch, tmp_path):
    monkeypatch.setattr(contenders, "KINDS", [Ruler(), *contenders.KINDS])
    rows = [f"{'word ' * (2 + 20 * (n % 2))}{n},{['short', 'long'][n % 2]}" for n in range(80)]
    (tmp_path / "lengths.csv").write_text("\n".join(["text,label", *rows]))
    report = core.run(tmp_path / "lengths.csv", embeddings="ruler,majority", fractions="1/4,1", device="cpu")
    assert (report.recommendation.embedding, report.ladder[-1].score) == ("ruler", 100)
    assert core.predict("lengths", ["brief"], device="cpu")[0].answers["ruler"].label == "short"
    for page in ("verdict", "curves", "slices", "examples"):
        assert "A ruler" in text(open_page(f"{page}?study=lengths")), page
    assert "A ruler" in text(press(open_page("playground?study=lengths"), "Ask the models"))
