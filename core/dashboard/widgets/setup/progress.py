"""Watching jobs. All state is on disk, so any browser, after any restart, sees the same."""

from collections.abc import Callable, Sequence
from typing import ParamSpec

import streamlit as st

from ....analysis import quantities
from ....analysis.curves import curve_points
from ....analysis.decision import Decision, Terms
from ....reporting import charts, decision_words
from ....reporting.markup import html
from ....reporting.wording import plain
from ....scoring import SCORES
from ....store import parts
from ... import jobs
from ...jobs import JobStatus
from .. import buttons, drawing, verdict_sections
from . import notices, words
from .shelf import Shelved, study_at, study_named

_EVERY_SECONDS = 2
P = ParamSpec("P")


def is_active(job: JobStatus | None) -> bool:
    return job is not None and job.state in ("queued", "running")


def watch(name: str) -> None:
    """One job, with its curves so far."""
    with st.sidebar:
        buttons.link("new", "Start another study", "add")
    active = is_active(jobs.status(name))
    polled(_watch, active)(name, active)


def polled(draw: Callable[P, None], active: bool) -> Callable[P, None]:
    """No fragment for what stands still: a restarted server would not know it, and would ignore its buttons."""
    return st.fragment(draw, run_every=_EVERY_SECONDS) if active else draw


def _watch(name: str, was_active: bool) -> None:
    with notices.shown_errors():
        job = jobs.status(name)
        if is_active(job) != was_active:
            st.rerun()
        shelved = study_at(job.path) if job else study_named(name)
        if job := job or _as_job(name, shelved):
            _show(job, shelved)
        else:
            lede = "It may have been renamed or deleted. The Studies page lists what there is."
            st.html(html.headline("New study", f"There is no job or study called {name}.", lede))


def _as_job(name: str, shelved: Shelved | None) -> JobStatus | None:
    """A study whose job was dismissed, or that a command made."""
    if shelved is None or shelved.study is None:
        return None
    study = shelved.study
    done, total = parts.run_counts(study)
    return JobStatus(name, study.path, "failed" if done < total else "done", "", done, total, None, None)


def _show(job: JobStatus, shelved: Shelved | None) -> None:
    study = shelved.study if shelved else None
    tested = parts.main(study) if study else None
    decision = Decision(study, Terms()) if study and tested and parts.finished_fractions(tested) else None
    lede = "You can close this tab or stop the server: training goes on." if is_active(job) else ""
    if job.state in ("failed", "cancelled") and not job.is_extension:
        lede = "Resume goes on where it stopped. To change its data or its settings, start another study."
    st.html(html.headline("New study · How far is it?", words.job_finding(job), lede))
    if decision and (decision.pair or job.state == "done"):
        st.html(html.banner(decision_words.banner(decision)))
    with st.container():
        _state(job)
        if shelved and shelved.problem:
            notices.error(shelved.problem)
    with buttons.row():
        if shelved and decision:
            st.session_state["study"] = shelved.entry.name  # so that the menu leads to its pages too
            if buttons.press(
                "See the verdict", "balance", type="primary" if job.state == "done" else "secondary"
            ):
                buttons.go_to("verdict", study=shelved.entry.name)
        _buttons(job)
    if decision and decision.ladder.view.cross_validated and not (study and study.runs):
        verdict_sections.charts(decision)
    elif study and study.runs:
        points = curve_points(study, study.dataset.score)
        chart = charts.learning_curves(study, points, SCORES[study.dataset.score].title, legend=True)
        drawing.draw(chart, "The learning curves so far")
        st.caption("Bands are 95% intervals. ▲ marks a flagged run: point at it to see why.")
    elif is_active(job):
        st.caption("Results fill in here as they come, the cheapest first.")


def _state(job: JobStatus) -> None:
    if job.state != "done" and (job.total or is_active(job)):
        step = [
            f"{int(job.done)} of {job.total} runs finished" * bool(job.total),
            job.message * is_active(job),
        ]
        st.progress(min(1.0, job.done / (job.total or 1)), plain(" · ".join(filter(None, step))))
    if job.cause:
        notices.error(job.problem or job.cause)


def _buttons(job: JobStatus) -> None:
    if is_active(job):
        if buttons.press("Cancel", "stop", key=f"cancel:{job.name}"):
            jobs.cancel(job.name)
            st.rerun()
    elif job.state != "done":
        if buttons.press("Resume", "play_arrow", type="primary", key=f"resume:{job.name}"):
            jobs.resume(job.name)
            st.rerun()
        undo = "The study goes back to what it was before this extension."
        if job.is_extension and st.button("Withdraw", key=f"withdraw:{job.name}", help=undo):
            jobs.withdraw(job.name)
            notices.done(f"{job.name} is as it was before the extension.")


def open_jobs() -> list[JobStatus]:
    return [job for job in jobs.all_jobs() if job.state != "done"]


def list_jobs(shown: Sequence[JobStatus]) -> None:
    """The page reruns when a job changes state, as the list of studies then changes too."""
    polled(_list_jobs, any(map(is_active, shown)))([(job.name, job.state) for job in shown])


def _list_jobs(states: list[tuple[str, str]]) -> None:
    with notices.shown_errors():
        current = open_jobs()
        if [(job.name, job.state) for job in current] != states:
            notices.refresh()
        for job in current:
            with st.container(border=True):
                _job_row(job)
                _state(job)


def _job_row(job: JobStatus) -> None:
    with buttons.row():
        left = "" if job.seconds_left is None else f"{quantities.duration(job.seconds_left)} left"
        st.html(
            html.entry(job.name, [f"Extension {job.state}" if job.is_extension else job.state.title(), left])
        )
        if buttons.press("Watch" if is_active(job) else "View", "visibility", key=f"watch:{job.name}"):
            buttons.go_to("new", job=job.name)
        _buttons(job)
        if is_active(job) or job.is_extension:
            return
        if st.button("Dismiss", key=f"dismiss:{job.name}", help="Finished runs stay."):
            jobs.dismiss(job.name)
            st.rerun()


def mention_active() -> None:
    for job in filter(is_active, jobs.all_jobs()):
        buttons.link("new", f"Watch {job.name}, which is {job.state}", "hourglass_top", {"job": job.name})
