"""The list of studies with what can be done to each, and the feature cache."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from ....analysis import quantities
from ....data.wording import counted
from ....models.embeddings import cache as feature_cache
from ....reporting.markup import html
from ....reporting.wording import joined
from ....store import parts
from ....store.library import StudyEntry
from ....store.read import Study
from ... import jobs
from ...jobs import JobStatus
from .. import buttons, notices, shelf, texts
from . import dialogs
from .progress import is_active

_GB = 10**9


def finding(own: Sequence[StudyEntry], open_jobs: Sequence[JobStatus]) -> str:
    """A job counts as a study even before it has a folder."""
    if not (studies := len({entry.path for entry in own} | {job.path for job in open_jobs})):
        return "You have no study of your own yet: start one, or import one."
    states = Counter[str](job.state for job in open_jobs if not (job.is_extension and job.state == "failed"))
    words = {"running": "training", "queued": "waiting", "failed": "failed"}
    busy = [f"{states[state]} {word}" for state, word in words.items() if states[state]]
    return f"You have {counted(studies, 'study', 'studies')}{': ' * bool(busy)}{joined(busy)}."


def show_studies(entries: Sequence[StudyEntry], open_jobs: Sequence[JobStatus]) -> None:
    by_path = {job.path: job for job in open_jobs}
    for entry in entries:
        with st.container(border=True), notices.shown_errors():
            left, right = st.columns([4, 6], vertical_alignment="center")
            study = None
            with notices.shown_errors():
                study = shelf.opened(entry)
            left.html(html.entry(entry.name, _facts(study) if study else ["Cannot be opened"]))
            with right.container(horizontal=True, horizontal_alignment="right"):
                _actions(entry, study, by_path.get(entry.path))


def _facts(study: Study) -> list[str]:
    manifest, (done, planned) = study.manifest, parts.run_counts(study)
    return [
        "" if study.dataset.title == study.path.name else study.dataset.title,
        counted(sum(study.dataset.rows.values()), "row"),
        counted(len({each.key for each in (*manifest.rungs, *manifest.contenders)}), "model"),
        manifest.created[:10],
        f"{done} of {planned} runs finished" if done < planned else "",
        "" if study.has_text else "without its text",
    ]


def _actions(entry: StudyEntry, study: Study | None, job: JobStatus | None) -> None:
    may_change = not entry.bundled and not is_active(job)

    def pressed(label: str, icon: str) -> bool:
        return buttons.press(label, icon, key=f"study:{label}:{entry.name}", type="tertiary")

    if study:
        if parts.run_counts(study)[0] and pressed("Open", "balance"):
            buttons.go_to("verdict", study=entry.name)
        if entry.bundled and not study.has_text and pressed("Fetch text", "cloud_download"):
            texts.fetch(study)
        if not entry.bundled and not study.has_text and pressed("Attach text", "attach_file"):
            dialogs.attach(entry, study)
        if may_change and study.has_text:
            if not parts.is_finished(study) and job is None and pressed("Resume", "play_arrow"):
                jobs.extend(entry.path)
                notices.done(f"Resuming {entry.name}.")
            if pressed("Extend", "add_circle"):
                dialogs.extend(entry, study)
        if may_change and pressed("Compare", "compare_arrows"):
            dialogs.compare(entry, study)
        if pressed("Export", "download"):
            dialogs.export(entry, study)
    if may_change and pressed("Rename", "edit"):
        dialogs.rename(entry)
    if may_change and pressed("Delete", "delete"):
        dialogs.delete(entry)


def show_cache() -> None:
    used, cap = feature_cache.cache_size(), feature_cache.cache_cap()
    st.header("Feature cache", anchor=False)
    st.caption("An encoder's output is kept, so later runs skip encoding. Clearing it loses no result.")
    st.progress(min(1.0, used / (cap or 1)), f"{quantities.size(used)} of {quantities.size(cap)}")
    wanted = st.number_input("Cap in GB", 0.0, None, cap / _GB, 1.0, "%g", help="The least recently used go.")
    with notices.shown_errors():
        if wanted != cap / _GB and st.button("Save the cap", type="primary"):
            feature_cache.set_cache_cap(round(wanted * _GB))
            notices.done("Saved the cap.")
        if buttons.press("Clear the cache", "delete_sweep", disabled=not used):
            feature_cache.clear_cache()
            kept = ", but for what is training now" if feature_cache.cache_size() else ""
            notices.done(f"Cleared the cache{kept}.")
