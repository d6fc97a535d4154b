"""What surrounds every page: the study picker, the study's facts, and errors shown as messages."""

from pathlib import Path
from typing import Protocol

import streamlit as st
from threadpoolctl import threadpool_limits

from ..display import markup
from ..display.tables import study_facts
from ..display.wording import joined, plain, plain_lines
from ..errors import StudyError, WorthitError
from ..paths import extra_studies, read_only
from ..store import parts
from ..store.library import StudyEntry, last_change, list_studies
from ..store.read import Study
from . import drawing, url, views  # noqa: F401, as the server should load the chart libraries before its first visitor

# A page's products are small, and a second thread would only spin on a core that the browser needs.
threadpool_limits(1, "blas")


class Page(Protocol):
    def run(self) -> None: ...


def run(page: Page) -> None:
    st.html(markup.STYLE)
    st.sidebar.html(markup.brand())
    try:
        page.run()
    except WorthitError as error:
        st.error(plain_lines(str(error)), icon=":material/error:")


def current_study() -> Study:
    """Draws the picker. The page goes on only if the study has something to show."""
    with st.sidebar:
        study = _pick_study()
        _describe(study)
    return _with_results(study)


def current_view() -> Study:
    """Also draws the choice of its models, and gives those on their rows."""
    with st.sidebar:
        study, choices = _pick_study(), st.container()
        _describe(study)
    study = _with_results(study)
    with choices:
        return views.pick(study)


def _with_results(study: Study) -> Study:
    done, planned = parts.run_counts(study)
    if done < planned:
        waiting = plain(joined([each.name for each in parts.held_out(study).pending]))
        st.info(
            f"{done} of {planned} runs are finished"
            f"{waiting and f', and {waiting} will join on catching up'}. If training is under way, reload "
            "to see more. If it has stopped, resume it on the Studies page or with `worthit extend`.",
            icon=":material/hourglass_top:",
        )
    if not parts.finished_fractions(parts.main(study)):
        st.stop()
    return study


@st.cache_resource(max_entries=6, show_spinner=False)
def _open(path: Path, changed: int) -> Study:
    return Study(path)


def _pick_study() -> Study:
    extra = extra_studies()
    entries = {entry.name: entry for entry in list_studies(extra)}
    if not entries:
        raise StudyError("There is no study yet. Make one with: worthit run sample")
    first = next((entry.name for entry in entries.values() if entry.path in extra), next(iter(entries)))
    # Moving between pages empties the URL, so the session remembers the study.
    asked = st.query_params.get("study") or st.session_state.get("study", first)
    options = {name: _option(entry) for name, entry in entries.items()}
    unknown = {} if asked in entries else {asked: f"{asked} (not found)"}
    name = url.select(
        "study", "Study", options | unknown, asked, clears=[p for p in st.query_params if p != "study"]
    )
    if unknown:
        raise StudyError(f"There is no study named '{asked}' on this machine. Choose another in the sidebar.")
    st.session_state["study"] = name
    if st.query_params.get("study") != name:
        st.query_params["study"] = name
    return _open(entries[name].path, last_change(entries[name].path))


def _option(entry: StudyEntry) -> str:
    return f"{entry.name} (bundled)" if entry.bundled else entry.name


def _describe(study: Study) -> None:
    st.html(markup.facts(study_facts(study)))
    if warnings := study.dataset.warnings:
        with st.expander(f"Data warnings ({len(warnings)})", icon=":material/warning:"):
            for warning in warnings:
                st.caption(plain(warning))
    if not read_only():  # the commands name files on this machine
        with st.expander("Reproduce", icon=":material/terminal:"):
            st.code("\n".join(study.manifest.commands), language="bash", wrap_lines=True)
