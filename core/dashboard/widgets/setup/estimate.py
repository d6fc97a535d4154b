"""What a study will cost. It is measured in the background, so that Start never waits for it."""

import shutil
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import streamlit as st

from ....analysis.quantities import duration, size
from ....errors import WorthitError
from ....paths import features_dir, studies_dir
from ....reporting.markup import Table
from ....reporting.wording import plain, plain_lines
from ....training.request import RunArguments
from ... import jobs
from ...jobs import Preflight
from . import words

_SETTLE_SECONDS = 1.5  # settings often change several times in a row
_ONE_AT_A_TIME = threading.Lock()  # each estimate loads an encoder, and two would slow each other


def show(arguments: RunArguments, stamp: str) -> None:
    key = f"{stamp} {arguments}"
    estimates: dict[str, Future[Preflight]] = st.session_state.setdefault("estimates", {})
    drop_waiting(but=key)
    if key not in estimates:
        estimates[key] = Future()
        threading.Thread(target=_measure, args=(arguments, estimates[key]), daemon=True).start()
    if not estimates[key].done():
        _wait(estimates[key])
        return
    try:
        _describe(estimates[key].result())
    except WorthitError as error:
        st.warning(plain_lines(f"No estimate could be made. {words.for_page(error.finding)}"))
        if st.button("Estimate again"):
            del estimates[key]
            st.rerun()


def drop_waiting(but: str = "") -> None:
    estimates = st.session_state.get("estimates", {})
    for key in [key for key, answer in estimates.items() if key != but and answer.cancel()]:
        del estimates[key]


def _measure(arguments: RunArguments, answer: Future[Preflight]) -> None:
    time.sleep(_SETTLE_SECONDS)
    with _ONE_AT_A_TIME:
        if answer.set_running_or_notify_cancel():
            try:
                answer.set_result(jobs.preflight(arguments))
            except Exception as error:  # raised again in the page
                answer.set_exception(error)


@st.fragment(run_every=1)
def _wait(answer: Future[Preflight]) -> None:
    if answer.done():
        st.rerun()
    st.markdown(":material/hourglass_top: Estimating time, disk, truncation and vector coverage…")
    st.caption("The first time, this downloads the models. You can start without waiting.")


def _describe(plan: Preflight) -> None:
    first, whole = duration(plan.first_answer_seconds or plan.seconds), duration(plan.seconds)
    if first != whole:
        st.markdown(f"**The first answer will take {first}.**")
    device = "CPU" if plan.device == "cpu" else f"GPU ({plan.device})"
    cost = f"{whole} on this machine's {device}, and {size(plan.disk_bytes)} of disk"
    tuning = f" Fine-tuning is {duration(plan.tuning_seconds)} of that." if plan.tuning_seconds else ""
    st.markdown(plain(f"The whole study will take {cost}.{tuning}"))
    places = (next(filter(Path.exists, (each, *each.parents))) for each in (studies_dir(), features_dir()))
    free = min(shutil.disk_usage(place).free for place in places)
    if plan.disk_bytes > free:
        st.warning(f"It will not fit: the disk has {size(free)} free. Make room, or cap the training rows.")
    if not plan.contenders:
        return
    rows = [
        (
            each.name,
            "" if each.coverage is None else f"{each.coverage:.1%}",
            f"{each.truncated_rows:,}" if each.truncated_rows else "",
            duration(each.seconds),
        )
        for each in plan.contenders
    ]
    tips = {
        "Words covered": "The share of running words that have a vector.",
        "Rows cut short": "Rows longer than the embedding reads. Only their start counts.",
    }
    st.html(Table(["Model", *tips, "Time"], rows, tips=tips).html())
    if plan.fine_tuning_seconds is not None:
        st.caption(f"Fine-tuning BERT afterwards would add {duration(plan.fine_tuning_seconds)}.")
    if plan.sampled_rows < sum(plan.rows.values()):
        st.caption(f"Scaled from a sample of {plan.sampled_rows:,} rows.")
