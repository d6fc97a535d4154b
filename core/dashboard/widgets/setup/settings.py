"""What to train, and the button that starts it."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from typing import Any

import streamlit as st

from ....models.contenders import applies
from ....paths import studies_dir
from ....store.library import list_studies, safe_name, usable_name
from ....study import DEFAULT_FRACTIONS, Dataset, parse_fraction, subset_size
from ....tasks import task_of
from ....training.request import RunArguments
from ... import jobs
from .. import buttons, notices, url
from ..terms import LIMITS
from . import estimate, sources
from .reading import Draft
from .words import CHOICES, CONTROLS

EMBEDDINGS = {
    "bert": "BERT",
    "glove": "GloVe",
    "random": "Random",
    "tfidf": "TF-IDF",
    "majority": "Majority class",
    "overlap": "Word overlap",
    "finetuned": "Fine-tuned BERT",
    "tuned:minilm": "Fine-tuned MiniLM",
    "setfit": "SetFit",
    "distilbert": "DistilBERT",
    "minilm": "MiniLM",
    "roberta": "RoBERTa",
    "modernbert": "ModernBERT",
    "gpt2": "GPT-2",
    "elmo": "ELMo",
    "adapted:minilm": "Adapted MiniLM",
    "glove-6b": "GloVe 6B",
}
_FEWEST_ROWS = 4  # a smaller subset gives a point that is only noise


def pick_settings(form_key: str) -> dict[str, Any]:
    """As arguments of `RunArguments`."""
    st.header("Your budget", anchor=False)
    chosen: dict[str, Any] = {}
    for key, (label, why) in LIMITS.items():
        style = {"help": why, "placeholder": "No limit", **_kept(key)}
        chosen[key] = st.number_input(label, 0.001, value=None, step=1.0, format="%g", **style)
    presets = CHOICES["preset"]
    why = "The first look tries frozen models, in a minute or two. You can go on later."
    chosen["preset"] = st.selectbox(
        CONTROLS["preset"], [*presets], 0, presets.__getitem__, help=why, **_kept("preset")
    )
    why = "Optional. On these, the best model teaches cheaper ones. Give a text on each line, or a column named text."
    chosen["unlabelled"] = sources.upload(CONTROLS["unlabelled"], f"{form_key}:unlabelled", why)
    with st.expander("More settings"):
        named = pick_contenders(CONTROLS["embeddings"], EMBEDDINGS, "The usual ones", "embeddings")
        chosen["embeddings"] = named
        if not named or {"bert", "finetuned"} & {*named}:
            chosen["encoder"] = pick_encoder("encoder")
        fractions = st.pills(
            "Shares of the training rows",
            DEFAULT_FRACTIONS,
            default=DEFAULT_FRACTIONS,
            selection_mode="multi",
            format_func=lambda share: "All" if share == "1" else share,
            help=f"Each is a point on the learning curves. One with under {_FEWEST_ROWS} rows is left out.",
            **_kept("fractions"),
        )
        cap = {"placeholder": "No cap", "help": "A cap makes a large dataset quicker.", **_kept("max_train")}
        chosen["max_train"] = st.number_input(CONTROLS["max_train"], 2, value=None, step=1000, **cap)
        why = "Labelled rows to learn from and never test on, such as generated ones. They need the data's own columns."
        chosen["extra_train"] = sources.upload(CONTROLS["extra_train"], f"{form_key}:extra", why)
    return {name: value or None for name, value in chosen.items()} | {"fractions": fractions}


def pick_encoder(key: str | None = None) -> str | None:
    why = "A model on the Hugging Face Hub, or a folder, to take the place of BERT-base."
    return st.text_input("Encoder", placeholder="BERT-base", help=why, **_kept(key)).strip() or None


def pick_contenders(label: str, offered: Iterable[str], otherwise: str, key: str | None = None) -> list[str]:
    return st.multiselect(
        label,
        list(offered),
        format_func=lambda name: EMBEDDINGS.get(name, name),
        placeholder=otherwise,
        accept_new_options=True,
        select_all=False,
        **_kept(key),
        help="Choose, or type a Hub id, a model's folder, a vector file or elmo:FOLDER. "
        "finetuned:ENCODER trains all of an encoder, and adapted:ENCODER first pretrains it further on your text. "
        "Both are slow on a CPU.",
    )


def _kept(key: str | None) -> dict[str, Any]:
    return {"key": key, "persist_state": "session"} if key else {}


def fitted(arguments: RunArguments, dataset: Dataset) -> RunArguments:
    """Without the fractions that are too small for this dataset, or the contenders that do not apply to it."""
    task, rows = task_of(dataset), dataset.rows["train"]
    arguments.require_suited(task)
    useful = [each for each in arguments.fractions if subset_size(rows, parse_fraction(each)) >= _FEWEST_ROWS]
    names = arguments.embeddings and [name for name in arguments.embeddings if applies(name, task)]
    return replace(arguments, embeddings=names, fractions=useful or arguments.fractions).checked()


def start_bar(arguments: RunArguments, dataset: Dataset, draft: Draft) -> None:
    # The suggestion is made once, so a second browser that starts the same study joins its job.
    draft.name = draft.name or _free_name(draft.typed or safe_name(dataset.name))

    def typed(name: str) -> None:
        draft.name = draft.typed = name.strip()

    st.text_input("Study name", max_chars=80, **url.showing("study name", draft.name, typed))
    if buttons.press("Start", "play_arrow", type="primary", width="stretch"):
        with notices.shown_errors():
            jobs.start(draft.name, arguments)
            estimate.drop_waiting()
            st.query_params.from_dict({"job": draft.name})
            draft.name = ""  # the same data, once corrected, is offered the next free one
            st.rerun()


def _free_name(wanted: str) -> str:
    base = usable_name(wanted)
    taken = {entry.name for entry in list_studies()} | {job.name for job in jobs.all_jobs()}
    names = (base if copy == 1 else f"{base}-{copy}" for copy in count(1))
    return next(name for name in names if name not in taken and not (studies_dir() / name).exists())
