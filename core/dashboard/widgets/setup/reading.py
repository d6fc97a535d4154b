"""A dataset as the readers understand it, and the controls that correct them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from ....corpus import Corpus, task_name
from ....data.catalogue.hub import HubOptions
from ....data.language import language_names
from ....data.load import training_file
from ....data.options import FORMATS, SEPARATOR_NAMES, ReadOptions
from ....data.preview import Preview, preview_corpus, preview_file
from ....errors import DataError, Finding
from ....reporting.markup import html
from ....reporting.wording import plain
from ....training.request import Source
from ... import jobs
from .. import buttons, notices, url
from .words import CHOICES, CONTROLS

_COLUMNS = ("text", "text_b", "label")
_OTHER_COLUMNS = 5  # shown, of those that are not used
_DIALECT: dict[str, dict[Any, str]] = {
    "format": {name: name for name in FORMATS},
    "separator": {name: name for name in SEPARATOR_NAMES if name.isalpha()},
    "encoding": {name: name for name in ("utf-8", "cp1252", "utf-16", "cp1250", "cp1251")},
    "header": CHOICES["header"],
    "quoting": CHOICES["quoting"],
}


@dataclass
class Draft:
    """What the user has chosen for a dataset. It passes to the next file with the same columns."""

    corrections: dict[str, Any] = field(default_factory=dict)
    columns: list[str] | None = None
    name: str = ""
    typed: str = ""  # the name, if it is the user's own


@dataclass(frozen=True)
class Reading:
    source: Source  # with the user's corrections
    stamp: str  # changes with the source or its files
    preview: Preview | None
    corpus: Corpus | None
    problem: Finding | None = None


def draft_for(source: Source, place: str, options: ReadOptions | None = None) -> Draft:
    """`place` keeps two pickers apart. `options` are how the dataset was read before."""
    drafts: dict[str, Draft] = st.session_state.setdefault(f"drafts:{place}", {})
    key, last = f"{source.data}:{source.config}", next(reversed(drafts.values()), None)
    if key in drafts:
        drafts[key] = drafts.pop(key)
    elif last and _has_the_columns_of(last, source):
        drafts[key] = replace(last, corrections=dict(last.corrections), name=last.name if last.typed else "")
    else:
        drafts[key] = Draft({k: v for k, v in asdict(options or ReadOptions()).items() if v is not None})
    return drafts[key]


def read(source: Source, draft: Draft) -> Reading:
    source = replace(source, options=ReadOptions(**draft.corrections) if draft.corrections else None)
    reading = _read(source, f"{source} {jobs.stamp_of(source)}")
    draft.columns = reading.preview.names if reading.preview else None
    return reading


def _has_the_columns_of(draft: Draft, source: Source) -> bool:
    file = training_file(source.data, HubOptions(source.config, source.splits))
    preview = preview_file(file, ReadOptions(**draft.corrections)) if file else None
    return preview is not None and preview.names == draft.columns


@st.cache_resource(ttl=1800, max_entries=2, show_spinner="Reading the data")
def _read(_source: Source, stamp: str) -> Reading:
    """A dataset that cannot be found raises, and so is looked for again on the next run."""
    file = training_file(_source.data, HubOptions(_source.config, _source.splits))
    if file is None:
        corpus = _source.load()
        return Reading(_source, stamp, preview_corpus(corpus), corpus)
    preview = preview_file(file, _source.options or ReadOptions())
    try:
        return Reading(_source, stamp, preview, _source.load())
    except DataError as error:
        return Reading(_source, stamp, preview, None, error.finding)


def show(reading: Reading, draft: Draft) -> None:
    """Each control shows what is in force, whether it was guessed or chosen."""
    preview, corpus = reading.preview, reading.corpus
    with st.container():  # always there, so that the controls under it keep their place and state
        if reading.problem:
            notices.error(reading.problem)
    if preview is None or preview.choices:
        _controls(reading, draft.corrections)
    if preview:
        _preview(preview, _label_columns(corpus) if preview.choices else ())
    if corpus:
        st.caption(plain(f"Read as {corpus.reading}."))


def _preview(preview: Preview, labels: Sequence[int]) -> None:
    words = ("tokens", "", "tags") if preview.kind == "tagging" else ("text", "second text", "label")
    roles = dict(zip((preview.text, preview.text_b, preview.label), words, strict=True))
    roles |= dict.fromkeys(labels, "label") if len(labels) > 1 else {}
    hidden = [at for at in range(len(preview.names)) if at not in roles][_OTHER_COLUMNS:]
    st.html(html.preview(preview, [at for at in range(len(preview.names)) if at not in hidden], roles))


def _controls(reading: Reading, corrections: dict[str, Any]) -> None:
    preview = reading.preview
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if preview and len(preview.sheets) > 1:
            sheets = {"": "Guess", **{title: title for title in preview.sheets}}
            _select(corrections, "sheet", sheets, corrections.get("sheet", ""))
        if preview:
            _column_controls(preview, reading.corpus, corrections)
        if reading.corpus:
            names = {code: name[0].upper() + name[1:] for code, name in language_names().items()}
            _select(corrections, "language", names, reading.corpus.language)
        if corrections:
            buttons.press("Guess again", "undo", on_click=corrections.clear)
    is_needed = preview is None or any(name in corrections for name in _DIALECT)
    panel = st.expander("The rows or the characters look wrong", expanded=is_needed, type="compact")
    with panel.container(horizontal=True):
        for name, options in _DIALECT.items():
            chosen, options = corrections.get(name, ""), {"": "Guess", **options}
            options.setdefault(chosen, chosen)
            _select(corrections, name, options, chosen)


def _column_controls(preview: Preview, corpus: Corpus | None, corrections: dict[str, Any]) -> None:
    task = task_name(corpus.kind, corpus.target) if corpus else corrections.get("task", preview.kind)
    target = "labels" if task == "multilabel" else corrections.get("target", corpus and corpus.target)
    task = preview.kind if task == "multilabel" else task
    _select(corrections, "task", CHOICES["task"], task)
    columns = dict(zip(preview.choices, preview.names, strict=True))
    for name in _COLUMNS:
        at = getattr(preview, name)
        chosen = corrections.get(name) if at is None else preview.choices[at]
        if name == "label" and len(several := _label_columns(corpus)) > 1:
            chosen = ",".join(preview.choices[each] for each in several)
            columns = {chosen: f"{len(several)} columns", **columns}
        if name != "text_b" or task in ("pair", "qa"):
            _select(corrections, name, columns, chosen)
    if task not in ("tagging", "qa"):
        _select(corrections, "target", CHOICES["target"], target)


def _label_columns(corpus: Corpus | None) -> tuple[int, ...]:
    """Several where each class has a column."""
    return corpus.sheets["train"].labels if corpus and "train" in corpus.sheets else ()


def _select(corrections: dict[str, Any], name: str, options: dict[Any, str], value: object) -> None:
    shown = value if value in options else None
    st.selectbox(
        CONTROLS[name],
        list(options),
        format_func=lambda option: options.get(option, option),
        placeholder="Guess",
        accept_new_options=name in ("separator", "encoding"),
        **url.showing(f"reading:{name}", shown, partial(_correct, corrections, name)),
    )


@notices.shown_errors()
def _correct(corrections: dict[str, Any], name: str, value: object) -> None:
    """The newest choice wins over any that it contradicts."""
    stale = [name]
    if (name, value) == ("target", "labels"):  # which the readers know as a task
        name, value = "task", "multilabel"
    elif name == "target" and corrections.get("task") == "multilabel":
        stale += ["task"]
    elif name in _COLUMNS:
        stale += [other for other in _COLUMNS if corrections.get(other) == value]
    elif name == "task":
        stale += ["text_b", "target"]
    elif name in (*_DIALECT, "sheet"):
        stale += _COLUMNS
    kept = {other: chosen for other, chosen in corrections.items() if other not in stale}
    wanted = kept if value in ("", None) else {**kept, name: value}
    ReadOptions(**wanted)
    corrections.clear()
    corrections.update(wanted)
