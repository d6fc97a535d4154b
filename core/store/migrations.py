"""Bringing what an earlier format stored up to date, in memory. The files stay as they are."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..scoring import Array
from . import layout

Stored = dict[str, Any]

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


def migrated(manifest: Stored) -> Stored:
    while step := _STEPS.get(manifest["format_version"]):
        manifest = step(manifest)
    return manifest


def migrated_examples(table: pa.Table) -> pa.Table:
    """Format 1 knows only exact copies. It has no folds either, and gets none, as it did not store its groups."""
    if "copy" in table.column_names:
        return table
    return table.append_column("copy", table["id"].combine_chunks().dictionary_encode().indices)


def migrated_weights(weights: dict[str, Array]) -> dict[str, Array]:
    """Of a model file of format 1, which has neither a card nor a checksum. Raises ValueError for a damaged one."""
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise ValueError("a weight is not a finite number")
    if "shares" in weights:  # of the classes, which were all that the majority class kept
        return {"bias": np.log(weights["shares"].clip(min=1e-9))}
    return weights


def costs_in(folder: Path) -> Stored | None:
    """Format 2 has them in `look/`. Its other file, as format 1's, has PyTorch's times, which are dropped."""
    for file in filter(Path.exists, (folder / layout.COSTS, folder / layout.LOOK / layout.COSTS)):
        stored: Stored = json.loads(file.read_bytes())
        if "rungs" in stored:
            return {**stored, "models": stored.get("held_out", {}) | stored["rungs"]}
        if "measured" not in stored:
            return stored
    return None
