"""The tables of the pages."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from ..analysis.curves import ClassF1, CurvePoint, Standing, reference_of
from ..analysis.diagnostic import DiagnosticScore
from ..analysis.intervals import Estimate
from ..analysis.ladder import HEADS
from ..data.wording import counted
from ..store.read import Study
from ..study import Contender
from .markup import Cell, Table
from .wording import FLAGS, fraction_text, ratio_text, signed


def change_cell(estimate: Estimate, digits: int = 1) -> Cell:
    """Bold where the interval excludes zero."""
    bounds = f"({signed(estimate.low, digits)} to {signed(estimate.high, digits)})"
    return Cell(signed(estimate.value, digits), bounds, estimate.excludes_zero)


def _name_cell(contender: Contender) -> Cell:
    return Cell(contender.name, "trained elsewhere" if contender.role == "given" else "")


def standings_table(
    study: Study, points: Sequence[CurvePoint], rows: Sequence[Standing], fraction: Fraction, score: str
) -> Table:
    reference = reference_of(study)
    own = next(p for p in points if p.embedding == reference.key and p.fraction == float(fraction))
    gap, ratio = f"Against {reference.name}", f"{reference.name} still wins with less data"
    others: Iterator[list[str | Cell]] = (
        [
            _name_cell(study.contender(row.embedding)),
            f"{row.score:.1f}",
            change_cell(-row.gap),
            ratio_text(row.sample_complexity_ratio) if fraction == 1 else "needs the full-size run",
        ]
        for row in rows
    )
    tips = {
        gap: "The paper's performance gap, with its paired 95% interval.",
        ratio: "The paper's sample-complexity ratio: the largest n of 1, 4, 16, 64, 256 for which "
        f"{reference.name} on 1/n of the rows beats this contender on all of them.",
    }
    return Table(
        ["Contender", score, gap, ratio], [[reference.name, f"{own.score:.1f}", "", ""], *others], tips=tips
    )


def sizes_table(study: Study, points: Sequence[CurvePoint], score: str) -> Table:
    """The learning curves in figures."""
    cells = {(point.embedding, point.n_train): f"{point.score:.1f}" for point in points}
    sizes = sorted({point.n_train for point in points})
    rows = [[each.name, *(cells.get((each.key, n), "") for n in sizes)] for each in study.manifest.trained]
    return Table([f"{score}, by training rows", *(f"{n:,}" for n in sizes)], rows)


def points_table(study: Study, points: Sequence[CurvePoint]) -> Table:
    exact = {float(fraction): fraction for fraction in study.manifest.fractions}
    rows: list[list[str | Cell]] = [
        [
            fraction_text(study, exact[point.fraction]),
            study.contender(point.embedding).name,
            Cell(f"{point.score:.1f}", f"({point.low:.1f} to {point.high:.1f})"),
            ", ".join(f"{score:.1f}" for score in point.seed_scores),
            "" if point.dev_score is None else f"{point.dev_score:.1f}",
            ", ".join(f"{rate:g}" for rate in point.rates),
            Cell("", "; ".join(FLAGS[flag] for flag in point.flags)),
        ]
        for point in points
        if study.contender(point.embedding).role != "given"
    ]
    return Table(
        ["Fraction", "Contender", "Score", "Each seed", "Dev", "Learning rate", "Flags"], rows, left=2
    )


def classes_table(study: Study, scores: Sequence[ClassF1]) -> Table:
    by_label: dict[str, list[ClassF1]] = {}
    for score in scores:
        by_label.setdefault(score.label, []).append(score)
    rows: list[list[str | Cell]] = [
        [label, f"{row[0].support:,}", *_best_in_bold([each.f1 for each in row])]
        for label, row in by_label.items()
    ]
    names = [contender.name for contender in study.manifest.contenders]
    return Table([str(study.task.class_noun).capitalize(), "Tested", *names], rows)


def _best_in_bold(values: Sequence[float], asides: Sequence[str] = ()) -> list[Cell]:
    return [
        Cell(
            f"{value:z.1f}".replace("-", "−"), asides[n] if asides else "", min(values) < value == max(values)
        )
        for n, value in enumerate(values)
    ]


def diagnostic_table(study: Study, scores: Sequence[DiagnosticScore], category: str | None) -> Table:
    """The phenomena of a category, or with None the categories."""
    groups: dict[str, list[DiagnosticScore]] = {}
    for score in scores:
        if (score.category if score.phenomenon else None) == category:
            groups.setdefault(score.phenomenon or score.category, []).append(score)
    rows: list[list[str | Cell]] = [
        [
            name,
            f"{row[0].rows:,}",
            *_best_in_bold([s.mcc for s in row], [f"({s.accuracy:.0f}% right)" for s in row]),
        ]
        for name, row in groups.items()
    ]
    names = [study.contender(key).name for key in dict.fromkeys(score.embedding for score in scores)]
    return Table(["Phenomenon" if category else "Category", "Pairs", *names], rows)


def study_facts(study: Study) -> dict[str, list[str]]:
    dataset, manifest = study.dataset, study.whole.manifest
    seeds = len(manifest.seeds)
    by_folds_alone = not manifest.contenders and "test" in dataset.carved
    splits = " · ".join(f"{count:,} {split}" for split, count in dataset.rows.items())
    return {
        "Data": [
            counted(sum(dataset.rows.values()), "row") if by_folds_alone else splits,
            f"Training rows capped from {dataset.capped_from:,}." if dataset.capped_from else "",
            f"Split off the training file: {' and '.join(dataset.carved)}."
            if dataset.carved and not by_folds_alone
            else "",
            dataset.note,
        ],
        "First look": [
            f"{counted(len(manifest.rungs), 'linear model')}, by 5 folds on {len(study.folds.order):,} rows"
            if manifest.rungs
            else ""
        ],
        "Training": [
            f"{HEADS[manifest.recipe.architecture.head]}, {manifest.preset} preset, {counted(seeds, 'seed')}"
            if manifest.trained
            else ""
        ],
        "Contenders": [
            each.name
            + (f", {each.dimension}-d, frozen" if each.dimension and each.role != "fine_tuned" else "")
            + (f", from {each.source}" if each.role == "given" else "")
            + (f", covers {each.coverage:.1%} of words" if each.coverage is not None else "")
            + (f", truncates {each.truncated_rows:,} of the rows" if each.truncated_rows else "")
            for each in manifest.contenders
        ],
        "Credit": [dataset.credit],
        "Licence": [dataset.licence],
    }
