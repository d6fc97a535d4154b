"""Does an operating point hold on new rows? TF-IDF is cross-validated on a draw, and then answers the rows left out.

It needs GermEval 2018 and GoEmotions under WORTHIT_DATA_DIR.
"""

import gzip
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core.analysis.operating import Operation, ScoredRows, operation
from core.corpus import Corpus, Example
from core.data.load import load_corpus
from core.data.splits.making import make_splits
from core.data.splits.splitters import draw_lots
from core.errors import DataError
from core.goal import Goal
from core.models.contenders.tfidf import Tfidf
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import Inputs
from core.models.embeddings.texts import text_table
from core.models.fitting.folds import CrossValidation
from core.scoring import Array, Predictions
from core.shipping.runtime.ngrams import LinearTfidf
from core.store.folds import Folds
from core.study import FOLDS, FULL
from core.tasks import task_of
from core.tasks.calibration import calibrated
from core.tasks.goals import aimed

from .timing import Bench, Result

_DRAWS, _ROWS, _FRESH_ROWS, _PRECISIONS = 20, 2000, 6000, (70, 80)
_ROUTER_DRAWS, _INTENTS, _EXAMPLE_INTENTS, _EXAMPLES, _ROUTER_PRECISION = 3, 50, 12, 120, 90
_ADMIRATION = "0"


class Trial:
    """The answers out of fold on the `known` rows, and on the `fresh` ones those of the model that would ship."""

    def __init__(self, known: Sequence[Example], fresh: Sequence[Example]) -> None:
        splits = make_splits(Corpus("draw", "sentence", tuple(known)), 0, auto_split=False)
        rows = [each for split in splits.examples.values() for each in split]
        self.task, self._fresh = task_of(splits.dataset), fresh
        self._gold = replace(self.task.gold_of(rows), groups=splits.groups)
        of_row = (draw_lots(splits.groups.astype(str).tolist(), 0) * FOLDS).astype(np.int8)
        self._folds = Folds.of([each.content_id for each in rows], of_row, np.arange(0))
        workspace = Workspace(self.task, Inputs(text_table(rows, None)), 0, "cpu")
        solver = next(Tfidf().features([], workspace, self._gold, self._folds.order, lambda share: None))
        found = CrossValidation(self.task, self._gold, self._folds, solver).at(FULL)
        model, self._held_out = LinearTfidf(found.weights), found.predictions
        outputs = np.concatenate([model(each.texts) for each in fresh])
        self.on_fresh = self.task.decide(outputs, self.task.offsets(fresh))

    def at(self, goal: Goal) -> tuple[Operation, Predictions]:
        """With its calibrated answers on the fresh rows."""
        gold = aimed(self._gold, self.task.dataset.labels, goal)
        own = operation(
            ScoredRows(self.task, goal, self._folds.rows, gold, self._folds.of_row), [self._held_out]
        )
        relabelled = own.rule.relabelled(self.on_fresh, self.task.outputs)
        return own, calibrated(self.task, own.calibrations[0].for_new_rows, self._fresh, relabelled)


def run(bench: Bench) -> Result:
    """Its figure is the share of the thresholds that met their precision."""
    offensive = [
        Example(text, "yes" if label == "OFFENSE" else "no")
        for name in ("training", "test")
        for text, label, _ in _rows(f"germeval2018/germeval2018.{name}.txt")
    ]
    admiring = [
        Example(text, "yes" if _ADMIRATION in labels.split(",") else "no")
        for text, labels, _ in _rows("goemotions/train.tsv")
    ]
    lines, held = [], []
    for name, rows in (("GermEval, offensive", offensive), ("GoEmotions, admiration", admiring)):
        for wanted, found in _caught(rows).items():
            precision, recall, stated, incautious, best = np.array(found).reshape(-1, 5).T
            held += (precision >= wanted).tolist()
            lines.append(
                f"{name}, at {wanted}%: {len(found)} of {_DRAWS} draws shipped, and {np.sum(precision >= wanted)} "
                f"held. Precision {precision.mean():.1f}. Recall {recall.mean():.1f}, stated as {stated.mean():.1f}, "
                f"where hindsight gets {best.mean():.1f}. With no caution, {incautious.sum():.0f} held."
            )
    return Result(float(np.mean(held)), "".join(f"\n  {line}" for line in (*lines, *_routers())))


def _rows(name: str) -> list[list[str]]:
    plain = Path(os.environ.get("WORTHIT_DATA_DIR", "."), name)
    for file, read in ((plain, bytes), (Path(f"{plain}.gz"), gzip.decompress)):
        if file.exists():
            return [line.split("\t") for line in read(file.read_bytes()).decode().strip().split("\n")]
    raise DataError(f"Put {name} under WORTHIT_DATA_DIR.")


def _caught(population: Sequence[Example]) -> dict[int, list[tuple[float, ...]]]:
    """By target, for each draw that is shown to meet it."""
    distinct = list({each.text: each for each in population}.values())
    found = defaultdict[int, list[tuple[float, ...]]](list)
    for draw in range(_DRAWS):
        rows = [distinct[at] for at in np.random.default_rng(draw).permutation(len(distinct))]
        trial = Trial(rows[:_ROWS], fresh := rows[_ROWS:][:_FRESH_ROWS])
        wanted = np.array([each.label == "yes" for each in fresh])
        assert trial.on_fresh.probabilities is not None
        chances = trial.on_fresh.probabilities[:, 1]
        hits = wanted[np.argsort(-chances)].cumsum()
        for target in _PRECISIONS:
            own, answers = trial.at(Goal(positive="yes", min_precision=target))
            if own.point and own.point.met:
                given, curve = answers.values == 1, own.curve("recall")
                incautious = chances >= own.steps("recall")[100 * curve.precision >= target][-1]
                best = hits[100 * hits >= target * np.arange(1, len(hits) + 1)].max(initial=0) / hits[-1]
                precision, recall = 100 * wanted[given].mean(), 100 * given[wanted].mean()
                holds = 100 * wanted[incautious].mean() >= target
                found[target].append((precision, recall, own.point.recall or 0, holds, 100 * best))
    return found


def _routers() -> Iterator[str]:
    corpus, found = load_corpus("banking77"), defaultdict(list)
    for draw in range(_ROUTER_DRAWS):
        rng = np.random.default_rng(draw)
        intents = rng.permutation(sorted({each.label for each in corpus.train})).tolist()
        inside, shown = intents[:_INTENTS], intents[_INTENTS:][:_EXAMPLE_INTENTS]
        rows = [corpus.train[at] for at in rng.permutation(len(corpus.train))]
        known = [each for each in rows if each.label in inside][:_ROWS]
        examples = [Example(each.text, "other") for each in rows if each.label in shown][:_EXAMPLES]
        plain, taught = Trial(known, corpus.test), Trial([*known, *examples], corpus.test)
        labels = np.array([each.label for each in corpus.test])
        in_scope, like_the_examples = np.isin(labels, inside), np.isin(labels, shown)

        kinds = in_scope, like_the_examples, ~in_scope & ~like_the_examples
        unsure = plain.at(precise := Goal(min_precision=_ROUTER_PRECISION))[1]
        assert unsure.confidence is not None
        plain_right = np.array(plain.task.dataset.labels)[unsure.values] == labels
        found["never refusing"].append(_kept_and_refused(plain_right, np.zeros(len(labels), bool), kinds))
        for name, trial, goal in (
            (f"--min-precision {_ROUTER_PRECISION}", plain, precise),
            ("--out-of-scope", taught, Goal(out_of_scope="other")),
            ("both", taught, precise.model_copy(update={"out_of_scope": "other"})),
        ):
            own, answers = trial.at(goal)
            right, refused = (
                np.array(trial.task.dataset.labels)[answers.values] == labels,
                own.rule.abstains(answers),
            )
            found[name].append(_kept_and_refused(right, refused, kinds))
            if goal.refuses:
                least = np.sort(unsure.confidence[plain_right])[::-1][: np.sum(right & ~refused)][-1]
                matched = _kept_and_refused(plain_right, unsure.confidence < least, kinds)
                found[f"a plain threshold that keeps as much as {name}"].append(matched)
    for name, figures in found.items():
        kept, alike, new = np.mean(figures, axis=0)
        yield (
            f"Banking77, {name}: {kept:.1%} of rows in scope answered right; refused {alike:.0%} of the examples' "
            f"intents, and {new:.0%} of new ones."
        )


def _kept_and_refused(right: Array, refused: Array, kinds: Sequence[Array]) -> list[float]:
    in_scope, *outside = kinds
    return [(right & ~refused)[in_scope].mean(), *(refused[each].mean() for each in outside)]
