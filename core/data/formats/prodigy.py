"""Prodigy's exports, reduced to a text with a `label` or `spans`."""

from ..tables.table import Table
from .records import Numbered, Record, objects, take_records

_BOOKKEEPING = ("answer", "options", "tokens", "config", "accept", "spans")


def is_prodigy(records: Numbered) -> bool:
    answered = all(record.get("answer") in ("accept", "reject", "ignore") for _, record in records)
    return answered and any(
        record.keys() & {"_input_hash", "label", "accept", "spans"} for _, record in records
    )


def take_prodigy(table: Table, records: Numbered) -> None:
    """With one label on offer, accept and reject are the two classes. Otherwise a reject says nothing."""
    asks_about_text = all("label" in record for _, record in records)
    # There, spans only show which pattern matched.
    has_spans = not asks_about_text and any(record.get("spans") for _, record in records)
    is_binary = asks_about_text and len({str(record["label"]) for _, record in records}) == 1
    asks_span_by_span = has_spans and all(len(objects(record.get("spans"))) == 1 for _, record in records)
    kept: dict[object, tuple[int, Record]] = {}
    for number, record in records:
        if record["answer"] == "ignore" or (record["answer"] == "reject" and not is_binary):
            table.warn_at(number, "Left out {row} rejected or ignored in Prodigy")
            continue
        plain = {name: record[name] for name in record if not (name.startswith("_") or name in _BOOKKEEPING)}
        if "accept" in record:
            plain["label"] = record["accept"]
        elif record["answer"] == "reject":
            plain["label"] = f"not {record['label']}"
        _, plain = kept.setdefault(str(record.get("text")) if asks_span_by_span else number, (number, plain))
        if has_spans:
            spans = objects(record.get("spans"))
            accepted = [span for span in spans if span.get("answer", "accept") == "accept"]
            if len(accepted) < len(spans):
                table.warn_at(number, "Left out the rejected spans of {row}")
            plain.setdefault("spans", []).extend(accepted)
    take_records(table, kept.values())
    table.notes[0] += " from Prodigy"
