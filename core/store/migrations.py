"""Bringing the manifest of an earlier format up to date, in memory. Its tables are read as they are."""

from collections.abc import Callable
from typing import Any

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


def _from_1(manifest: Stored) -> Stored:
    contenders = [{**each, "role": _ROLE_OF_FAMILY[each["family"]]} for each in manifest["contenders"]]
    return {**manifest, "contenders": contenders, "format_version": 2}


_STEPS: dict[int, Callable[[Stored], Stored]] = {1: _from_1}


def migrated(manifest: Stored) -> Stored:
    while step := _STEPS.get(manifest["format_version"]):
        manifest = step(manifest)
    return manifest
