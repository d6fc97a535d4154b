"""The tables of the pages."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from ..analysis.curves import ClassF1, CurvePoint, Standing, reference_of
from ..analysis.diagnostic import DiagnosticScore
from ..analysis.intervals import Estimate
from ..analysis.ladder import HEADS
from ..data.wording import counted
from ..store.read import Study
from ..study import Contender
from .markup import Cell, Rows, Table
from .wording import FLAGS, applying, figure, fraction_text, joined, signed


def change_cell(estimate: Estimate, digits: int = 1) -> Cell:
    """Bold where the interval excludes zero."""
    bounds = f"({signed(estimate.low, digits)} to {signed(estimate.high, digits)})"
    return Cell(signed(estimate.value, digits), bounds, estimate.excludes_zero)


def score_cell(value: float, low: float, high: float) -> Cell:
    return Cell(figure(value), f"({figure(low)} to {figure(high)})")


def standings_table(
    study: Study, points: Sequence[CurvePoint], rows: Sequence[Standing], fraction: Fraction, score: str
) -> Table:
    reference = reference_of(study)
    own = next(p for p in points if p.embedding == reference.key and p.fraction == float(fraction))
    gap, ratio = f"Against {reference.name}", f"Rows that {reference.name} needs to win"
    cells: Rows = [[reference.name, figure(own.score), "", ""]]
    for row in rows:
        model = study.contender(row.embedding)
        name = Cell(model.name, "trained elsewhere" * (model.role == "given"))
        wins = f"1/{n} of them" if (n := row.sample_complexity_ratio or 0) > 1 and fraction == 1 else ""
        cells.append([name, figure(row.score), change_cell(-row.gap), wins])
    tips = {
        gap: "The paper's performance gap, with its paired 95% interval.",
        ratio: f"The least share of the rows on which {reference.name} beats this model on all of them: "
        "the paper's sample-complexity ratio.",
    }
    return Table(["Model", score, gap, ratio], cells, tips=tips)


def sizes_table(study: Study, points: Sequence[CurvePoint], score: str) -> Table:
    """The learning curves in figures."""
    cells = {(point.embedding, point.n_train): f"{point.score:.1f}" for point in points}
    sizes = sorted({point.n_train for point in points})
    rows = [[each.name, *(cells.get((each.key, n), "") for n in sizes)] for each in study.manifest.trained]
    return Table([f"{score}, by training rows", *(f"{n:,}" for n in sizes)], rows)


def points_table(study: Study, points: Sequence[CurvePoint]) -> Table:
    exact = {float(fraction): fraction for fraction in study.manifest.fractions}
    rows: Rows = [
        [
            fraction_text(study, exact[point.fraction]),
            study.contender(point.embedding).name,
            score_cell(point.score, point.low, point.high),
            ", ".join(map(figure, point.seed_scores)) * (len(point.seed_scores) > 1),
            figure(point.dev_score),
            ", ".join(f"{rate:g}" for rate in point.rates),
            Cell("", "; ".join(FLAGS[flag] for flag in point.flags)),
        ]
        for point in points
        if study.contender(point.embedding).role != "given"
    ]
    return Table(["Fraction", "Model", "Score", "Each seed", "Dev", "Learning rate", "Flags"], rows, left=2)


def classes_table(study: Study, scores: Sequence[ClassF1]) -> Table:
    by_label = defaultdict[tuple[str, int], list[tuple[float, str]]](list)
    for each in scores:
        by_label[each.label, each.support].append((each.f1, ""))
    names = [contender.name for contender in study.manifest.contenders]
    return Table([study.task.class_title, "Tested", *names], _best_in_bold(by_label))


def diagnostic_table(study: Study, scores: Sequence[DiagnosticScore], category: str | None) -> Table:
    """The phenomena of a category, or with None the categories."""
    groups = defaultdict[tuple[str, int], list[tuple[float, str]]](list)
    for own in scores:
        if (own.category if own.phenomenon else None) == category:
            groups[own.phenomenon or own.category, own.rows].append((own.mcc, f"({own.accuracy:.0f}% right)"))
    names = [study.contender(key).name for key in dict.fromkeys(score.embedding for score in scores)]
    return Table(["Phenomenon" if category else "Category", "Pairs", *names], _best_in_bold(groups))


def _best_in_bold(groups: Mapping[tuple[str, int], list[tuple[float, str]]]) -> Iterator[list[str | Cell]]:
    """From each model's score and aside, by a group's name and size."""
    for (name, size), scores in groups.items():
        least, most = max(0, min(scores)[0]), max(scores)[0]  # chance is nobody's win
        yield [name, f"{size:,}", *(Cell(figure(own), aside, least < own == most) for own, aside in scores)]


def study_facts(study: Study) -> dict[str, list[str]]:
    dataset, manifest = study.dataset, study.whole.manifest
    by_folds_alone = not manifest.trained and "test" in dataset.carved
    splits = " · ".join(f"{count:,} {split}" for split, count in dataset.rows.items())
    data = {
        counted(sum(dataset.rows.values()), "row") if by_folds_alone else splits: True,
        f"Training rows capped from {dataset.capped_from or 0:,}.": dataset.capped_from,
        f"Split off the training file: {joined(dataset.carved)}.": dataset.carved and not by_folds_alone,
        dataset.note: True,
    }
    if extra := manifest.extra:
        trial = ", which take a quick model from {:.1f} to {:.1f}".format(*extra.trial) if extra.trial else ""
        data[f"{counted(extra.texts, 'extra training row')}{trial}."] = True
    head, seeds = HEADS[manifest.recipe.architecture.head], counted(len(manifest.seeds), "seed")
    training = {
        f"{counted(len(manifest.rungs), 'model')} by 5 folds": manifest.rungs,
        f"{head}, {manifest.preset} preset, {seeds}": manifest.trained,
    }
    return {
        "Data": applying(data),
        "Training": applying(training),
        "Contenders": [*map(_described, manifest.contenders)],
        "Credit": [dataset.credit],
        "Licence": [dataset.licence],
    }


def _described(model: Contender) -> str:
    facts = {
        f"{model.dimension}-d, frozen": model.dimension and model.role != "fine_tuned",
        f"from {model.source}": model.role == "given",
        f"covers {model.coverage or 0:.1%} of words": model.coverage is not None,
        f"truncates {model.truncated_rows or 0:,} of the rows": model.truncated_rows,
    }
    return ", ".join([model.name, *applying(facts)])
