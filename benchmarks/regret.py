"""Is the advice as good as fine-tuned BERT, and is its promise kept? Ships from a draw, and scores on fresh rows.

Each figure is kept in build/benchmarks/regret, so it resumes. Delete a dataset's folder to measure it again.
"""

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

import core
from core.models.embeddings.known import BERT_CASED, BERT_UNCASED
from core.shipping.serving.folders import run_folder, values_of

from .draws import Draw, write_rows
from .plain_tuning import MANY_CLASSES, PlainTuner
from .timing import Bench, Result
from .watched import ROOT, empty_home, using_home, worthit

DEVELOPED_ON = ("trec", "banking77", "cr")
HELD_APART = ("mpqa", "snips", "cola", "qqp-subset", "snips-slots")
FOLDER = ROOT / "build" / "benchmarks" / "regret"
Figures = dict[str, Any]


def plain_bert(draw: Draw, bench: Bench) -> Figures:
    model = PlainTuner(BERT_CASED if draw.task.level == "word" else BERT_UNCASED, draw.task, bench.device)
    passes = 5 if draw.task.outputs > MANY_CLASSES else 3
    model.fit(draw.labelled, 5e-5, passes, 16, like_length=True)
    return asdict(draw.scored(model.predict(draw.fresh)))


def setfit(draw: Draw, bench: Bench) -> Figures:
    """It reads no dev rows. Giving some only keeps them from being taken out of its training rows."""
    if draw.task.dataset.kind != "sentence":
        return {}
    home = empty_home("setfit")
    rows = {"data": draw.labelled, "dev": draw.unlabelled[:50], "test": draw.fresh}
    files: dict[str, Any] = {name: write_rows(home / f"{name}.jsonl", own) for name, own in rows.items()}
    with using_home(home):
        report = core.run(
            **files, embeddings=["setfit"], fractions=[1], score=draw.score, device=str(bench.device)
        )
    return {"value": report.ladder[0].score}


def first_look(draw: Draw, bench: Bench) -> Figures:
    shutil.rmtree(FOLDER / draw.name / "study", ignore_errors=True)
    return _shipped(draw, bench, "--preset", "look")


def tuned(draw: Draw, bench: Bench) -> Figures:
    """It goes on with the first look's study."""
    unlabelled = write_rows(FOLDER / draw.name / "unlabelled.jsonl", draw.unlabelled, labelled=False)
    return _shipped(draw, bench, "--preset", "tune", "--unlabelled", unlabelled)


def _shipped(draw: Draw, bench: Bench, *flags: object) -> Figures:
    """Both times are the ladder's, of int8 graphs. Fine-tuned BERT-base computes what its whole probe does."""
    home, study = empty_home("regret-home"), FOLDER / draw.name / "study"
    data, folder = write_rows(study.with_name(f"{draw.name}.jsonl"), draw.labelled), home / "model"
    ran = worthit(home, "run", data, "--out", study, "--score", draw.score, "--device", bench.device, *flags)
    with using_home(home):
        core.ship(study, folder)
    card, report = json.loads((folder / "model.json").read_bytes())["card"], core.report(study)
    times = {rung.embedding: rung.median_ms for rung in report.ladder}
    return {
        "name": card["name"],
        "promised": card["score"],
        "fresh": asdict(draw.scored(values_of(draw.task, run_folder(folder, draw.fresh).answers))),
        "ms": times[report.recommendation.embedding or ""],
        "bert_ms": times["bert-12"],
        "seconds": ran.seconds,
        "peak_bytes": ran.peak_bytes,
    }


def figures(name: str, measure: Callable[[Draw, Bench], Figures], bench: Bench) -> Figures:
    file = FOLDER / name / f"{measure.__name__}.json"
    if not file.exists():
        found = measure(Draw(name), bench)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(found), encoding="utf-8")
    return dict(json.loads(file.read_bytes()))


def is_covered(promised: Figures, fresh: Figures) -> bool:
    """The fresh score has a sampling error of its own, which adds to the interval's in quadrature."""
    own, other = ("high", "low") if fresh["value"] > promised["value"] else ("low", "high")
    reach = np.hypot(promised[own] - promised["value"], fresh[other] - fresh["value"])
    return bool(abs(fresh["value"] - promised["value"]) <= reach)


def _table(names: tuple[str, ...], bench: Bench) -> Iterator[str]:
    yield "| Data | Shipped | Promised | Fresh | BERT | Quicker | First look | SetFit |"
    yield "|---" * 8 + "|"
    gaps, inside, covered = [], 0, 0
    for name in names:
        look, tune, bert, other = map(
            partial(figures, name, bench=bench), (first_look, tuned, plain_bert, setfit)
        )
        promised, fresh = tune["promised"], tune["fresh"]
        gaps.append([each["fresh"]["value"] - bert["value"] for each in (tune, look)])
        inside += promised["low"] <= fresh["value"] <= promised["high"]
        covered += is_covered(promised, fresh)
        cells = (
            name,
            tune["name"],
            "{value:.1f} ({low:.1f} to {high:.1f})".format(**promised),
            f"{fresh['value']:.1f}",
            f"{bert['value']:.1f}",
            f"{tune['bert_ms'] / tune['ms']:.1f}×",
            f"{look['fresh']['value']:.1f}, {look['bert_ms'] / look['ms']:.1f}×",
            f"{other['value']:.1f}" if other else "–",
        )
        yield f"| {' | '.join(cells)} |"
    yield (
        "\nAgainst BERT, on average: {:+.1f} points, and the first look {:+.1f}. ".format(*np.mean(gaps, 0))
        + f"{inside} of {len(names)} fresh scores are inside the promised interval, "
        + f"and {covered} within their own error of it.\n"
    )


def run(bench: Bench) -> Result:
    lines = ["", "Developed on:", *_table(DEVELOPED_ON, bench), "Held apart:", *_table(HELD_APART, bench)]
    found = [figures(name, tuned, bench) for name in (*DEVELOPED_ON, *HELD_APART)]
    speeds = np.array([each["bert_ms"] / each["ms"] for each in found])
    title = "the median speed of the shipped model, against BERT-base's"
    counts = f"{sum(speeds >= 5)} of {len(speeds)} are at least 5 times as quick, and {sum(speeds >= 10)} 10 times."
    return Result(float(np.median(speeds)), "\n".join([title, *lines, counts]))
