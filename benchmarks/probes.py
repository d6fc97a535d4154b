"""How near does the first look come to the paper's heads, and how well do its curves forecast?

Each reference study's own training and test rows get a first look, so the two are paired on the same test rows.
"""

import argparse
import csv
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from core import api
from core.analysis.curves import draws, reference_of
from core.analysis.forecast import forecasts
from core.analysis.intervals import score_draws
from core.corpus import Example
from core.display.wording import interval
from core.paths import BUNDLED
from core.scoring import SCORES
from core.store import parts
from core.store.read import Study
from core.study import DEFAULT_FRACTIONS, FULL, SPLIT_ORDER
from core.tasks.base import Entity

from .watched import ROOT

# The share of its training rows that each is compared at.
NAMES = dict.fromkeys(("cr", "trec", "subj", "mr", "rte"), FULL) | {"conll2003": Fraction(1, 16)}
FOLDER = ROOT / "build" / "benchmarks" / "probes"


def looked_at(name: str) -> tuple[Study, Study]:
    """The reference study, and the first look at its rows."""
    reference, folder = Study(BUNDLED / "studies" / name), FOLDER / name
    if not reference.has_text:
        reference = Study(api.attach(reference.path))
    folder.mkdir(parents=True, exist_ok=True)
    rows = {split: reference.rows(split) for split in SPLIT_ORDER}
    rows["train"] = rows["train"][: reference.n_train(NAMES[name])]
    files = {split: _written(reference, own, folder / split) for split, own in rows.items()}
    quick = reference.dataset.kind == "sentence"  # only these get curves, and the other rungs
    report = api.run(
        files["train"],
        folder / "study",
        dev=files["dev"] if NAMES[name] == FULL else None,  # which would outweigh a small subset
        test=files["test"],
        preset="look",
        fractions=DEFAULT_FRACTIONS if quick else [1],
        embeddings=["tfidf", "minilm", "bert"] if quick else ["bert"],
        score=reference.dataset.score,
    )
    first = parts.look(Study(report.path))
    assert first is not None
    return reference, first


def _written(study: Study, rows: np.typing.NDArray[np.int64], stem: Path) -> Path:
    gold, examples = study.gold_of(rows), study.examples(rows)
    answers = (
        study.task.answer(each, values, None)
        for each, values in zip(examples, np.split(gold.values, gold.offsets[1:-1]), strict=True)
    )
    file = stem.with_suffix(".conll" if study.task.per_word else ".csv")
    with file.open("w", encoding="utf-8", newline="") as out:
        if not study.task.per_word:
            header = [*("sentence1", "sentence2")[: len(examples[0].texts)], "label"]
            csv.writer(out).writerows(
                [header, *([*each.texts, a.label] for each, a in zip(examples, answers, strict=True))]
            )
        else:
            for example, answer in zip(examples, answers, strict=True):
                out.writelines(
                    [*(f"{word} {tag}\n" for word, tag in _tagged(example, answer.entities or ())), "\n"]
                )
    return file


def _tagged(example: Example, entities: tuple[Entity, ...]) -> Iterator[tuple[str, str]]:
    tags = ["O"] * len(example.tokens)
    for each in entities:
        tags[each.start : each.end] = [f"B-{each.type}", *[f"I-{each.type}"] * (each.end - each.start - 1)]
    return zip(example.tokens, tags, strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.probes", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(NAMES)}")
    errors = []
    print(
        "| Data | BERT under the head | The best BERT rung | Out of fold | On test | Difference on test |\n"
        + "|---" * 6
        + "|"
    )
    for name in parser.parse_args().names or NAMES:
        reference, first = looked_at(name)
        score, folds = reference.dataset.score, parts.training_folds(first.whole)
        assert folds is not None and np.array_equal(first.gold("test").values, reference.gold("test").values)
        # Chosen on the training rows, never on test.
        rungs = [each for each in first.manifest.trained if each.key.startswith("bert-")]
        best = max(rungs, key=lambda each: draws(folds, each.key, FULL, score, True).value)
        out_of_fold = draws(folds, best.key, FULL, score, True).value
        head = draws(reference, reference_of(reference).key, NAMES[name], score, True)
        probe = score_draws(
            SCORES[score], reference.gold("test"), [first.predicted(first.runs_at(best.key, FULL)[0])], False
        )
        print(
            f"| {name} | {head.value:.1f} | {best.name} | {out_of_fold:.1f} | {probe.value:.1f} | "
            f" {interval((probe - head).estimate())} |",
            flush=True,
        )
        errors += [each.backtest_error for each in forecasts(folds, score) if each.backtest_error is not None]
    sizes = np.abs(errors)
    print(
        f"Forecasts of {len(errors)} curves: {np.mean(errors):+.1f} on average, "
        f"off by {sizes.mean():.1f}, at most {sizes.max():.1f}"
    )


if __name__ == "__main__":
    main()
