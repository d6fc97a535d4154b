"""A user's own model, matched to a study's rows by text, and stored as one more contender."""

import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ..corpus import Example, digest
from ..data.options import ReadOptions
from ..data.split_file import blaming
from ..data.tables.labels import label_key
from ..data.wording import counted, listed, quoted
from ..errors import DataError, Option, StudyError, use
from ..models.contenders.base import key_for
from ..scoring import Array
from ..store import layout, write
from ..store.commands import command_line
from ..store.given import Given, GivenCost
from ..store.library import require_own
from ..store.read import Study
from ..study import Contender
from .estimators import Estimator, cross_validate, name_of
from .given_answers import read_answers, spelling_for

log = logging.getLogger("worthit")

_MOST_NAME_CHARACTERS = 40
_BEYOND_CHANCE = 2.33  # standard errors; an honest model passes it once in a hundred times


def add_predictions(
    study: Study,
    model: Path | Estimator,
    name: str | None,
    options: ReadOptions,
    allow_missing: bool,
    ms: float | None = None,
    price: float | None = None,
) -> Contender:
    """`model` is a file of its answers, or an estimator to fit. One of the same name is replaced."""
    require_own(study, "add predictions to")
    name = _checked_name(study, name or ("" if isinstance(model, Path) else name_of(model)))
    _check_cost(ms, price, is_timed=not isinstance(model, Path))
    cost, commands = None, []
    if isinstance(model, Path):
        answers, note, is_named = read_answers(study, model, options)
        with blaming(model):
            by_row, notes = _matched(study, answers, allow_missing)
            values, more_notes = _coded(study, by_row)
        notes = [note, *notes, *more_notes, *_drop_rows_learned(study, values)]
        flags = {
            "name": name,
            **asdict(options),
            "ms": ms,
            "price": price,
            "allow_missing": allow_missing or None,
        }
        commands.append(command_line("compare", [study.path.name, model.name], flags))
    else:
        by_row, cost, note = cross_validate(study, model)
        values, notes = _coded(study, by_row)
        notes = [note, *notes]
    if ms is not None:
        cost = GivenCost(median_ms=ms)
    given = _filled(study, values, cost and cost.replace(price=price))
    if np.array_equal(given.values, study.gold_of(np.unique(given.row)).values):
        cause = "Every prediction equals its gold label."
        if isinstance(model, Path) and ms is not None and not is_named:  # it would be recommended
            raise DataError(
                f"{note} {cause}", "Name the column of predictions `prediction`, or ", use("label"), "."
            )
        notes.append(f"{cause} Check that the column of predictions was read.")
    source = model.name if isinstance(model, Path) else "an estimator"
    return _stored(study, given, name, source, notes, commands)


def _checked_name(study: Study, given: str) -> str:
    name = " ".join(given.split()) or "Your model"
    if len(name) > _MOST_NAME_CHARACTERS or any(
        each.name == name for each in (*study.manifest.trained, *study.manifest.rungs)
    ):
        raise StudyError(
            f"{quoted(name)} cannot name these predictions.",
            "Give ",
            Option("name"),
            f" up to {_MOST_NAME_CHARACTERS} characters that no trained contender has.",
        )
    return name


def _check_cost(ms: float | None, price: float | None, is_timed: bool) -> None:
    if ms is not None and not 1e-6 <= ms <= 1e9:
        raise DataError(
            "is out of range.", "Give its milliseconds for one row.", what=Option("ms", f"{ms:g}")
        )
    if price is not None and not 0 <= price <= 1e9:
        raise DataError("is out of range.", "Give what 1,000 rows cost.", what=Option("price", f"{price:g}"))
    if price is not None and ms is None and not is_timed:
        raise DataError("needs the model's time too.", use("ms"), ".", what=Option("price"))


def _stored(
    study: Study, given: Given, name: str, source: str, notes: Sequence[str], commands: Sequence[str]
) -> Contender:
    with write.locked(study.path):
        manifest = Study(study.path).manifest
        contender = Contender(
            key=_key(name, manifest.contenders),
            name=name,
            family="given",
            role="given",
            method="given",
            source=source,
            revision=digest([given.values.tolist(), str(given.cost)]),
            notes=tuple(notes),
        )
        contenders = {each.key: each for each in (*manifest.contenders, contender)}
        write.save_table(layout.given_file(study.path, contender.key), given.as_table())
        commands = tuple(dict.fromkeys((*manifest.commands, *commands)))
        write.save_manifest(
            study.path, manifest.replace(contenders=tuple(contenders.values()), commands=commands)
        )
    return contender


def _key(name: str, stored: Sequence[Contender]) -> str:
    own, key = {each.name: each.key for each in stored}, key_for("own", name)
    return own.get(name) or (f"{key}-{digest(name)[:6]}" if key in own.values() or key == "own-" else key)


def _matched(
    study: Study, answers: Sequence[Example], allow_missing: bool
) -> tuple[dict[int, list[Example]], list[str]]:
    """The answers for each stored row that has any."""
    places, test = _places(study, answers), study.span("test")
    missing = [number for number, row in enumerate(test, 1) if not places[row]]
    numbers = listed((f"#{number}" for number in missing), most=5)
    if missing and (len(missing) == len(test) or not allow_missing):
        raise DataError(
            f"It has no prediction for {len(missing):,} of the {len(test):,} test rows ({numbers} on the Examples "
            "page). Rows are matched by their text, so the file may cover the whole dataset.",
            *(
                ("Add them, or ", use("allow_missing"), ".")
                if len(missing) < len(test)
                else (use("text"), " if the wrong column was read.")
            ),
        )
    unmatched = len(answers) - len({at for found in places for at in found})
    notes = {
        f"{counted(len(missing), 'test row')} had none ({numbers}). The ladder leaves them out, and the other pages "
        "give them the usual answer.": missing,
        f"{counted(unmatched, 'prediction')} matched no row of the study.": unmatched,
    }
    by_row = {row: [answers[at] for at in found] for row, found in enumerate(places) if found}
    return by_row, [note for note, applies in notes.items() if applies]


def _places(study: Study, rows: Sequence[Example]) -> list[list[int]]:
    """For each stored row, the file's rows with its text: exactly, or else but for case and spacing."""
    exact: dict[str, list[int]] = {}
    loose: dict[tuple[str, ...], list[int]] = {}
    for position, row in enumerate(rows):
        exact.setdefault(row.content_id, []).append(position)
        loose.setdefault(_loosely(row.tokens or row.texts), []).append(position)
    places = [exact.get(content_id, []) for content_id in study.content_ids()]
    lacking = np.flatnonzero([not found for found in places])
    if study.has_text and len(lacking):
        for at, row in zip(lacking, study.examples(lacking), strict=True):
            places[at] = loose.get(_loosely(row.tokens or row.texts), [])
    return places


def _loosely(texts: Sequence[str]) -> tuple[str, ...]:
    # A CSV export puts an apostrophe before a text that looks like a formula.
    return tuple(
        "".join(unicodedata.normalize("NFKC", text).casefold().split()).lstrip("'") for text in texts
    )


def _coded(study: Study, by_row: dict[int, list[Example]]) -> tuple[dict[int, Array], list[str]]:
    """Each row's values. Of several answers for one text, the first counts."""
    task, firsts = study.task, [answers[0] for answers in by_row.values()]
    spelling, usual = spelling_for(task, firsts), task.usual_answer(study.gold("train").values)
    unusable = [said for each in firsts if (said := task.unusable(each, spelling))]
    commonest = Counter(label for said in unusable for label in said).most_common(5)
    shown = listed(quoted(label) for label, _ in commonest)
    if 2 * len(unusable) > len(firsts):
        wanted = f"the study's labels: {listed(map(quoted, task.dataset.labels), most=8)}"
        raise DataError(
            f"It predicts {shown}, and most of its answers are not "
            f"{wanted if task.dataset.labels else task.usable_answers}.",
            *("Spell them so, or ", use("label"), " if the wrong column was read."),
        )
    if unusable:  # a stored note must quote no text
        log.warning("Answers that cannot be used: %s.", shown)
    rows = np.array(list(by_row))
    gold = study.gold_of(rows)
    if study.has_text:  # a value may count the words of the study's own passage
        own = study.examples(rows)
        firsts = [replace(each, text_b=row.text_b) for row, each in zip(own, firsts, strict=True)]
    values = {
        row: task.from_given(answer, spelling, gold, at, usual)
        for at, (row, answer) in enumerate(zip(by_row, firsts, strict=True))
    }
    torn = sum(
        len({(label_key(each.label), each.tags) for each in answers}) > 1 for answers in by_row.values()
    )
    notes = {
        f"{counted(torn, 'row')} had predictions that differ, and got the first.": torn,
        f"The answers for {counted(len(unusable), 'row')} are blank or not "
        f"{task.usable_answers}, and count as {task.unusable_counts_as}.": unusable,
    }
    return values, [note for note, applies in notes.items() if applies]


def _drop_rows_learned(study: Study, values: dict[int, Array]) -> list[str]:
    """A model that learned from the training rows does better on them, and is scored on the test rows alone."""
    rows = np.array(list(values))
    gold, is_test = study.gold_of(rows), rows >= study.span("test").start
    if is_test.all():
        return []
    wrong = np.logical_or.reduceat(
        study.task.misses(gold, np.concatenate([*values.values()])), gold.offsets[:-1]
    )
    on_test, elsewhere = wrong[is_test].mean(), wrong[~is_test].mean()
    error = wrong.std() * math.sqrt(1 / is_test.sum() + 1 / (~is_test).sum())
    if on_test - elsewhere <= _BEYOND_CHANCE * error:
        return []
    for row in rows[~is_test].tolist():
        del values[row]
    return [
        f"It is wrong on {on_test:.0%} of the test rows and on {elsewhere:.0%} of the others, as if it had learned "
        "from those. So only the test rows count."
    ]


def _filled(study: Study, values: dict[int, Array], cost: GivenCost | None) -> Given:
    rows = np.union1d(list(values), study.rows("test"))
    gold, usual = study.gold_of(rows), study.task.usual_answer(study.gold("train").values)
    sizes = np.diff(gold.offsets)
    items = [values.get(row, [usual] * size) for row, size in zip(rows.tolist(), sizes, strict=True)]
    row = np.repeat(rows, sizes)
    return Given(np.concatenate(items).astype(gold.values.dtype), row, np.isin(row, list(values)), cost)
