"""Exports of Label Studio and Prodigy, reduced to a text with a `label` or `spans`. doccano's already are."""

from collections import defaultdict
from typing import Any

from ..wording import counted, places

Record = dict[str, Any]
Numbered = list[tuple[int, Record]]

_LABEL_STUDIO_BOOKKEEPING = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def plain_records(records: Numbered, unit: str) -> tuple[Numbered, str, list[str]]:
    """The records, the tool that wrote them if one is recognised, and warnings."""
    remarks: dict[str, list[int]] = defaultdict(list)
    tool = ""
    if any(isinstance(record.get("data"), dict) and _annotations(record) for _, record in records):
        tool = "Label Studio"
        if skipped := [number for number, task in records if not _annotations(task)]:
            remarks["Left out {} skipped or not yet annotated"] = skipped
        records = [(n, _from_label_studio(task, n, remarks)) for n, task in records if _annotations(task)]
    elif any("annotation_id" in record and "lead_time" in record for _, record in records):
        tool = "Label Studio"
        records = [(number, _from_label_studio_min(record)) for number, record in records]
    elif _are_prodigy(records):
        tool = "Prodigy"
        records = _from_prodigy(records, remarks)
    warnings = [
        f"{remark.format(counted(len(numbers), 'row'))} ({places(unit, numbers)})."
        for remark, numbers in remarks.items()
    ]
    return records, tool, warnings


def _objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _annotations(task: Record) -> list[Record]:
    found = _objects(task.get("annotations") or task.get("completions"))
    return [
        annotation for annotation in found if "result" in annotation and not annotation.get("was_cancelled")
    ]


def _from_label_studio(task: Record, number: int, remarks: dict[str, list[int]]) -> Record:
    data = task["data"] if isinstance(task.get("data"), dict) else {}
    # A label that came in with the upload must not pass for the annotation.
    record = {f"data.{name}" if name in ("label", "spans") else name: value for name, value in data.items()}
    annotations = _annotations(task)
    answers = [_label_studio_answer(annotation) for annotation in annotations]
    if any(answer != answers[0] for answer in answers):
        remarks["Used the ground-truth or else the last annotation of {} whose annotations differ"].append(
            number
        )
    marked = [at for at, annotation in enumerate(annotations) if annotation.get("ground_truth")]
    return record | answers[marked[-1] if marked else -1]


def _label_studio_answer(annotation: Record) -> Record:
    choices: Record = {}
    spans = []
    for result in _objects(annotation["result"]):
        value = result["value"] if isinstance(result.get("value"), dict) else {}
        if "start" in value and "labels" in value:
            spans.append(value)
        elif kind := next((kind for kind in ("choices", "rating", "number") if kind in value), None):
            choices[str(result.get("from_name", "label"))] = value[kind]
    if len(choices) == 1:
        choices = {"label": next(iter(choices.values()))}
    return choices if choices and not spans else choices | {"spans": spans}


def _from_label_studio_min(task: Record) -> Record:
    return {
        name: value["choices"] if isinstance(value, dict) and "choices" in value else value
        for name, value in task.items()
        if name not in _LABEL_STUDIO_BOOKKEEPING
    }


def _are_prodigy(records: Numbered) -> bool:
    answered = all(record.get("answer") in ("accept", "reject", "ignore") for _, record in records)
    return answered and any(
        record.keys() & {"_input_hash", "label", "accept", "spans"} for _, record in records
    )


def _from_prodigy(records: Numbered, remarks: dict[str, list[int]]) -> Numbered:
    """With one label on offer, accept and reject are the two classes. Otherwise a reject says nothing."""
    offered = {str(record.get("label")) for _, record in records}
    has_spans = any(record.get("spans") for _, record in records)
    is_binary = len(offered) == 1 and "label" in records[0][1] and not has_spans
    kept = []
    for number, record in records:
        if record["answer"] == "ignore" or (record["answer"] == "reject" and not is_binary):
            remarks["Left out {} rejected or ignored in Prodigy"].append(number)
            continue
        plain = {
            name: value
            for name, value in record.items()
            if not name.startswith("_")
            and name not in ("answer", "options", "tokens", "config", "accept", "spans")
        }
        if has_spans:
            plain["spans"] = record.get("spans") or []
        if "accept" in record:
            plain["label"] = record["accept"]
        elif record["answer"] == "reject":
            plain["label"] = f"not {record.get('label')}"
        kept.append((number, plain))
    return kept
