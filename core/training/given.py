"""A user's own predictions, matched to a study's test rows by text, and stored as one more contender."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from ..contenders.base import key_for
from ..corpus import Example, digest
from ..data import names
from ..data.formats.detect import read_table
from ..data.formats.squad import answers_by_id
from ..data.options import ReadOptions
from ..data.split_file import blaming, read_train
from ..data.tables.labels import label_key, number_spellings
from ..data.tables.questions import place_of
from ..data.tagging.tagged_columns import TaggedColumns
from ..data.wording import counted, listed, quoted
from ..errors import DataError, Option, StudyError, use
from ..store import layout, write
from ..store.library import require_own
from ..store.read import Study
from ..study import Contender
from .request import command_line

_MOST_NAME_CHARACTERS = 40
Answer = tuple[float, ...]  # a value per item


def add_predictions(
    study: Study, file: Path, name: str | None, options: ReadOptions, allow_missing: bool
) -> Contender:
    """Predictions of the same name are replaced."""
    require_own(study, "add predictions to")
    name = " ".join((name or "").split()) or "Your model"
    if len(name) > _MOST_NAME_CHARACTERS or any(
        each.name == name for each in (*study.manifest.trained, *study.manifest.rungs)
    ):
        raise StudyError(
            f"{quoted(name)} cannot name these predictions.",
            "Give ",
            Option("name"),
            f" up to {_MOST_NAME_CHARACTERS} characters that no trained contender has.",
        )
    rows, notes = _read(study, file, options)
    with blaming(file):
        answers, more_notes = _matched(study, rows, allow_missing)
    values = np.concatenate(answers).astype(study.gold("test").values.dtype)
    if np.array_equal(values, study.gold("test").values):
        more_notes.append(
            "Every prediction equals its gold label. Check that the column of predictions was read."
        )
    with write.locked(study.path):
        manifest = Study(study.path).manifest
        contender = Contender(
            key=_key(name, manifest.contenders),
            name=name,
            family="given",
            role="given",
            source=file.name,
            revision=digest(values.tolist()),
            notes=(*notes, *more_notes),
        )
        contenders = {each.key: each for each in (*manifest.contenders, contender)}
        write.save_table(layout.given_file(study.path, contender.key), pa.table({"predicted": values}))
        commands = tuple(
            dict.fromkeys((*manifest.commands, _command(study, file, name, options, allow_missing)))
        )
        write.save_manifest(
            study.path,
            manifest.model_copy(update={"contenders": tuple(contenders.values()), "commands": commands}),
        )
    return contender


def _command(study: Study, file: Path, name: str, options: ReadOptions, allow_missing: bool) -> str:
    command = command_line("compare", [study.path.name, file.name], {"name": name, **asdict(options)})
    return command + " --allow-missing" * allow_missing


def _key(name: str, stored: Sequence[Contender]) -> str:
    own, key = {each.name: each.key for each in stored}, key_for("own", name)
    return own.get(name) or (f"{key}-{digest(name)[:6]}" if key in own.values() or key == "own-" else key)


def _read(study: Study, file: Path, options: ReadOptions) -> tuple[list[Example], list[str]]:
    if not file.is_file():
        raise DataError(f"{file} is not a file. Give a file with a text and a prediction on each row.")
    with blaming(file):
        answers = answers_by_id(file, options.encoding) if study.task.reads_passages else {}
    if answers:
        return _asked(study, answers), [f"Read {counted(len(answers), 'answer')} by id from {file.name}."]
    options = replace(options, task=study.dataset.kind, target=study.dataset.target)
    if options.label is None:
        with blaming(file):
            table = read_table(file, options, {})
        if (column := table.named(*names.PREDICTION)) is not None:
            options = replace(options, label=table.name(column))
    read = read_train(file, options, {})
    used = read.columns.tags if isinstance(read.columns, TaggedColumns) else read.columns.label
    return read.examples, [
        f"Read {counted(len(read.examples), 'prediction')} from {read.table.shown(used)} of {file.name}."
    ]


def _asked(study: Study, answers: Mapping[str, str]) -> list[Example]:
    """The test questions with those ids. An answer that is not in its passage counts as missing."""
    study.require_text()
    rows = study.rows("test")
    ids: list[str] = [dict(extra).get("id", "") for extra in study.all_texts["extra"].take(rows).to_pylist()]
    if answers.keys().isdisjoint(ids):
        raise DataError(
            "None of the ids in these predictions is that of a test question.",
            "Give a table of questions, passages and answers.",
        )
    asked = []
    for example, answer in zip(study.examples(rows), map(answers.get, ids), strict=True):
        if answer is not None and not answer.strip():
            asked.append(replace(example, answers=()))
        elif answer and (place := place_of(example.texts[1], answer.strip(), None)):
            asked.append(replace(example, answers=(place,)))
    return asked


def _matched(study: Study, rows: Sequence[Example], allow_missing: bool) -> tuple[list[Answer], list[str]]:
    places = _places(study, rows)
    used = sorted({row for found in places for row in found})
    missing = [number for number, found in enumerate(places, 1) if not found]
    numbers = listed((f"#{number}" for number in missing), most=5)
    if not used or (missing and not allow_missing):
        raise DataError(
            f"It has no prediction for {len(missing):,} of the {len(places):,} test rows ({numbers} on the Examples "
            "page). Rows are matched by their text, so the file may cover the whole dataset.",
            *(
                ("Add them, or ", use("allow_missing"), ".")
                if used
                else (use("text"), " if the wrong column was read.")
            ),
        )
    encoded = dict(zip(used, _encoded(study, [rows[row] for row in used]), strict=True))
    filler, sizes = study.task.usual_answer(study.gold("train").values), np.diff(study.gold("test").offsets)
    answers = [
        encoded[found[0]] if found else (filler,) * size for found, size in zip(places, sizes, strict=True)
    ]
    torn = sum(len({encoded[row] for row in found}) > 1 for found in places)
    notes = {
        f"{counted(len(missing), 'test row')} had none ({numbers}), and got the usual answer.": missing,
        f"{counted(torn, 'test row')} had predictions that differ, and got the first.": torn,
        f"{counted(len(rows) - len(used), 'prediction')} matched no test row.": len(rows) - len(used),
    }
    return answers, [note for note, applies in notes.items() if applies]


def _places(study: Study, rows: Sequence[Example]) -> list[list[int]]:
    """For each test row, the file's rows with its text: exactly, or else but for case and spacing."""
    exact: dict[str, list[int]] = {}
    loose: dict[tuple[str, ...], list[int]] = {}
    for position, row in enumerate(rows):
        exact.setdefault(row.content_id, []).append(position)
        loose.setdefault(_loosely(row.tokens or row.texts), []).append(position)
    places = [exact.get(content_id, []) for content_id in study.content_ids()[study.span("test").start :]]
    if study.has_text and not all(places):
        places = [
            found or loose.get(_loosely(row.tokens or row.texts), [])
            for found, row in zip(places, study.examples(study.rows("test")), strict=True)
        ]
    return places


def _loosely(texts: Sequence[str]) -> tuple[str, ...]:
    # A CSV export puts an apostrophe before a text that looks like a formula.
    return tuple(
        "".join(unicodedata.normalize("NFKC", text).casefold().split()).lstrip("'") for text in texts
    )


def _encoded(study: Study, rows: Sequence[Example]) -> list[Answer]:
    task, labels = study.task, study.dataset.labels
    if not task.classifies:
        spelt = number_spellings({row.label for row in rows})
        return [(float(spelt[row.label]),) for row in rows]
    known = {
        label_key(name): label
        for names in (task.label_names, labels)
        for name, label in zip(names, labels, strict=True)
    }
    given = task.labels_of(rows)
    if unknown := sorted(name for name in given if label_key(name) not in known):
        raise DataError(
            f"It predicts {listed(map(quoted, unknown), most=5)}, which the study does not have. Its labels are "
            f"{listed(map(quoted, labels), most=8)}.",
            "Spell them so, or ",
            use("label"),
            " if the wrong column was read.",
        )
    return [tuple(task.encode(task.respelt(row, lambda name: known[label_key(name)]))) for row in rows]
