"""Feeding an encoder as its makers specify: E5's prefix, and a sentence model's own length."""

import json
import re
from pathlib import Path

from tokenizers import Tokenizer
from tokenizers.processors import TemplateProcessing

from ...study import Usage
from .known import KNOWN_ENCODERS

SENTENCE_SETTINGS = "sentence_bert_config.json"
_E5 = re.compile(r"\be5-(small|base|large)\b(?!.*instruct)", re.IGNORECASE)


def makers_usage(source: str, folder: Path, pairs: bool) -> Usage:
    """A sentence model's length is for one text. A pair must fit one window, so it gets the whole of it."""
    if known := KNOWN_ENCODERS.get(source):
        window = known.window
    else:
        settings = folder / SENTENCE_SETTINGS
        window = json.loads(settings.read_bytes()).get("max_seq_length") if settings.exists() else None
    return Usage(prefix="query: " if _E5.search(Path(source).name) else "", window=None if pairs else window)


def is_sentence_model(source: str, folder: Path) -> bool:
    """One that was trained to give each text a vector of its own."""
    return makers_usage(source, folder, pairs=False) != Usage()


def add_prefix(tokenizer: Tokenizer, prefix: str) -> None:
    """It joins the special tokens, so that every window has it, in a shipped tokenizer too."""
    opening = tokenizer.encode(prefix.strip(), add_special_tokens=False)
    specials = {"prefix": (opening.ids, opening.tokens)}

    def template(second: str | None) -> list[str]:
        probe, parts = tokenizer.encode("a", second), []
        for number, token, segment, text in zip(
            probe.ids, probe.tokens, probe.type_ids, probe.sequence_ids, strict=True
        ):
            if text is None:
                specials[token] = [number], [token]
            if text == 0:
                parts.append("prefix:0")
            parts.append(f"{token if text is None else ('$A', '$B')[text]}:{segment}")
        return parts

    single, pair = template(None), template("a")
    tokenizer.post_processor = TemplateProcessing(
        single, pair, [{"id": name, "ids": ids, "tokens": tokens} for name, (ids, tokens) in specials.items()]
    )
