"""Made format-2/, and shows how. It needs the second release: PYTHONPATH=CHECKOUT_OF_8b63f24 python THIS_FILE."""

import io
import json
import os
import shutil
from contextlib import redirect_stdout
from pathlib import Path

from core.fitting.presets import PRESETS

from core.cli import cli
from core.store.library import open_study
from core.store.notes import RowDecision, decide

COMMON = ["--fractions", "1/4,1", "--encoder", "bert-tiny", "--device", "cpu"]
ASKED = {
    "sentences": ["Not bad at all.", "I wanted to like it, but the zipper broke.", "Zxqv blorf"],
    "tagging": ["My niece is playing the trumpet in Chicago .", "Spotify hired Anna Berg in Dublin ."],
}


def worthit(*arguments):
    with redirect_stdout(io.StringIO()) as printed:
        cli(list(arguments), standalone_mode=False)
    return printed.getvalue()


def shrink_the_cnn():
    recipes = PRESETS["quick"].recipes
    small = recipes["cnn"].architecture.model_copy(update={"width": 8})
    brief = {"passes": 1, "min_steps": 120, "checks": 4, "rates": (3e-3,), "first_rates": (3e-3,)}
    recipes["cnn"] = recipes["cnn"].model_copy(update={"architecture": small, **brief})


def train():
    shrink_the_cnn()
    names = "probe:majority,probe:tfidf,probe:bert,bert,random,tfidf,majority"
    worthit("run", "sentences.csv", "--out", "sentences", "--embeddings", names, "--max-mb", "50", *COMMON)
    worthit("compare", "sentences", "keyword-rule.csv", "--name", "Keyword rule")
    worthit("run", "tagging.conll", "--out", "tagging", "--embeddings", "probe:bert", *COMMON)


def annotate():
    study = open_study("sentences")
    decide(study, RowDecision(action="drop", rows=(0, 1)))
    decide(study, RowDecision(action="keep", rows=(2,)))
    other = study.dataset.labels[1 - study.gold("train").values[3]]
    decide(study, RowDecision(action="relabel", rows=(3,), label=other))
    worthit("slice", "sentences", "Negated", "text has not")
    worthit("report", "sentences", "--corrected", "corrected.csv")
    worthit("export", "sentences", "sentences.zip")


def write_answers():
    for study, texts in ASKED.items():
        report = json.loads(worthit("report", study, "--json")) | {"path": study}
        predictions = json.loads(worthit("predict", study, *texts, "--json", "--device", "cpu"))
        answers = {"report": report, "predict": predictions}
        Path(f"{study}.json").write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    folder = Path(__file__).parent / "format-2"
    folder.mkdir()
    for name in ("sentences.csv", "keyword-rule.csv", "tagging.conll"):
        shutil.copy(folder.with_name("format-1") / name, folder)
    os.chdir(folder)  # so that the stored commands hold no absolute path
    train()
    annotate()
    write_answers()
