"""What surrounds every page: the study picker, the study's facts, and errors shown as messages."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st
from streamlit.navigation.page import StreamlitPage
from threadpoolctl import threadpool_limits

from ...errors import StudyError
from ...paths import extra_studies, read_only
from ...reporting.markup import STYLE, html
from ...reporting.tables import study_facts
from ...reporting.wording import joined, plain
from ...store import layout, parts
from ...store.commands import reproducing
from ...store.library import StudyEntry, opening_study
from ...store.read import Study
from . import drawing, notices, shelf, url, views  # noqa: F401, so the chart libraries load before a visit
from .setup.words import for_page

# A page's products are small, and a second thread would only spin on a core that the browser needs.
threadpool_limits(1, "blas")


def run(page: StreamlitPage) -> None:
    st.html(STYLE)
    url.acknowledge()
    st.sidebar.html(html.entry("worthit", ["Does this dataset need BERT?"], "wi-brand"))
    with notices.shown_errors():
        page.run()


def current_view() -> Study:
    """The study's chosen models, on their rows."""
    return current_study(views.pick)


def current_study(narrowed: Callable[[Study], Study] = lambda whole: whole) -> Study:
    """Draws the picker. The page goes on only if the study has something to show."""
    with st.sidebar:
        study, choices = _pick_study(), st.container()
        _describe(study)
    done, planned = parts.run_counts(study)
    if done < planned:
        ready = parts.held_out(study).manifest.contenders
        waiting = plain(joined([each.name for each in study.whole.manifest.contenders if each not in ready]))
        st.info(
            f"{done} runs are finished, with more to come{waiting and f'. {waiting} will join on catching up'}. "
            f"Reload to see more{'' if read_only() else ', or resume it under Studies if it has stopped'}.",
            icon=":material/hourglass_top:",
        )
    if not parts.finished_fractions(parts.main(study)):
        st.stop()
    with choices:
        return narrowed(study)


def has_diagnostic() -> bool:
    entries = shelf.entries()
    with suppress(KeyError, StudyError):
        return shelf.opened(entries[_asked(entries)]).file(layout.DIAGNOSTIC).exists()
    return False


def _asked(entries: dict[str, StudyEntry]) -> str:
    # Moving between pages empties the URL, so the session remembers the study.
    asked = st.query_params.get("study") or st.session_state.get("study")
    return asked or opening_study(list(entries.values()), extra_studies())


def _pick_study() -> Study:
    entries = shelf.entries()
    name = _asked(entries)
    options = {name: f"{name} (bundled)" if entry.bundled else name for name, entry in entries.items()}
    options.setdefault(name, f"{name} (not found)")
    # All else in the URL depends on the study, and goes with it.
    kept = {key: value for key, value in st.query_params.items() if key == "section"}
    bound = url.bound("study", name, then=lambda new: st.query_params.from_dict({"study": new, **kept}))
    st.selectbox("Study", [*options], format_func=options.__getitem__, **bound)
    if name not in entries:
        raise StudyError(f"There is no study named '{name}' here.", "Choose another in the sidebar.")
    st.session_state["study"] = name
    if st.query_params.get("study") != name:
        st.query_params["study"] = name
    return shelf.opened(entries[name])


def _describe(study: Study) -> None:
    facts = study_facts(study)
    st.html(html.facts({name: facts.pop(name) for name in ("Data", "Credit", "Licence")}))
    with st.expander("What was trained", icon=":material/model_training:"):
        st.html(html.facts(facts))
    if warnings := [*map(for_page, study.dataset.findings)] or study.dataset.warnings:
        with st.expander(f"Data warnings ({len(warnings)})", icon=":material/warning:"):
            for warning in warnings:
                st.caption(plain(warning))
    if not read_only():  # the commands name files on this machine
        with st.expander("Reproduce", icon=":material/terminal:"):
            st.code(reproducing(study.manifest, study.path.name), language="bash", wrap_lines=True)
