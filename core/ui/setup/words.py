"""Sentences about data, jobs and studies."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...corpus import Corpus
from ...data.wording import counted
from ...display.quantities import duration, size
from ...display.wording import joined
from ...jobs import JobStatus, Preflight
from ...study import Dataset

# Messages name the command's options. Here each is a control, longer spellings first.
_CONTROLS = {
    "--target class": "“Labels are” to Classes",
    "--target number": "“Labels are” to Numbers",
    "--task sentence": "“Task” to One text",
    "--task tagging": "“Task” to Tagged tokens",
    "--format label-text": "“Format” to label-text",
    "--label with a name or a number": "“Label”",
    "--text-b for pairs": "“Task” to Pair of texts",
    "--splits train=NAME": "“Train”",
    "--text-b": "“Second text”",
    "--no-header": "“First row”",
    "--header": "“First row”",
    "--no-quoting": "“Quotes”",
    "--quoting": "“Quotes”",
    "--group-by": "“By group”",
    "--time-by": "“By time”",
    "--max-train": "“Most training rows”",
    "--allow-missing": "“Allow missing rows”",
    "--name": "“Name”",
    "--dev": "“Dev file”",
    "--test": "“Test file”",
    **{
        f"--{name}": f"“{name.title()}”"
        for name in ("text", "label", "task", "format", "separator", "encoding", "encoder", "config")
    },
}
_OPTION = re.compile(rf"(?:\b([Pp])ass |(?<![\w'-]))({'|'.join(_CONTROLS)})(?![\w-])")
_UPLOADS = re.compile(r"(?:^|(?<=\s))(?:[A-Z]:)?[/\\](?:(?!: ).)*?[/\\]uploads[/\\][0-9a-f]{24}[/\\]")


def for_page(message: str) -> str:
    """Names controls where a message names options, and an upload by its file name alone."""
    verbs = {"P": "Set ", "p": "set ", None: ""}
    return _OPTION.sub(lambda found: verbs[found[1]] + _CONTROLS[found[2]], _UPLOADS.sub("", message))


def contents(corpus: Corpus, dataset: Dataset) -> str:
    noun = {"sentence": "text", "pair": "pair", "tagging": "tagged sentence"}[corpus.kind]
    labels = {
        "class": f"in {counted(len(dataset.labels), 'class', 'classes')}",
        "number": "with a number to predict",
        "tags": f"with {counted(len(dataset.labels), 'entity type')}",
    }[dataset.target]
    return f"{dataset.title} is ready to train: {counted(len(corpus.examples), noun)} {labels}."


def findings(warnings: Sequence[str]) -> str:
    found = f"found {counted(len(warnings), 'thing')} worth a look" if warnings else "found nothing amiss"
    return f"The data checks {found}. Glance at the preview below, then press Start."


def split_sizes(dataset: Dataset) -> str:
    rows = dataset.rows
    capped = f" (of {dataset.capped_from:,})" if dataset.capped_from else ""
    return (
        f"{rows['train']:,} rows{capped} train the models, {rows['dev']:,} tune them (dev), "
        f"and {rows['test']:,} score them (test)."
    )


def cost(plan: Preflight) -> str:
    device = "CPU" if plan.device == "cpu" else f"GPU ({plan.device})"
    return (
        f"{counted(plan.runs, 'run')} will take {duration(plan.seconds)} on this machine's {device}, "
        f"and {size(plan.disk_bytes)} of disk."
    )


def job_finding(job: JobStatus) -> str:
    left = f", with {duration(job.seconds_left)} left" if job.seconds_left is not None else ""
    return {
        "queued": f"{job.name} is waiting for its turn.",
        "running": f"{job.name} is training{left}.",
        "done": f"{job.name} is finished.",
        "failed": f"{job.name} stopped before it was finished.",
        "cancelled": f"{job.name} was cancelled.",
    }[job.state]


def job_step(job: JobStatus) -> str:
    runs = f"{int(job.done)} of {job.total} runs finished" if job.total else ""
    return " · ".join(filter(None, [runs, job.message if job.state in ("queued", "running") else ""]))


def library_finding(studies: Sequence[Path], jobs: Sequence[JobStatus]) -> str:
    """A job counts as a study even before it has a folder."""
    own = len({*studies, *(job.path for job in jobs)})
    states = Counter[str](job.state for job in jobs)
    busy = [
        f"{count} {one if count == 1 else several}"
        for state, one, several in (
            ("running", "is training", "are training"),
            ("queued", "is waiting", "are waiting"),
            ("failed", "has failed", "have failed"),
        )
        if (count := states[state])
    ]
    if not own:
        return "You have no study of your own yet: start one, or import one."
    return f"You have {counted(own, 'study', 'studies')}{': ' * bool(busy)}{joined(busy)}."
