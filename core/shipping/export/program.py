"""The files that make exported weights a program: predict.py, model.json and requirements.txt."""

import ast
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from pathlib import Path

from ...store.models import SavedModel
from ...tasks import task_of
from ...tasks.calibration import Calibration
from .. import runtime
from ..runtime.splitter import Splitter
from .steps import Exported, Step

_SOURCES = Path(runtime.__file__).parent


@dataclass(frozen=True)
class Stage:
    saved: SavedModel
    exported: Exported
    folder: str = "."
    hands_on_below: float = 0.0  # a confidence, before it is calibrated
    calibration: Calibration | None = None

    @property
    def reads(self) -> str:
        """How much of a long input. Empty where that is all of it."""
        own = {} if self.saved.card.word_rule else self.exported.steps[0].settings
        if words := own.get("most_words"):
            return f"{words:,} words"
        pieces = own["most"] or own["limit"] if "most" in own else own.get("most_pieces")
        return f"{pieces:,} wordpieces" if pieces else ""


def write_program(folder: Path, stages: Sequence[Stage], rule: Mapping[str, object] | None = None) -> None:
    card = stages[0].saved.card
    splitter = Step(Splitter, **card.word_rule.model_dump()) if card.word_rule else None
    steps = [[*stage.exported.steps, _answering(stage.saved)] for stage in stages]
    settings = {
        "reads_pairs": card.dataset.kind == "pair",
        "label_names": card.dataset.label_names,
        "rule": rule,
        "splitter": splitter and splitter.as_json,
        "stages": [
            {
                "folder": stage.folder,
                "steps": [step.as_json for step in own],
                "hands_on_below": stage.hands_on_below,
                "calibration": stage.calibration and _by_label(stage.calibration, card.dataset.labels),
            }
            for stage, own in zip(stages, steps, strict=True)
        ],
    }
    used = list(filter(None, [splitter, *chain(*steps)]))
    source, imported = _joined(step.module for step in used)
    libraries = sorted({*imported, *(name for step in used for name in step.needs)})
    (folder / "model.json").write_text(json.dumps(settings, indent=1) + "\n")
    (folder / "predict.py").write_text(source, encoding="utf-8")
    (folder / "requirements.txt").write_text("".join(f"{name}=={version(name)}\n" for name in libraries))


def _by_label(calibration: Calibration, labels: Sequence[str]) -> dict[str, object]:
    return vars(calibration) | {"class_shifts": dict(zip(labels, calibration.class_shifts, strict=False))}


def _answering(saved: SavedModel) -> Step:
    kind, settings = task_of(saved.card.dataset).shipped_as(saved.weights)
    return Step(kind, **settings)


def _joined(modules: Iterable[str]) -> tuple[str, list[str]]:
    """program.py and these modules as one file, and the libraries that it imports."""
    imports: dict[str, str] = {}  # each statement's library
    bodies: dict[str, str] = {}

    def add(module: str) -> None:
        source = (_SOURCES / f"{module}.py").read_text(encoding="utf-8")
        own = [node for node in ast.parse(source).body if isinstance(node, ast.Import | ast.ImportFrom)]
        for node in own:
            name = node.names[0].name if isinstance(node, ast.Import) else node.module or ""
            if isinstance(node, ast.ImportFrom) and node.level:
                add(name)
            else:
                imports[ast.unparse(node)] = name.partition(".")[0]
        bodies[module] = "\n".join(source.split("\n")[own[-1].end_lineno :]).strip()

    for module in ("program", *modules):
        add(module)
    libraries = sorted(set(imports.values()) - sys.stdlib_module_names)
    lines = sorted(imports, key=lambda line: (line.startswith("from"), line))
    groups = (
        "\n".join(line for line in lines if (imports[line] in libraries) == each) for each in (False, True)
    )
    about = ast.get_docstring(ast.parse((_SOURCES / "program.py").read_bytes()), clean=False)
    program, _, start = bodies.pop("program").rpartition("\n\n\n")
    opening = "\n\n".join([f'"""{about}"""', *groups, bodies.pop("base") + "\n" + program])
    return "\n\n\n".join([opening, *bodies.values(), start]) + "\n", libraries
