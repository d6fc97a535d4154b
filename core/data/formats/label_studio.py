"""Label Studio's exports, reduced to a row a task, with the annotation told apart from what was uploaded."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from ..names import LABEL, name_key
from ..tables.cells import cell_value
from ..tables.table import Table
from .records import Numbered, Record, cell_text, objects, take_records

_ANSWER_KINDS = ("choices", "taxonomy", "rating", "number")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_OPEN = "Left out {row} skipped or not yet annotated"
_DISPUTED = "Used the ground-truth or else the last annotation of {row} whose annotations differ"


def is_full_export(records: Numbered) -> bool:
    return any(isinstance(record.get("data"), dict) and _annotations(record) for _, record in records)


def take_full_export(table: Table, tasks: Numbered) -> None:
    done = []
    for number, task in tasks:
        if not (annotations := _annotations(task)):
            table.warn_at(number, _OPEN)
            continue
        answers = _answers(max(annotations[::-1], key=lambda each: bool(each.get("ground_truth"))))
        if any(_answers(each) != answers for each in annotations):
            table.warn_at(number, _DISPUTED)
        done.append((number, task["data"] if isinstance(task.get("data"), dict) else {}, answers))
    controls = {name for _, _, answers in done for name in answers}
    has_one_class = len(controls - {"spans"}) == 1
    columns = {name: "label" if has_one_class and name != "spans" else name for name in controls}
    taken, rows = {"label", *columns.values()}, []
    no_spans: Record = {"spans": []} if "spans" in controls else {}
    for number, data, answers in done:
        uploaded = {f"data.{name}" if name in taken else name: value for name, value in data.items()}
        rows.append((number, uploaded | no_spans | {columns[name]: answers[name] for name in answers}))
    take_records(table, rows)
    table.annotated = [at for at in table.columns if table.name(at) in taken]
    table.notes[0] += " from Label Studio"


def _annotations(task: Record) -> list[Record]:
    found = objects(task.get("annotations") or task.get("completions"))
    return [
        each for each in found if "result" in each and not (each.get("was_cancelled") or each.get("skipped"))
    ]


def _answers(annotation: Record) -> Record:
    """By the name of their control, with all entities under `spans`."""
    answers: Record = {}
    for result in objects(annotation["result"]):
        value = result["value"] if isinstance(result.get("value"), dict) else {}
        if "start" in value:  # other answers with offsets are about a region, and not the text
            if "labels" in value:
                answers.setdefault("spans", []).append(value)
        elif (answer := _answer(value)) is not None and result.get("from_name") != "spans":
            answers[str(result.get("from_name", "label"))] = answer
    return answers


def _answer(value: Record) -> Any:
    answer = next((value[kind] for kind in _ANSWER_KINDS if kind in value), None)
    if "taxonomy" in value and isinstance(answer, list):
        return [" > ".join(map(str, path)) if isinstance(path, list) else path for path in answer]
    return answer


def reduce_flat_export(table: Table, records: Numbered) -> None:
    """JSON-MIN, CSV and TSV have a row for each annotation. Any other table stays as it is.

    CSV sorts its columns, so there an answer shows only by its form, or by being empty in open tasks.
    """
    names = table.names or []
    if "annotation_id" not in names or {"annotator", "lead_time"}.isdisjoint(names):
        return
    table.notes[0] += " from Label Studio"
    stamp, task = names.index("annotation_id"), table.named("id")
    open_rows = [row for row in table.rows if not row[stamp].strip()]
    table.leave_out(lambda row: not row[stamp].strip(), _OPEN)
    in_order = _flat_answers(records)
    answers = {*(in_order or names)} - _BOOKKEEPING
    columns = [
        at
        for at, name in enumerate(names)
        if name in answers and not name.startswith("_data_") and not any(row[at] for row in open_rows)
    ]
    structured = [at for at in columns if _unwrap(table, at)]
    # Beside a column in the form of an annotation, one merely named like a label came with the upload.
    table.annotated = [
        at for at in columns if not structured or at in structured or name_key(names[at]) not in LABEL
    ]
    table.maybe_uploaded = [at for at in columns if at not in structured and [names[at]] != in_order[-1:]]
    tasks: dict[object, list[int]] = defaultdict(list)
    for at, row in enumerate(table.rows):
        tasks[at if task is None else row[task] or at].append(at)
    kept = [max(rows, key=lambda at: table.rows[at][stamp].zfill(20)) for rows in tasks.values()]
    for last, rows in zip(kept, tasks.values(), strict=True):
        if len({tuple(table.rows[at][column] for column in table.annotated) for at in rows}) > 1:
            table.warn_at(table.numbers[last], _DISPUTED)
    table.keep(kept)


def _flat_answers(records: Numbered) -> list[str]:
    """The keys between a task's id and its annotator. Empty where they are not in JSON-MIN's own order.

    Only the last is sure to be an answer, as an id that was uploaded keeps its place among the data.
    """
    found: list[str] = []
    for keys in sorted(dict.fromkeys(tuple(record) for _, record in records), key=len):
        if "id" in keys and ("annotator", "annotation_id") in pairwise(keys):
            found += keys[keys.index("id") + 1 : keys.index("annotator")]
    return found if _BOOKKEEPING.isdisjoint(found[-1:]) else []


def _unwrap(table: Table, column: int) -> bool:
    """Turns cells such as [{"rating": 4}] into their answer. True if any has the form of an annotation."""
    is_structured = False
    for row in table.rows:
        if row[column].startswith(("[{", '{"')):
            parsed = cell_value(row[column])
            values = objects(parsed if isinstance(parsed, list) else [parsed])
            if values and "start" in values[0]:
                is_structured = is_structured or "labels" in values[0]
            elif len(values) == 1 and (answer := _answer(values[0])) is not None:
                row[column], is_structured = cell_text(answer), True
    return is_structured
