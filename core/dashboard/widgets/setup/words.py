"""The names of the controls, by which messages speak of options."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ....errors import Finding, Option, as_flag
from ....models.fitting.presets import LOOK, TUNE
from ....store.uploads import uploads_dir

CONTROLS = {
    "task": "Task",
    "target": "Labels are",
    "text": "Text",
    "text_b": "Second text",
    "label": "Label",
    "format": "Format",
    "sheet": "Sheet",
    "language": "Language",
    "separator": "Separator",
    "encoding": "Encoding",
    "header": "First row",
    "quoting": "Quotes",
    "dev": "Dev file",
    "test": "Test file",
    "config": "Config",
    "splits": "Train",
    "group_by": "By group",
    "time_by": "By time",
    "max_train": "Most training rows",
    "encoder": "Encoder",
    "unlabelled": "Unlabelled texts",
    "embeddings": "Only these contenders",
    "extra_train": "Extra training rows",
    "preset": "What to train",
    "max_ms": "Most ms a row",
    "max_mb": "Most MB",
    "name": "Name",
    "allow_missing": "Allow missing rows",
    "ms": "Milliseconds a row",
    "price": "Price of 1,000 rows",
}
CHOICES: dict[str, dict[Any, str]] = {
    "preset": {
        "": "Everything",
        TUNE: "First look and fine-tuning",
        LOOK: "Only the first look",
        "quick": "Everything, one seed",
        "standard": "Everything, three seeds",
        "paper": "The paper's recipe (slow)",
    },
    "task": {
        "sentence": "One text",
        "pair": "Pair of texts",
        "tagging": "Tagged tokens",
        "qa": "Question answering",
    },
    "target": {"class": "Classes", "number": "Numbers", "labels": "Several a row"},
    "header": {True: "Column names", False: "Data"},
    "quoting": {True: "Wrap a cell", False: "Are plain characters"},
}


def for_page(finding: Finding) -> str:
    """Options go by the names of their controls, and an upload by its file name alone."""
    if (file := Path(finding.where)).is_relative_to(uploads := uploads_dir()):
        finding = replace(finding, where="/".join(file.relative_to(uploads).parts[1:]))
    return finding.worded(_as_control)


def _as_control(option: Option) -> str:
    if (option.name, option.value) == ("task", "multilabel"):
        option = replace(option, name="target", value="labels")
    if option.name not in CONTROLS:
        return as_flag(option)
    control = f"“{CONTROLS[option.name]}”"
    value = CHOICES.get(option.name, {}).get(option.value, option.value)
    if not isinstance(value, str):
        return f"set {control}" if option.with_verb else control
    return f"set {control} to {value}" if option.with_verb else f"{control} ({value})"
