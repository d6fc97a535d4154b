"""Sentences about data, jobs and studies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ....analysis.quantities import duration, size
from ....corpus import Corpus
from ....data.wording import counted
from ....errors import Finding, Option, as_flag
from ....models.fitting.presets import LOOK, TUNE
from ....reporting.wording import joined
from ....store.uploads import uploads_dir
from ....study import Dataset, Manifest
from ....tasks import task_of
from ...jobs import JobStatus, Preflight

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


def contents(corpus: Corpus, dataset: Dataset) -> str:
    noun = {"sentence": "text", "pair": "pair", "tagging": "tagged sentence"}[corpus.kind]
    labels = task_of(dataset).summary
    return f"{dataset.title} is ready to train: {counted(len(corpus.examples), noun)} {labels}."


def split_sizes(dataset: Dataset) -> str:
    rows = dataset.rows
    capped = f" (of {dataset.capped_from:,})" if dataset.capped_from else ""
    return (
        f"In the paper's study, {rows['train']:,} rows{capped} train the models, {rows['dev']:,} tune them (dev), "
        f"and {rows['test']:,} score them (test)."
    )


def cost(plan: Preflight) -> str:
    device = "CPU" if plan.device == "cpu" else f"GPU ({plan.device})"
    whole = f"The whole study will take {duration(plan.seconds)} on this machine's {device}"
    tuning = f" Fine-tuning is {duration(plan.tuning_seconds)} of that." if plan.tuning_seconds else ""
    return f"{whole}, and {size(plan.disk_bytes)} of disk.{tuning}"


def models(manifest: Manifest) -> str:
    """What a study has trained, by kind."""
    methods = Counter[str](each.method for each in manifest.rungs)
    kinds = {"linear": "linear model", "finetuned": "fine-tuned model", "taught": "taught model"}
    found = [counted(methods[method], noun) for method, noun in kinds.items() if methods[method]]
    if manifest.trained:
        names = ", ".join(each.name for each in manifest.trained)
        found.append(f"the paper's study of {names}, with {counted(len(manifest.seeds), 'seed')}")
    return joined(found) or "no model yet"


def job_finding(job: JobStatus) -> str:
    left = f", with {duration(job.seconds_left)} left" if job.seconds_left is not None else ""
    stopped = f"The extension of {job.name}" if job.is_extension else job.name
    return {
        "queued": f"{job.name} is waiting for its turn.",
        "running": f"{job.name} is training{left}.",
        "done": f"{job.name} is finished.",
        "failed": f"{stopped} stopped before it was finished.",
        "cancelled": f"{stopped} was cancelled.",
    }[job.state]


def library_finding(studies: Sequence[Path], jobs: Sequence[JobStatus]) -> str:
    """A job counts as a study even before it has a folder."""
    own = len({*studies, *(job.path for job in jobs)})
    states = Counter[str](job.state for job in jobs if not (job.is_extension and job.state == "failed"))
    words = {"running": "training", "queued": "waiting", "failed": "failed"}
    busy = [f"{states[state]} {word}" for state, word in words.items() if states[state]]
    if not own:
        return "You have no study of your own yet: start one, or import one."
    return f"You have {counted(own, 'study', 'studies')}{': ' * bool(busy)}{joined(busy)}."
