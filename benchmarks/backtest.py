"""Can the first look be trusted? Draws small datasets from large real ones, and checks it on the rows left out.

The truth for a rung is what its stored model, refitted on the whole draw, scores on those rows. It resumes.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import numpy as np

from core.analysis.comparison import FOLD_WIDENING, Comparison, Entry
from core.analysis.doubt import Question, in_doubt
from core.analysis.intervals import Draws, Estimate, score_draws
from core.analysis.recommendation import choose
from core.analysis.verdict import outcome_of
from core.corpus import Corpus, ScoreName
from core.data.load import load_corpus
from core.data.splits.making import make_splits
from core.data.splits.splitters import draw_lots
from core.models.contenders.tfidf import Tfidf
from core.models.contenders.workspace import Workspace
from core.models.embeddings.inputs import Inputs
from core.models.embeddings.known import BERT_UNCASED, SHORT_NAMES
from core.models.embeddings.layers import read_layers
from core.models.embeddings.parser import Parser
from core.models.embeddings.texts import text_table
from core.models.fitting.folds import CrossValidation
from core.models.fitting.solvers import DenseSolver
from core.scoring import SCORES, Array, Gold, Predictions, Score
from core.shipping.runtime.ngrams import LinearTfidf
from core.store.atomic import staged
from core.store.folds import Folds
from core.store.notes import DEFAULT_MARGIN
from core.study import FOLDS, FULL
from core.tasks import task_of
from core.training.folds import ALLOWED_RUNS

from .watched import ROOT

DATASETS: dict[str, tuple[ScoreName, int | None]] = {
    "cr": ("accuracy", None),
    "trec": ("accuracy", None),
    "mpqa": ("macro_f1", None),
    "subj": ("accuracy", None),
    "mr": ("accuracy", None),
    "snips": ("macro_f1", 5000),  # its first rows
}
SIZES, DRAWS = (300, 1000), 100
# Without the token table and each encoder's first third, which seldom lead, and would add half to the time.
CHEAP = ("glove-pooled", "tfidf")
WORK = {"minilm-4": 4, "minilm-6": 6, "bert-8": 32, "bert-12": 48}  # in MiniLM's layers
CONTEXTUAL = tuple(WORK)
LADDER = (*CHEAP, *CONTEXTUAL)  # cheapest first
FOLDER = ROOT / "build" / "benchmarks" / "backtest"
WHERE = ("inside", "outside")  # a draw
_MOST_LEFT_OUT = 5000


class Population:
    """A large dataset, with every dense rung's features."""

    def __init__(self, name: str) -> None:
        corpus, (score, most) = load_corpus(name), DATASETS[name]
        splits = make_splits(Corpus(name, corpus.kind, corpus.examples[:most]), 0, score=score)
        examples = [example for rows in splits.examples.values() for example in rows]
        self.task, self.ids = task_of(splits.dataset), np.array([example.content_id for example in examples])
        values = np.concatenate([self.task.encode(example) for example in examples])
        self.gold = self.task.gold(values, np.arange(len(values) + 1), splits.groups)
        self.texts = text_table(examples, Parser())
        inputs, minilm = Inputs(self.texts), SHORT_NAMES["minilm"]
        self.sentences = inputs.columns[0]
        with ExitStack() as caches:
            workspace = Workspace(self.task, inputs, 0, "cpu", caches)
            glove = workspace.vectors("glove").lookup(inputs.words.vocabulary)
            self.tables = {
                "glove-pooled": inputs.pooled(glove[ids] for ids in inputs.words.ids),
            }
            for key, source, depths in (
                ("minilm", minilm, (2, 4, 6)),
                ("bert", BERT_UNCASED, (4, 8, 11, 12)),
            ):
                encoder = workspace.encoder(source)
                layers = read_layers(encoder, inputs.pieces(encoder), depths, workspace.cache(encoder))
                self.tables |= {
                    f"{key}-{d}": each.astype(np.float32) for d, each in zip(depths, layers, strict=True)
                }

    def look(self, size: int, seed: int) -> dict[str, Array]:
        """Each rung's answers, out of fold on a draw and then on the rows left out."""
        order, groups = np.random.default_rng([size, seed]).permutation(len(self.gold)), self.gold.groups
        assert groups is not None
        drawn = order[:size]
        rest = np.sort(order[~np.isin(groups[order], groups[drawn])][:_MOST_LEFT_OUT])
        of_row = (draw_lots(groups[drawn].astype(str).tolist(), seed) * FOLDS).astype(np.int8)
        folds, gold = Folds.of(self.ids[drawn].tolist(), of_row, np.arange(0)), self.gold.take(drawn)
        own = Inputs(self.texts.take(drawn))
        inside, outside = list[Predictions](), list[Predictions]()
        for key in LADDER:
            if key == "tfidf":
                workspace = Workspace(self.task, own, seed, "cpu")
                solver = next(Tfidf().features([], workspace, gold, folds.order, lambda share: None))
            else:
                solver = DenseSolver(self.tables[key][drawn], gold.values, folds.order, self.task, "cpu")
            found = CrossValidation(self.task, gold, folds, solver).at(FULL)
            inside.append(found.predictions)
            if key == "tfidf":
                model = LinearTfidf(found.weights)
                outputs = np.concatenate([model([self.sentences[row]]) for row in rest])
            else:
                outputs = self.tables[key][rest] @ found.weights["matrix"] + found.weights["bias"]
            outside.append(self.task.decide(outputs, np.empty(0)))
        stored = {"folds": of_row}
        for where, rows, answers in (("inside", drawn, inside), ("outside", rest, outside)):
            stored[where] = np.array([each.values for each in answers], np.int8)
            stored[f"confidence {where}"] = np.array([each.confidence for each in answers[: len(CHEAP)]])
            stored[f"labels {where}"], stored[f"groups {where}"] = self.gold.values[rows], groups[rows]
        return stored


@dataclass(frozen=True)
class Outcome:
    gap: float  # the true one
    score_covered: bool  # the recommended model's
    gap_covered: bool
    loss_covered: bool
    firm: bool
    right: bool  # it is within the margin of the best, and no cheaper one is, as far as the rows left out can tell
    regret: float
    verdict_firm: bool
    verdict_right: bool


def as_planned(score: Score, gold: Gold, answers: dict[str, Array], fold_of: Array) -> Comparison:
    """The encoders' rungs get their folds as fine-tuned models do: one each, and more while they are in doubt."""
    folds, question = dict.fromkeys(CONTEXTUAL, 1), Question(LADDER, CONTEXTUAL, CHEAP, DEFAULT_MARGIN)
    while True:
        entries = {key: Entry([each]) for key, each in answers.items()}
        for key in (key for key in CONTEXTUAL if folds[key] < FOLDS):
            rows = np.flatnonzero(fold_of < folds[key])
            entries[key] = Entry([answers[key][rows]], rows)
        comparison = Comparison(score, gold, entries, FOLD_WIDENING)
        left = ALLOWED_RUNS * max(WORK.values()) - sum(folds[key] * WORK[key] for key in CONTEXTUAL)
        surprises = {
            key: question.least_surprise(comparison, key, [other for other in LADDER if other != key])
            for key in CONTEXTUAL
            if WORK[key] <= left
        }
        wanted = (*in_doubt(surprises), choose(comparison, LADDER, DEFAULT_MARGIN).key)
        if (following := next((key for key in wanted if folds.get(key, FOLDS) < FOLDS), None)) is None:
            return comparison
        folds[following] += 1


def covers(estimate: Estimate, true: Draws) -> bool:
    """The truth has a sampling error of its own, which adds to the interval's in quadrature."""
    reach = estimate.high - estimate.value if true.value > estimate.value else estimate.value - estimate.low
    return bool(abs(true.value - estimate.value) <= np.hypot(reach, 1.96 * true.resampled.std()))


def promise(score: Score, gold: Gold, answers: Array) -> Estimate:
    return score_draws(score, gold, [answers], False).widened(FOLD_WIDENING).estimate()


def gold_of(stored: dict[str, Array], where: str) -> Gold:
    labels, classes = stored[f"labels {where}"], int(stored["labels outside"].max()) + 1
    return Gold(labels, np.arange(len(labels) + 1), classes, groups=stored[f"groups {where}"])


def judge(stored: dict[str, Array], name: str, planned: bool = False) -> Outcome:
    score, (gold, unseen) = SCORES[DATASETS[name][0]], (gold_of(stored, where) for where in WHERE)
    answers = dict(zip(LADDER, stored["inside"].astype(np.int64), strict=True))
    if planned:
        comparison = as_planned(score, gold, answers, stored["folds"])
    else:
        comparison = Comparison(score, gold, {key: Entry([answers[key]]) for key in LADDER}, FOLD_WIDENING)
    truth = {
        key: score_draws(score, unseen, [each.astype(np.int64)], True)
        for key, each in zip(LADDER, stored["outside"], strict=True)
    }

    def true_loss(key: str, allowance: int) -> float:
        behind = truth[best] - truth[key]
        return behind.value + allowance * 1.96 * float(behind.resampled.std())

    choice, gap = choose(comparison, LADDER, DEFAULT_MARGIN), comparison.lead(CONTEXTUAL, CHEAP)
    best, strong, weak = (max(keys, key=lambda key: truth[key].value) for keys in (LADDER, CONTEXTUAL, CHEAP))
    losses = {key: truth[best].value - truth[key].value for key in LADDER}
    true_gap, outcome = truth[strong].value - truth[weak].value, outcome_of(gap, DEFAULT_MARGIN)
    return Outcome(
        gap=true_gap,
        score_covered=covers(promise(score, gold, answers[choice.key]), truth[choice.key]),
        gap_covered=covers(gap, truth[comparison.best(CONTEXTUAL)] - truth[comparison.best(CHEAP)]),
        loss_covered=covers(choice.loss, truth[best] - truth[choice.key]),
        firm=choice.loss.high <= DEFAULT_MARGIN and not choice.rivals,
        right=true_loss(choice.key, -1) <= DEFAULT_MARGIN
        and all(true_loss(key, 1) > DEFAULT_MARGIN for key in LADDER[: LADDER.index(choice.key)]),
        regret=losses[choice.key],
        verdict_firm=outcome != "inconclusive",
        verdict_right=(outcome == "worth_it") == (true_gap > DEFAULT_MARGIN),
    )


def file_of(name: str, size: int, seed: int) -> Path:
    return FOLDER / f"{name}-{size}-{seed}.npz"


def table(names: list[str], draws: int) -> Iterator[str]:
    yield (
        "| Data | Rows | Folds | Draws | True gap | Score covered | Gap covered | Loss covered | Mean loss "
        "| Firm recommendations, right | Firm verdicts, right |"
    )
    yield "|---" * 11 + "|"
    for size, planned in product(SIZES, (False, True)):
        outcomes = {
            name: [judge(dict(np.load(file_of(name, size, seed))), name, planned) for seed in range(draws)]
            for name in names
        }
        for title, own in (*outcomes.items(), ("**All**", [*chain(*outcomes.values())])):
            yield f"| {title} | {size:,} | {'as planned' if planned else 'all'} | {' | '.join(_cells(own))} |"


def _cells(outcomes: list[Outcome]) -> Iterator[str]:
    found = {field: np.array([vars(each)[field] for each in outcomes]) for field in vars(outcomes[0])}
    yield from (str(len(outcomes)), f"{found['gap'].mean():.1f}")
    yield from (f"{found[field].mean():.0%}" for field in ("score_covered", "gap_covered", "loss_covered"))
    yield f"{found['regret'].mean():.1f}"
    for firm, right in (("firm", "right"), ("verdict_firm", "verdict_right")):
        yield f"{found[right][found[firm]].sum()} of {found[firm].sum()}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.backtest", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of: {', '.join(DATASETS)}")
    parser.add_argument("--draws", type=int, default=DRAWS, help="of each size from each dataset")
    arguments = parser.parse_args()
    for name in arguments.names or DATASETS:
        wanted = product(SIZES, range(arguments.draws))
        missing = [(size, seed) for size, seed in wanted if not file_of(name, size, seed).exists()]
        population = Population(name) if missing else None
        for size, seed in missing:
            assert population is not None
            with staged(file_of(name, size, seed)) as scratch, scratch.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **population.look(size, seed))
    print("\n".join(table(arguments.names or list(DATASETS), arguments.draws)))


if __name__ == "__main__":
    main()
