"""Label Studio's exports, reduced to a row a task, with the annotation told apart from what was uploaded."""

from collections import defaultdict
from itertools import dropwhile, takewhile
from typing import Any

from ..names import LABEL, name_key
from ..tables.cells import cell_value
from ..tables.table import Table
from .records import Numbered, Record, cell_text, objects, table_from_records

_ANSWER_KINDS = ("choices", "taxonomy", "rating", "number")
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
_OPEN = "Left out {} skipped or not yet annotated"
_DISPUTED = "Used the ground-truth or else the last annotation of {} whose annotations differ"


def is_full_export(records: Numbered) -> bool:
    return any(isinstance(record.get("data"), dict) and _annotations(record) for _, record in records)


def read_full_export(tasks: Numbered, unit: str) -> Table:
    records, open_tasks, disputed = [], [], []
    controls: set[str] = set()
    for number, task in tasks:
        annotations = _annotations(task)
        if not annotations:
            open_tasks.append(number)
            continue
        answers = [_answers(annotation) for annotation in annotations]
        disputed += [number] * any(answer != answers[0] for answer in answers)
        marked = [at for at, annotation in enumerate(annotations) if annotation.get("ground_truth")]
        answer = answers[marked[-1] if marked else -1]
        controls |= answer.keys()
        records.append((number, task["data"] if isinstance(task.get("data"), dict) else {}, answer))
    classes = controls - {"spans"}
    renamed = dict.fromkeys(classes, "label") if len(classes) == 1 else {}
    taken = {renamed.get(name, name) for name in controls} | {"label"}
    rows = []
    for number, data, answer in records:
        uploaded = {f"data.{name}" if name in taken else name: value for name, value in data.items()}
        no_spans: Record = {"spans": []} if "spans" in controls else {}
        rows.append(
            (number, uploaded | no_spans | {renamed.get(name, name): answer[name] for name in answer})
        )
    table = table_from_records(rows, unit)
    table.annotated = [at for at in table.columns if table.name(at) in taken]
    table.warn_of(open_tasks, _OPEN)
    table.warn_of(disputed, _DISPUTED)
    return table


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


def is_flat_export(table: Table) -> bool:
    """JSON-MIN, CSV and TSV, which have a row for each annotation."""
    names = set(table.names or ())
    return "annotation_id" in names and bool(names & {"annotator", "lead_time"})


def flat_answers(records: Numbered) -> set[str]:
    """JSON-MIN writes a task's data, then its id, then the answers, then the annotator."""
    return {
        name
        for _, record in records
        if "id" in record and next(iter(record)) != "annotation_id"  # or else the keys were sorted
        for name in takewhile("annotator".__ne__, dropwhile("id".__ne__, record))
    } - {"id"}


def reduce_flat_export(table: Table, answers: set[str] | None = None) -> None:
    """CSV sorts its columns, so there an answer shows only by its form, or by being empty in open tasks."""
    assert table.names is not None
    stamp, task = table.names.index("annotation_id"), table.named("id")
    is_done = [bool(row[stamp].strip()) for row in table.rows]
    open_rows = [row for row, done in zip(table.rows, is_done, strict=True) if not done]
    columns = [
        at
        for at, name in enumerate(table.names)
        if name not in _BOOKKEEPING
        and (not answers or name in answers)
        and not name.startswith("_data_")
        and not any(row[at] for row in open_rows)
    ]
    structured = [at for at in columns if _unwrap(table, at)]
    uploaded = [
        at for at in columns if structured and at not in structured and name_key(table.name(at)) in LABEL
    ]
    table.annotated = [at for at in columns if at not in uploaded]
    table.warn_of([number for number, done in zip(table.numbers, is_done, strict=True) if not done], _OPEN)

    tasks: dict[object, list[int]] = defaultdict(list)
    for at, row in enumerate(table.rows):
        if is_done[at]:
            tasks[at if task is None else row[task] or at].append(at)
    kept, disputed = [], []
    for rows in tasks.values():
        kept.append(max(rows, key=lambda at: table.rows[at][stamp].zfill(20)))
        if len({tuple(table.rows[at][column] for column in table.annotated) for at in rows}) > 1:
            disputed.append(table.numbers[kept[-1]])
    table.keep(kept)
    table.warn_of(disputed, _DISPUTED)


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
