"""The operations behind the commands. Only `run` and `diagnose` load torch."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from pathlib import Path

from .analysis.browse import default_view
from .analysis.export import examples_csv
from .analysis.report import Report, build_report
from .analysis.verdict import DEFAULT_MARGIN
from .corpus import HeadName, Kind, ScoreName
from .data.checks import check_corpus
from .data.load import load_corpus
from .data.options import ReadOptions
from .data.splits import make_splits
from .errors import WorthitError
from .paths import studies_dir
from .store.atomic import staged
from .store.library import StudyEntry, list_studies, open_study
from .study import DEFAULT_FRACTIONS, parse_fractions
from .tasks import task_type

DEFAULT_EMBEDDINGS = ("bert", "glove", "random")


@dataclass(frozen=True)
class Check:
    """How a dataset is read."""

    name: str
    task: Kind
    rows: int
    splits: dict[str, int]  # rows of the splits that were given
    labels: dict[str, int]  # rows per class, entities per type, or nothing for regression
    label_names: dict[str, str]
    reading: str
    credit: str
    licence: str
    note: str
    warnings: list[str]


@dataclass(frozen=True)
class Progress:
    message: str
    done: float  # runs, with a share for the one under way
    total: int  # 0 until the plan is known


def check(
    data: str | Path,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
) -> Check:
    """Reads a file, a folder of splits or a catalogue entry, and trains nothing."""
    corpus = load_corpus(data, dev, test, options)
    given = {"train": corpus.train, "dev": corpus.dev, "test": corpus.test}
    return Check(
        name=corpus.name,
        task=corpus.kind,
        rows=sum(map(len, given.values())),
        splits={split: len(rows) for split, rows in given.items() if rows},
        labels=corpus.label_counts(),
        label_names=dict(corpus.about.label_names),
        reading=corpus.reading,
        credit=corpus.about.credit,
        licence=corpus.about.licence,
        note=corpus.about.note,
        warnings=[*corpus.warnings, *check_corpus(corpus)],
    )


def run(
    data: str | Path,
    out: str | Path | None = None,
    *,
    dev: str | Path | None = None,
    test: str | Path | None = None,
    options: ReadOptions | None = None,
    embeddings: Sequence[str] = DEFAULT_EMBEDDINGS,
    encoder: str | None = None,
    preset: str | None = None,
    fractions: Sequence[str | float | Fraction] = DEFAULT_FRACTIONS,
    seeds: int | None = None,
    seed: int = 0,
    max_train: int | None = None,
    score: ScoreName | None = None,
    head: HeadName | None = None,
    device: str = "auto",
    on_progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Runs a study into `out`, or resumes or extends the one that is there. docs/cli.md explains the arguments."""
    names = list(dict.fromkeys(filter(None, map(str.strip, _listed(embeddings)))))
    if not names:
        raise WorthitError("No embedding was named. Give at least one, such as bert,glove,random.")
    if encoder and "bert" not in names:
        raise WorthitError(
            f"--encoder {encoder} takes the place of bert. Add bert to --embeddings, or drop it."
        )
    for flag, value, least in (("seeds", seeds, 1), ("seed", seed, 0), ("max-train", max_train, 2)):
        if value is not None and not least <= value < 2**31:
            raise WorthitError(f"--{flag} {value} is out of range. Give a whole number from {least} up.")
    shares = parse_fractions(_listed(fractions))
    corpus = load_corpus(data, dev, test, options)
    corpus = replace(corpus, warnings=(*corpus.warnings, *check_corpus(corpus)))
    splits = make_splits(corpus, seed, max_train, score)
    heads = task_type(corpus).heads_for(corpus.kind)
    if head is not None and head not in heads:
        raise WorthitError(f"--head {head} does not suit {corpus.name}. Use one of: {', '.join(heads)}.")

    from .engine.device import pick_device
    from .engine.runner import Request, run_study

    where = pick_device(device)
    preset = preset or ("quick" if where.type == "cpu" else "standard")
    flags = {
        "dev": dev,
        "test": test,
        **asdict(options or ReadOptions()),
        "embeddings": ",".join(names),
        "encoder": encoder,
        "preset": preset,
        "fractions": ",".join(map(str, shares)),
        "seeds": seeds,
        "seed": seed,
        "max_train": max_train,
        "score": score,
        "head": head,
    }
    head = head or corpus.about.head or heads[0]
    request = Request(splits, head, preset, names, encoder, shares, seed, seeds, where, _command(data, flags))
    folder = (
        Path(out).expanduser() if out else studies_dir() / (re.sub(r"[^\w-]+", "-", corpus.name) or "study")
    )
    run_study(request, folder, lambda *state: on_progress(Progress(*state)) if on_progress else None)
    return report(folder)


def report(study: str | Path, *, margin: float = DEFAULT_MARGIN) -> Report:
    """The results so far of a study, given by folder or by name. `margin` is the gain that would justify BERT."""
    return build_report(open_study(study), margin)


def export_examples(study: str | Path, file: str | Path) -> None:
    """Writes the test examples as CSV, with their metrics and each contender's answer at the largest fraction."""
    view = default_view(open_study(study))
    content = examples_csv(view, view.everything)
    with staged(Path(file).expanduser()) as scratch:
        scratch.write_bytes(content)


def diagnose(study: str | Path, data: str | Path = "diagnostic", *, device: str = "auto") -> Report:
    """Scores the GLUE diagnostic set with an MNLI study's saved models, and stores the result in the study."""
    opened = open_study(study)

    from .engine.device import pick_device
    from .engine.diagnose import run_diagnostic

    run_diagnostic(opened, data, pick_device(device))
    return report(opened.path)


def studies() -> list[StudyEntry]:
    """The bundled studies, then the user's own."""
    return list_studies()


def _listed(values: Sequence[object]) -> list[str]:
    return values.split(",") if isinstance(values, str) else [str(value) for value in values]


def _command(data: str | Path, flags: dict[str, object]) -> str:
    """The command that gives the same study, less --out and --device."""
    words = ["worthit", "run", str(data)]
    for name, value in flags.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif value is not None:
            words += [f"--{flag}", str(value)]
    return shlex.join(words)
