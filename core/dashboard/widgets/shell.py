"""What surrounds every page: the study picker, the study's facts, and errors shown as messages."""

from contextlib import suppress
from pathlib import Path
from typing import Protocol

import streamlit as st
from threadpoolctl import threadpool_limits

from ...errors import StudyError
from ...paths import extra_studies, read_only
from ...reporting import markup
from ...reporting.tables import study_facts
from ...reporting.wording import joined, plain
from ...store import layout, parts
from ...store.commands import reproducing
from ...store.library import StudyEntry, last_change, list_studies, opening_study
from ...store.read import Study
from . import drawing, url, views  # noqa: F401, as the server should load the chart libraries before its first visitor
from .setup import notices
from .setup.words import stored_warnings

# A page's products are small, and a second thread would only spin on a core that the browser needs.
threadpool_limits(1, "blas")


class Page(Protocol):
    def run(self) -> None: ...


def run(page: Page) -> None:
    st.html(markup.STYLE)
    url.acknowledge()
    st.sidebar.html(markup.brand())
    with notices.shown_errors():
        page.run()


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
            f"{done} of {planned} runs are finished{waiting and f', and {waiting} will join on catching up'}. "
            f"Reload to see more{'' if read_only() else ', or resume it under Studies if it has stopped'}.",
            icon=":material/hourglass_top:",
        )
    if not parts.finished_fractions(parts.main(study)):
        st.stop()
    return study


@st.cache_resource(max_entries=6, show_spinner=False)
def _open(path: Path, changed: int) -> Study:
    return Study(path)


def has_diagnostic() -> bool:
    entries, name = _asked()
    with suppress(KeyError, StudyError):
        return _open(entries[name].path, last_change(entries[name].path)).file(layout.DIAGNOSTIC).exists()
    return False


def _asked() -> tuple[dict[str, StudyEntry], str]:
    entries = {entry.name: entry for entry in list_studies(extra_studies())}
    # Moving between pages empties the URL, so the session remembers the study.
    asked = st.query_params.get("study") or st.session_state.get("study")
    return entries, asked or opening_study(list(entries.values()), extra_studies())


def _pick_study() -> Study:
    entries, name = _asked()
    options = {name: _option(entry) for name, entry in entries.items()}
    options.setdefault(name, f"{name} (not found)")
    url.select_afresh("study", "Study", options, name, keeps=["section"])
    if name not in entries:
        st.error(plain(f"There is no study named '{name}' here. Choose another in the sidebar."))
        st.stop()
    st.session_state["study"] = name
    if st.query_params.get("study") != name:
        st.query_params["study"] = name
    return _open(entries[name].path, last_change(entries[name].path))


def _option(entry: StudyEntry) -> str:
    return f"{entry.name} (bundled)" if entry.bundled else entry.name


def _describe(study: Study) -> None:
    facts = study_facts(study)
    st.html(markup.facts({name: facts.pop(name) for name in ("Data", "Credit", "Licence")}))
    with st.expander("What was trained", icon=":material/model_training:"):
        st.html(markup.facts(facts))
    if warnings := stored_warnings(study.dataset):
        with st.expander(f"Data warnings ({len(warnings)})", icon=":material/warning:"):
            for warning in warnings:
                st.caption(plain(warning))
    if not read_only():  # the commands name files on this machine
        with st.expander("Reproduce", icon=":material/terminal:"):
            st.code(reproducing(study.manifest, study.path.name), language="bash", wrap_lines=True)
