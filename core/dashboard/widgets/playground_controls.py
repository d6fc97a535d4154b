"""The Playground's models and inputs. A model loads into the server when first asked, and then stays."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import streamlit as st

from ...corpus import Example, digest
from ...data.unlabelled import as_example
from ...errors import WorthitError
from ...reporting.wording import plain
from ...shipping.serving.live import Explained, LiveModel
from ...store.read import Study
from . import url

_MOST_IN_URL = 2000  # characters. A server refuses a very long address, so the session holds a longer text.


@st.cache_resource(max_entries=8, show_spinner=False)
def _model(path: Path, created: str, key: str, _study: Study) -> LiveModel:
    return LiveModel(_study, key, "auto")


def explain(study: Study, example: Example) -> tuple[dict[str, Explained], dict[str, WorthitError]]:
    """The answers, and why the other models gave none."""
    found, failed = {}, {}
    for each in study.manifest.contenders:
        try:
            with st.spinner(plain(f"Asking {each.name}. Its first answer loads it.")):
                found[each.key] = loaded(study, [each.key])[each.key].explain(example)
        except WorthitError as error:
            failed[each.name] = error
    return found, failed


def loaded(study: Study, keys: Iterable[str]) -> dict[str, LiveModel]:
    return {key: _model(study.path, study.manifest.created, key, study) for key in keys}


def _fields(example: Example) -> dict[str, str]:
    return dict(zip(("text", "text_b"), example.texts, strict=False))


def row_of(study: Study, example: Example, shown: int) -> int | None:
    """The tested row with this text, however it got into the form. Of several, the one that was shown."""
    texts = study.texts("test")
    same = [pc.equal(texts[name], text).to_numpy() for name, text in _fields(example).items()]
    rows: list[int] = np.flatnonzero(np.all(same, axis=0)).tolist()
    return shown if shown in rows else next(iter(rows), None)


def pick_example(study: Study, original: Example) -> Example | None:
    """The typed text lives in the URL. Returns None until the models have been asked."""
    fields = _fields(original)
    long: dict[str, dict[str, str]] = st.session_state.setdefault("long texts", {})
    typed = long.get(st.query_params.get("typed", "")) or {
        name: st.query_params.get(name, text) for name, text in fields.items()
    }
    for name, text in typed.items():
        st.session_state[f"try:{name}"] = text

    def ask() -> None:
        st.session_state["asked"] = study.path
        now = {name: st.session_state[f"try:{name}"] or " " for name in fields}
        if sum(map(len, now.values())) <= _MOST_IN_URL:
            url.update(**now, typed=None)
        else:
            long[key := digest(now)[:12]] = now
            url.update(**dict.fromkeys(fields), typed=key)

    def another() -> None:
        number = np.random.default_rng().integers(len(study.rows("test"))) + 1
        url.update(example=str(number), text=None, text_b=None, typed=None)

    with st.form("try", border=False):
        for name, label in zip(fields, study.task.text_names, strict=False):
            st.text_area(label, key=f"try:{name}", height="content")
        with st.container(horizontal=True):
            st.form_submit_button("Ask the models", type="primary", on_click=ask)
            st.form_submit_button("Another test example", icon=":material/shuffle:", on_click=another)
    if st.session_state.get("asked") != study.path:
        return None
    return original if typed == fields else as_example([*typed.values()], study.task, "The form")
