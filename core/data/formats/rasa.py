"""Rasa's YAML training data: examples listed under each intent."""

import re

from ...errors import DataError
from .. import limits
from ..tables.table import Table

_NLU = re.compile(r"nlu: *(#.*)?")
_ENTITY_MARKUP = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\{[^\[\]]+\}\])")


def looks_like_rasa(sample: list[str]) -> bool:
    return any(map(_NLU.fullmatch, sample)) and any("- intent:" in line for line in sample)


def read_rasa(text: str) -> Table:
    import yaml

    try:
        document = yaml.load(text, yaml.BaseLoader)  # every value stays a string, so `no` is an intent
    except (yaml.YAMLError, RecursionError) as error:
        raise DataError(
            f"It is not valid YAML ({' '.join(str(error).split())[:200]}).", "Mend it."
        ) from error
    blocks = document.get("nlu") if isinstance(document, dict) else None
    if not isinstance(blocks, list):
        raise DataError(
            "It is YAML without Rasa's list of intents under nlu.", "Save the rows as CSV or JSON."
        )
    table = Table(2, ["text", "intent"], "rasa", "example", notes=["Rasa intents"])
    size = 0
    for block in blocks:
        if isinstance(block, dict) and isinstance(block.get("intent"), str):  # not synonyms or lookups
            examples = _examples(block.get("examples"))
            size += sum(map(len, examples))  # an alias can repeat a block any number of times
            limits.refuse_past(size, limits.MAX_UNPACKED_BYTES, "bytes when unpacked")
            for example in examples:
                table.add(len(table.rows) + 1, [_ENTITY_MARKUP.sub(r"\1", example), block["intent"]])
            limits.refuse_past(len(table.rows), limits.MAX_ROWS, "rows")
    return table


def _examples(given: object) -> list[str]:
    """Lines that start with a dash, or else objects with a text."""
    if isinstance(given, str):
        lines = map(str.strip, given.split("\n"))
        return [line.removeprefix("-") for line in lines if line and not line.startswith("#")]
    items = given if isinstance(given, list) else []
    texts = (item.get("text") if isinstance(item, dict) else item for item in items)
    return [text if isinstance(text, str) else "" for text in texts]
