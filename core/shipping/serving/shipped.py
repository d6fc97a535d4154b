"""Opening a shipped folder, of this release or an earlier one, without its study."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...analysis.drift import TextProfile
from ...analysis.intervals import Estimate
from ...corpus import Kind, Target
from ...errors import ModelError
from ...goal import Goal
from ...store import layout
from ...store.files import DAMAGE
from ...study import Dataset
from ...tasks import task_for

PROFILE = "texts.json"
_TARGETS: dict[str, Target] = {
    "Classes": "class",
    "Number": "number",
    "Labels": "labels",
    "Tags": "token_tags",
    "BestSpan": "span",
}


@dataclass(frozen=True)
class Shipped:
    path: Path
    name: str
    dataset: Dataset  # as much of it as the folder tells
    promised: Estimate | None  # the card's score
    profile: TextProfile | None
    goal: Goal


def open_shipped(path: Path) -> Shipped:
    if not ((path / "model.json").is_file() and (path / "predict.py").is_file()):
        is_study = (path / layout.MANIFEST).is_file()
        raise ModelError(
            f"{path} is {'a study, and ' * is_study}not a shipped model's folder.",
            "Unpack it first." if path.suffix == ".zip" else "Give a folder that `worthit ship` wrote.",
        )
    try:
        settings, profile = json.loads((path / "model.json").read_bytes()), path / PROFILE
        card = settings.get("card", {})
        goal = Goal(**card.get("goal") or {})
        return Shipped(
            path,
            card.get("name", path.name),
            _dataset(settings, card, goal),
            Estimate(**card["score"]) if card else None,
            TextProfile.model_validate_json(profile.read_bytes()) if profile.exists() else None,
            goal,
        )
    except (*DAMAGE, AttributeError) as error:
        raise ModelError(
            f"The model in {path} is damaged, or of a newer worthit.", "Ship it again."
        ) from error


def _dataset(settings: dict[str, Any], card: dict[str, Any], goal: Goal) -> Dataset:
    answering = settings["stages"][0]["steps"][-1]
    own, target = answering["settings"], _TARGETS[answering["name"]]
    labels = own.get("labels", own.get("tags", ()))
    if own.get("iob2"):
        target, labels = "tags", [tag[2:] for tag in labels[1::2]]
    kind: Kind = "tagging" if settings["splitter"] else "pair" if settings["reads_pairs"] else "sentence"
    scores = task_for(target).scores_for(labels)
    return Dataset(
        name="",
        title="",
        kind=kind,
        target=target,
        labels=labels,
        label_names=settings.get("label_names", {}),
        positive_label=goal.positive or card.get("positive_label"),
        score=card.get("score_name", scores[0]),
        rows={},
        fingerprint="",
        reading=card.get("columns", ""),
    )
