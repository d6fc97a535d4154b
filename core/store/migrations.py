"""All that is known of formats 1 and 2. What they stored is brought up to date in memory, and the files stay."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import StudyError
from ..scoring import Array
from ..study import FORMAT_VERSION, NO_FOLD, Architecture, Contender, Manifest
from ..tasks.words import WordRule
from . import layout

Stored = dict[str, Any]
Weights = Mapping[str, Array]

LOOK_COSTS = f"{layout.LOOK}/{layout.COSTS}"
PRUNED = "fewest_rows"  # among the weights of every TF-IDF since format 3
_WORD_LIST = "word_hashes"
_FIRST_UNLISTED_ROW = 1 << 62
_MOST_WORDS = 2048  # of a text, outside tagging
_ROLE_OF_FAMILY = {
    "contextual": "contextual",
    "finetuned": "fine_tuned",
    "static": "cheap",
    "random": "cheap",
    "tfidf": "cheap",
    "majority": "floor",
    "given": "given",
}
_METHOD_OF_ROLE = {"fine_tuned": "finetuned", "given": "given"}


def _from_1(manifest: Stored) -> Stored:
    contenders = [{**each, "role": _ROLE_OF_FAMILY[each["family"]]} for each in manifest["contenders"]]
    return {**manifest, "contenders": contenders, "format_version": 2}


def _from_2(manifest: Stored) -> Stored:
    def with_method(contender: Stored) -> Stored:
        is_linear = contender.get("cross_validated") or contender["family"] in ("tfidf", "majority")
        return {
            **contender,
            "method": "linear" if is_linear else _METHOD_OF_ROLE.get(contender["role"], "head"),
        }

    look = manifest.get("look")
    # Format 1 has `--encoder` only in the contenders that use it.
    sources = (each["source"] for each in manifest["contenders"] if each["key"] in ("bert", "finetuned"))
    return {
        **manifest,
        "contenders": [*map(with_method, manifest["contenders"])],
        "look": look and {**look, "rungs": [*map(with_method, look["rungs"])]},
        "encoder": manifest.get("encoder") or next(sources, None),
        "format_version": 3,
    }


_STEPS: dict[int, Callable[[Stored], Stored]] = {1: _from_1, 2: _from_2}


def migrated(manifest: Stored, study: Path) -> Stored:
    if manifest["format_version"] > FORMAT_VERSION:
        raise StudyError(
            f"The study {study} has format {manifest['format_version']}, and this worthit reads up to "
            f"{FORMAT_VERSION}. Upgrade worthit to open it."
        )
    while step := _STEPS.get(manifest["format_version"]):
        manifest = step(manifest)
    return manifest


def migrated_examples(table: pa.Table) -> pa.Table:
    """Format 1 knows only exact copies. It did not store its groups, so no row can be given a fold."""
    if "fold" in table.column_names:
        return table
    copies, rows = table["id"].combine_chunks().dictionary_encode().indices, len(table)
    added = {"fold": np.full(rows, NO_FOLD, np.int8), "group": np.arange(rows), "copy": copies}
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | added)


def migrated_given(table: pa.Table, test_items: Array) -> pa.Table:
    """Formats 1 and 2 keep only the answers for the test rows. `test_items` has the row of each."""
    if "row" in table.column_names:
        return table
    return table.append_column("row", [test_items]).append_column("answered", [np.ones(len(table), bool)])


def migrated_weights(weights: dict[str, Array]) -> dict[str, Array]:
    """Of a model file of format 1, which has neither a card nor a checksum. Raises ValueError for a damaged one."""
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("a weight is not a finite number")
    if "shares" in weights:  # of the classes, which were all that the majority class kept
        return {"bias": np.log(weights["shares"].clip(min=1e-9))}
    return weights


def completed_model(
    manifest: Manifest, contender: Contender, weights: Weights, texts: pa.Table
) -> tuple[Stored, Weights]:
    """The card and the weights of a model of format 1, which left all but its head to the study."""
    is_tagger, words = manifest.dataset.kind == "tagging", list[str]()
    for row in texts.select(["words", "text_b", "first_text_words"]).to_pylist():
        first = len(row["words"]) if row["text_b"] is None else row["first_text_words"]
        for text in (row["words"][:first], row["words"][first:]):
            words += text if is_tagger else map(str.lower, text[:_MOST_WORDS])
    is_tuned = contender.role == "fine_tuned"
    card = {
        "contender": contender,
        "dataset": manifest.dataset.unquoted,
        "architecture": Architecture(head="linear", dropout=0.1)
        if is_tuned
        else manifest.recipe.architecture,
        "seed": manifest.seed,
        "parser": manifest.parser,
        "word_rule": WordRule.learn(words) if is_tagger else None,
    }
    return card, {**weights, **word_list(contender, words)}


def word_list(contender: Contender, words: Sequence[str]) -> Weights:
    """Random vectors of formats 1 and 2 give each of a study's words the next row, and so keep a hash of every one."""
    if not contender.revision.startswith("circulant-seed"):
        return {}
    return {_WORD_LIST: np.frombuffer(b"".join(_hash(word, 8) for word in dict.fromkeys(words)), "<i8")}


def listed_rows(weights: Weights) -> tuple[int, Callable[[str], int]] | None:
    """For a model with a `word_list`: its length, and each word's row. Other words are hashed to rows far beyond."""
    if _WORD_LIST not in weights:
        return None
    known = {each: row for row, each in enumerate(weights[_WORD_LIST].tolist())}

    def row_of(word: str) -> int:
        row = known.get(int.from_bytes(_hash(word, 8), "little", signed=True))
        return _FIRST_UNLISTED_ROW + int.from_bytes(_hash(word, 7)) if row is None else row

    return len(known), row_of


def holds_rare_words(contender: Contender, weights: Weights) -> bool:
    """As a list of words does, and TF-IDF of formats 1 and 2, which kept every n-gram."""
    return _WORD_LIST in weights or (contender.family == "tfidf" and PRUNED not in weights)


def _hash(word: str, size: int) -> bytes:
    return hashlib.blake2b(word.encode(), digest_size=size).digest()


def costs_in(folder: Path) -> Stored | None:
    """Format 2 has them in `look/`. Its other file, as format 1's, has PyTorch's times, which are dropped."""
    for file in filter(Path.exists, (folder / layout.COSTS, folder / LOOK_COSTS)):
        stored: Stored = json.loads(file.read_bytes())
        if "rungs" in stored:
            return {**stored, "models": stored.get("held_out", {}) | stored["rungs"]}
        if "measured" not in stored:
            return stored
    return None
