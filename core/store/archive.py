"""A study as one zip file. An archive is a stranger's file: it is unpacked by name into the known layout."""

import lzma
import re
import shutil
import stat
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from ..errors import StudyError
from ..paths import require_writable, studies_dir
from . import job_board, layout
from .atomic import staged
from .costs import costs_of
from .files import DAMAGE, reading
from .library import checked_name, usable_name
from .manage import require_free, retitle
from .migrations import LOOK_COSTS
from .models import SavedModel, read_model, write_model
from .outputs import checked_output
from .plan import runs_folder
from .read import Study
from .sharing import WITHHELD, SharedStudy, without_folder
from .verify import verify_study

MOST_BYTES = 8 << 30
MOST_JSON_BYTES = 8 << 20
MOST_FILES = 50_000
_SHARE = r"\d{1,20}of\d{1,20}"
_KEY = r"[a-z0-9][a-z0-9_-]{0,200}"
_MEMBER = re.compile(
    rf"(study|slices|review/(decisions|terms)|costs)\.json|{re.escape(LOOK_COSTS)}"
    rf"|(examples|texts|source|extra|unlabelled|diagnostic|(look/)?metrics/{_SHARE}|given/{_KEY})\.parquet"
    r"|adapted/[0-9a-f]{16}\.safetensors"
    rf"|(look/)?runs/{_KEY}/{_SHARE}-seed\d{{1,10}}(-fold\d)?/(run\.json|predictions\.parquet|model\.(safetensors|withheld))",
    re.ASCII,
)
_UNREADABLE = (BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError)
_AGAIN = "Export the study again."


def export_study(path: Path, file: Path, with_text: bool = True) -> None:
    """Holds the runs that are finished now, so a study may be exported while it trains."""
    study, output = SharedStudy(path, with_text), checked_output(file, "export")
    members = {member.relative_to(path).as_posix(): member for member in _results(study)}
    added = (layout.DECISIONS, layout.TERMS, *layout.QUOTING)
    members |= {name: study.file(name) for name in added if study.file(name).exists()}
    with output.staged() as scratch, ZipFile(scratch, "w", ZIP_STORED, strict_timestamps=False) as archive:
        archive.writestr(layout.MANIFEST, study.manifest.model_dump_json(indent=1) + "\n", ZIP_DEFLATED)
        if costs := costs_of(study):
            archive.writestr(layout.COSTS, costs.model_dump_json(indent=1) + "\n", ZIP_DEFLATED)
        for name, member in members.items():
            if member.name == WITHHELD:
                archive.writestr(name, b"")
            elif member.suffix == ".safetensors":
                _add_model(archive, member, name)
            else:
                archive.write(member, name)
        archive.comment = usable_name(path.resolve().name).encode()


def import_study(file: Path, name: str | None = None) -> Path:
    """Adds the study to the user's own, by default under the name that it was exported with."""
    require_writable("import a study")
    try:
        archive = ZipFile(file)
    except (OSError, ValueError, *_UNREADABLE) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole zip file"
        raise StudyError(f"Cannot import {file}: {cause}. Give an exported study.") from error
    with archive:
        members = _checked_members(archive, file)
        own_name = usable_name(archive.comment.decode(errors="ignore") or file.stem)
        target = studies_dir() / checked_name(own_name if name is None else name)
        with job_board.board() as jobs:
            require_free(target, jobs)
        with staged(target) as folder:
            _unpack(archive, members, folder, file)
            _verify(folder, file)
            if target.name != own_name:
                retitle(folder / layout.MANIFEST, target.name)
            # The last rename cannot replace a folder that has anything in it.
            with job_board.board() as jobs:
                require_free(target, jobs)
    return target


def _add_model(archive: ZipFile, file: Path, name: str) -> None:
    """Its card may name a folder of this machine."""
    with reading(file):
        card, weights = read_model(file)
    with tempfile.TemporaryDirectory() as scratch:
        if card and (contender := without_folder(card.contender)) != card.contender:
            file = Path(scratch, file.name)
            write_model(file, SavedModel(card.replace(contender=contender), weights))
        archive.write(file, name)


def _results(study: SharedStudy) -> Iterator[Path]:
    path, manifest = study.path, study.manifest
    yield path / layout.EXAMPLES
    optional = [layout.given_file(path, each.key) for each in manifest.given]
    optional += sorted((*path.glob("metrics/*of*.parquet"), *path.glob("look/metrics/*of*.parquet")))
    for contender in (*manifest.trained, *manifest.rungs):
        is_shared = study.shares_model_of(contender)
        if contender.adaptation and is_shared:
            optional.append(layout.adapted_file(path, contender.revision))
        for folder in sorted(path.glob(f"{runs_folder(contender)}/[!.]*")):  # a hidden one is being written
            optional += [folder / layout.RUN, folder / layout.PREDICTIONS, folder / WITHHELD]
            if (folder / layout.MODEL).exists():
                yield folder / (layout.MODEL if is_shared else WITHHELD)
    yield from filter(Path.exists, optional)


def _checked_members(archive: ZipFile, file: Path) -> list[ZipInfo]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    names, size = {member.filename for member in members}, sum(member.file_size for member in members)
    if len(members) > MOST_FILES or size > MOST_BYTES:
        raise StudyError(
            f"{file} unpacks to {len(members):,} files and {size / 2**30:.1f} GiB, and the limits are "
            f"{MOST_FILES:,} and {MOST_BYTES >> 30} GiB. Copy the study's folder instead."
        )
    if layout.MANIFEST not in names:
        raise StudyError(f"{file} is not an exported study: it has no {layout.MANIFEST}. {_AGAIN}")
    if len(names) < len(members):
        raise StudyError(f"{file} holds two files of one name. {_AGAIN}")
    for member in members:
        faults = {
            "is no part of a study that this worthit can read": not _MEMBER.fullmatch(member.filename),
            "is a link or a device": stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG),
            "is compressed in an unusual way": member.compress_type not in (ZIP_STORED, ZIP_DEFLATED),
            "is too large": member.filename.endswith(".json") and member.file_size > MOST_JSON_BYTES,
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            raise StudyError(f"{file} holds {member.filename[:100]!r}, which {fault}. {_AGAIN}")
    return members


def _unpack(archive: ZipFile, members: list[ZipInfo], folder: Path, file: Path) -> None:
    for member in members:
        target = folder / member.filename
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            # zipfile stops at the size that a member declares, so the limits hold.
            with archive.open(member) as source, target.open("xb") as copy:
                shutil.copyfileobj(source, copy)
        except (ValueError, *_UNREADABLE) as error:
            raise StudyError(f"{file} is damaged or encrypted at {member.filename}. {_AGAIN}") from error


def _verify(folder: Path, file: Path) -> None:
    try:
        verify_study(Study(folder), MOST_BYTES)
    except StudyError as error:
        cause, _, fix = str(error).replace(str(folder), file.name).partition(". ")
        raise StudyError(f"{cause}. {fix if fix.startswith('Upgrade') else _AGAIN}") from error
    except (AttributeError, *DAMAGE) as error:
        raise StudyError(f"The study in {file} is damaged. {_AGAIN}") from error
