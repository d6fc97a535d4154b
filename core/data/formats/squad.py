"""SQuAD's JSON, in which articles hold passages and those hold questions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..files.content import ZIP_MAGIC, read_bytes, zip_members
from ..files.decoding import decode
from .records import Numbered, Record, objects


def is_squad(records: Numbered) -> bool:
    return any("qas" in passage for _, record in records[:10] for passage in _passages(record))


def questions_in(records: Numbered) -> Numbered:
    """A record for each, numbered anew. SQuAD 2.0's plausible answers are no answers."""
    questions: Iterator[Record] = (
        {name: article[name] for name in ("title",) if name in article}
        | {name: value for name, value in (passage | asked).items() if not isinstance(value, list | dict)}
        | {"answers": [] if asked.get("is_impossible") is True else asked.get("answers")}
        for _, article in records
        for passage in _passages(article)
        for asked in objects(passage.get("qas"))
    )
    return list(enumerate(questions, 1))


def answers_by_id(file: Path, encoding: str | None) -> dict[str, str]:
    """The predictions that SQuAD's scorer takes. Empty for any other file."""
    data = read_bytes(file)
    if data.startswith(ZIP_MAGIC) and len(members := zip_members(data)) == 1:
        data = next(iter(members.values()))()
    if b"{" not in data[:16]:  # so that a workbook is not decoded
        return {}
    with suppress(ValueError, RecursionError):
        document = json.loads(decode(data, encoding).text)
        if isinstance(document, dict) and all(isinstance(each, str) for each in document.values()):
            return document
    return {}


def _passages(record: Record) -> list[Record]:
    return objects(record.get("paragraphs")) or [record]
