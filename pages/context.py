"""Why does context matter? Three kinds of embedding on one word, and what BERT was trained to do."""

from typing import TYPE_CHECKING

import streamlit as st

from core.dashboard.widgets import buttons, drawing, url
from core.dashboard.widgets.notices import shown_errors
from core.models.embeddings.known import BERT_UNCASED, SHORT_NAMES
from core.reporting import primer
from core.reporting.markup import html

if TYPE_CHECKING:
    from core.models.embeddings.static import StaticVectors
    from core.paper.primer import Reader

MODELS = {"bert": BERT_UNCASED, "bert-tiny": SHORT_NAMES["bert-tiny"]}


@st.cache_resource(show_spinner="Loading a model. The first time, it is downloaded.")
def reader(source: str) -> "Reader":
    from core.paper.primer import Reader

    return Reader(source)


@st.cache_resource(show_spinner="Loading GloVe. The first time, it is downloaded.")
def glove() -> "StaticVectors":
    from core.models.embeddings.static import glove_840b

    return glove_840b()


def asked(name: str, label: str) -> bool:
    """Nothing loads until its button is pressed. After that, the section follows its inputs."""
    if st.session_state.get(name):
        return True
    st.button(label, type="primary", on_click=st.session_state.__setitem__, args=(name, True))
    return False


def typed(param: str, label: str, default: str, width: int = 370) -> str:
    return url.text(param, label, default, max_chars=400, width=width).strip() or default


lede = "GloVe gives a word one vector. GPT-2 changes it by the words before it, and BERT by the words on both sides."
say = drawing.headline("Why does context matter?")
say("A word can mean two things. Only some embeddings can tell.", lede)
with st.sidebar:
    source = MODELS[url.segments("model", "BERT", {"bert": "BERT-base", "bert-tiny": "BERT-tiny"})]
    st.caption("These are pretrained models, and belong to no study. BERT-base is 440 MB, and GPT-2 550 MB.")

st.html(html.section("One word, two sentences", "How alike are its vectors? A cosine of 1 means the same."))
with st.container(horizontal=True):
    word = typed("word", "Word", "bank", width=110)
    one = typed("one", "In", "The bank approved our loan on Friday.")
    other = typed("other", "And in", "The bank of the river was steep and muddy.")
if asked("likeness", "Compare the vectors"):
    with shown_errors():
        from core.paper.primer import static_likeness

        found = {(glove().name, "the word alone"): static_likeness(glove(), word, one, other)}
        for model, sees in (
            (reader(SHORT_NAMES["gpt2"]), "the words before it"),
            (reader(source), "the whole sentence"),
        ):
            found[model.name, sees] = model.likeness(word, one, other)
        st.html(primer.likeness_table(word, found).html())
        st.caption(
            "GPT-2 gives 1 where both sentences begin alike up to the word. "
            "Its vectors all point much the same way, so judge each model by its own last column."
        )

st.html(html.section("What BERT reads, and how it learnt", "Its two training tasks need no labels."))
with st.container(horizontal=True):
    first = typed("first", "Sentence A", "She forgot her umbrella at the office.")
    second = typed("second", "Sentence B", "By the time she got home, she was drenched.")
if asked("pretraining", "Run BERT"):
    with shown_errors():
        bert = reader(source)
        st.subheader("Its input", anchor=False)
        st.html(primer.input_tokens(bert.tokens(first, second)))
        st.caption("A piece enters as a sum of three vectors: its own, its segment's and its position's.")

        st.subheader("Task 1: restore hidden words", anchor=False)
        draw = url.number("draw") or 0
        st.html(primer.masked_tokens(bert.masked(first, second, draw)))
        st.caption(
            "15% of the pieces are chosen. Of those, 80% are masked, 10% swapped for a random piece and 10% kept, "
            "because real text has no masks."
        )
        buttons.press("Draw again", "shuffle", on_click=lambda: url.update(draw=draw + 1))
        gapped = typed("mask", "Or hide a word yourself", "The soup was too [MASK] to eat.", width=600)
        with shown_errors():
            st.html(primer.guesses_table(bert.fill(gapped)).html())

        st.subheader("Task 2: does B follow A?", anchor=False)
        chance = bert.follows(first, second)
        st.progress(chance, f"{bert.name} gives it a probability of {chance:.3%}.")
