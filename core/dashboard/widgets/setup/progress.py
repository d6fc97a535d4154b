"""Watching jobs. All state is on disk, so any browser, after any restart, sees the same."""

from collections.abc import Callable, Iterable
from functools import partial

import streamlit as st

from ....analysis.curves import curve_points
from ....analysis.decision import Decision, Terms
from ....analysis.quantities import duration
from ....data.wording import counted
from ....reporting import charts, decision_words
from ....reporting.markup import html
from ....reporting.sections import first_charts
from ....reporting.wording import plain
from ....scoring import SCORES
from ....store import parts
from ....store.job_board import State
from ... import jobs
from ...jobs import JobStatus
from .. import buttons, drawing, notices, shelf, verdict_controls

_EVERY_SECONDS = 2


def is_active(job: JobStatus | None) -> bool:
    return job is not None and job.state in ("queued", "running")


def follow(shown: Iterable[JobStatus | None], draw: Callable[[], None]) -> None:
    """Draws again and again while one of these jobs is at work. When its state changes, so does the page."""
    active = {(job.name, job.state) for job in shown if job and is_active(job)}

    @notices.shown_errors()
    def redraw() -> None:
        if active - {(job.name, job.state) for job in jobs.all_jobs()}:
            notices.refresh()
        draw()

    # No fragment for what stands still: a restarted server would not know it, and would ignore its buttons.
    (st.fragment(redraw, run_every=_EVERY_SECONDS) if active else redraw)()


def watch(name: str) -> None:
    """One job, with its results so far."""
    say, job = partial(html.headline, "New study · How far is it?"), jobs.status(name)
    found = (e for e in shelf.entries().values() if (e.path == job.path.resolve() if job else e.name == name))
    entry, study = next(found, None), None
    with notices.shown_errors():
        study = shelf.opened(entry) if entry else None
    if study and not job:  # it was dismissed, or a command made the study
        done, total = parts.run_counts(study)
        state: State = "failed" if done < total else "done"
        job = JobStatus(name=name, path=study.path, state=state, done=done, total=total)
    if not job:
        lede = "It may have been renamed or deleted. The Studies page lists what there is."
        st.html(say(f"There is no job or study called {name}.", lede))
        return
    st.html(say(*_finding(job)))
    decision = Decision(study, Terms()) if study and parts.finished_fractions(parts.main(study)) else None
    if decision and (decision.pair or job.state == "done"):
        st.html(html.banner(decision_words.banner(decision)))
    with st.container():
        _state(job)
    with buttons.row():
        if entry and decision:
            st.session_state["study"] = entry.name  # so that the menu leads to its pages too
            if buttons.press(
                "See the verdict", "balance", type="primary" if job.state == "done" else "secondary"
            ):
                buttons.go_to("verdict", study=entry.name)
        _buttons(job)
    if study and study.runs:
        points = curve_points(study, study.dataset.score)
        chart = charts.learning_curves(study, points, SCORES[study.dataset.score].title, legend=True)
        drawing.draw(chart, "The learning curves so far")
        st.caption("Bands are 95% intervals. ▲ marks a flagged run: point at it to see why.")
    elif decision and decision.ladder.view.cross_validated:
        drawing.side_by_side(first_charts(decision, verdict_controls.cost_axis(decision)))
    elif is_active(job):
        st.caption("Results fill in here as they come, the cheapest first.")


def _finding(job: JobStatus) -> tuple[str, str]:
    """The headline and its lede."""
    left = "" if job.seconds_left is None else f", with {duration(job.seconds_left)} left"
    goes_on = "You can close this tab or stop the server: training goes on."
    resume = "Resume goes on where it stopped. To change its data or its settings, start another study."
    stopped, resume = (f"The extension of {job.name}", "") if job.is_extension else (job.name, resume)
    return {
        "queued": (f"{job.name} is waiting for its turn.", goes_on),
        "running": (f"{job.name} is training{left}.", goes_on),
        "done": (f"{job.name} is finished.", ""),
        "failed": (f"{stopped} stopped before it was finished.", resume),
        "cancelled": (f"{stopped} was cancelled.", resume),
    }[job.state]


def _state(job: JobStatus) -> None:
    runs = f"{counted(int(job.done), 'run')} finished" if job.total else ""
    if is_active(job):
        st.progress(job.share, plain(" · ".join(filter(None, [runs, job.message]))))
    elif job.state != "done" and runs:
        st.caption(runs)
    if job.problem:
        notices.error(job.problem)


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


def list_jobs() -> None:
    for job in open_jobs():
        left = "" if job.seconds_left is None else f"{duration(job.seconds_left)} left"
        state = f"Extension {job.state}" if job.is_extension else job.state.title()
        with st.container(border=True):
            with buttons.row():
                st.html(html.entry(job.name, [state, left]))
                _listed_buttons(job)
            _state(job)


def _listed_buttons(job: JobStatus) -> None:
    if buttons.press("Watch" if is_active(job) else "View", "visibility", key=f"watch:{job.name}"):
        buttons.go_to("new", job=job.name)
    _buttons(job)
    may_dismiss = not (is_active(job) or job.is_extension)
    if may_dismiss and st.button("Dismiss", key=f"dismiss:{job.name}", help="Finished runs stay."):
        jobs.dismiss(job.name)
        st.rerun()
