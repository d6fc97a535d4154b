"""What a study shows of itself in a report or an export: no path of this machine, and if asked, no text."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from ..study import FULL, Contender, Manifest, Tuning
from . import layout, write
from .read import Study

WITHHELD = "model.withheld"  # an empty file, in a run's folder, where an export left the model out
_FILE_FLAGS = ("--dev", "--test", "--unlabelled", "--extra-train")
_MODEL_FLAGS = ("--encoder", "--embeddings")
_PREFIXES = re.compile(r"(?:\w{2,}:)*")  # such as finetuned:adapted:, and not a drive's letter
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class SharedStudy(Study):
    """Whatever is drawn or copied from it can hold only what it holds."""

    def __init__(self, path: Path, with_text: bool) -> None:
        super().__init__(path)
        self._hidden = () if with_text else layout.QUOTING
        self.manifest = _without_paths(self.manifest)
        if not with_text:
            self.manifest = self.manifest.without_text(warnings_notice(self))
        self.dataset = self.manifest.dataset

    def file(self, name: str) -> Path:
        return self.path / WITHHELD / name if name in self._hidden else super().file(name)

    def shares_model_of(self, contender: Contender) -> bool:
        """Without text, only a head on a frozen encoder, which has no weight for any one word.

        Others keep hashes of words, or weights that can be matched to a table's words, or may have memorised
        rows. So does a tagger, whose own rule splits words in the place of a parser.
        """
        is_frozen = contender.role == "contextual" and contender.adaptation is None
        return (
            not self._hidden or contender.role == "floor" or (is_frozen and self.manifest.parser is not None)
        )


def warnings_notice(study: Study) -> str:
    if study.dataset.redacted:
        return "".join(study.dataset.warnings)
    count = len(study.dataset.warnings)
    return f"Data warnings left out, as they may quote rows: {count}. The study shows them, with its text."


def withheld_runs(study: Study) -> list[Path]:
    return [marker.parent for marker in study.path.glob(f"**/runs/**/{WITHHELD}")]


def withheld_notice(study: Study) -> str:
    """For a message about a missing model. Empty where none was withheld."""
    if not withheld_runs(study):
        return ""
    attach = "" if study.has_text else "attach the text, and "
    return (
        "Models that could give words back were left out of its export. "
        f"To train them again, {attach}run: worthit extend {shlex.quote(study.path.name)}"
    )


def reopen_withheld_runs(study: Study) -> Study:
    """Makes the runs whose models an export left out unfinished, so that they are trained again."""
    if not (folders := withheld_runs(study)):
        return study
    study.require_text()
    manifest = study.manifest
    # Its encoder is pretrained anew, and the runs at smaller sizes would not match that.
    adapted = [
        c for c in manifest.trained if c.adaptation and study.run_folder(c, FULL, manifest.seed) in folders
    ]
    tuning = manifest.tuning or (Tuning() if any(each.by_fold for each in manifest.rungs) else None)
    with write.locked(study.path):
        for folder in (*folders, *(study.run_folder(c, FULL, manifest.seed).parent for c in adapted)):
            shutil.rmtree(folder)
        contenders = tuple(c.replace(adaptation=None) if c in adapted else c for c in manifest.contenders)
        write.save_manifest(study.path, manifest.replace(contenders=contenders, tuning=tuning))
    return Study(study.path)


def without_folder(contender: Contender) -> Contender:
    """A local model is looked for in the working folder of whoever loads it next."""
    source = contender.source
    is_local = PureWindowsPath(source).root
    return contender.replace(source=f"./{_name(source)}") if is_local else contender


def _without_paths(manifest: Manifest) -> Manifest:
    look, unlabelled, extra = manifest.look, manifest.unlabelled, manifest.extra
    return manifest.replace(
        commands=tuple(shlex.join(_words(each, manifest)) for each in manifest.commands),
        contenders=tuple(map(without_folder, manifest.contenders)),
        look=look and look.replace(rungs=tuple(map(without_folder, look.rungs))),
        encoder=manifest.encoder and _model(manifest.encoder, manifest),
        unlabelled=unlabelled and unlabelled.replace(path=_name(unlabelled.path)),
        extra=extra and extra.replace(path=_name(extra.path)),
    )


def _words(command: str, manifest: Manifest) -> Iterator[str]:
    words = shlex.split(command)
    for before, word in zip(["", *words], words, strict=False):
        if before in _MODEL_FLAGS:
            yield ",".join(_model(name, manifest) for name in word.split(","))
        elif before in _FILE_FLAGS or (before == "run" and not _is_credited(word, manifest)):
            yield _name(word)
        else:
            yield word


def _is_credited(data: str, manifest: Manifest) -> bool:
    """As a dataset of the Hub is, whose id looks like a path."""
    hub_id = "/".join(PureWindowsPath(data.rpartition(":")[2]).parts[-2:])
    return f" dataset {hub_id}," in manifest.dataset.credit


def _model(name: str, manifest: Manifest) -> str:
    source = _PREFIXES.sub("", name, count=1)
    loaded = {each.source for each in (*manifest.contenders, *manifest.rungs)}
    is_pending = bool(manifest.waiting or (manifest.look and manifest.look.waiting))
    whole = re.sub(r"@\d+$", "", source)  # less the layers that it is cut to
    is_on_hub = _HUB_ID.fullmatch(whole) and (whole in loaded or (is_pending and not Path(whole).exists()))
    return name if is_on_hub or source == _name(source) else f"{name.removesuffix(source)}./{_name(source)}"


def _name(path: str) -> str:
    """With either system's separator."""
    return PureWindowsPath(path).name or "."
