"""A corpus written in any dialect reads back as it was, and no bytes cause anything but a DataError."""

import contextlib
import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.corpus import Span, spans
from core.data.checks import check_corpus
from core.errors import DataError

quick = settings(
    max_examples=80, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)

WORDS = [
    "lid",
    "the",
    "café",
    "NA",
    "007",
    "a,b",
    ",",
    ";",
    "|",
    '"',
    '5"',
    "it's",
    "@ada",
    "#1",
    "\\",
    "=2",
    "[x]",
]
texts = st.lists(st.sampled_from([*WORDS, "a\tb", "a\nb", "€9"]), min_size=1, max_size=7).map(" ".join)
label_sets = st.sampled_from([("0", "1"), ("good", "bad"), ("-1", "1"), ("very good", "so-so", "poor")])


@st.composite
def corpora(draw, texts=texts):
    labels = draw(label_sets) * 2
    labels += tuple(draw(st.lists(st.sampled_from(labels), max_size=6)))
    return [(draw(texts), label) for label in labels]


@st.composite
def savers(draw):
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
    line_end = draw(st.sampled_from(["\n", "\r\n", "\r"]))
    pack = draw(st.sampled_from([bytes, gzip.compress]))
    return lambda text: pack(text.replace("\n", line_end).encode(encoding))


def as_csv(grid, separator, quoting=csv.QUOTE_MINIMAL):
    csv.writer(sink := io.StringIO(), delimiter=separator, quoting=quoting, lineterminator="\n").writerows(
        grid
    )
    return sink.getvalue()


def pairs(corpus):
    return [(example.text, example.label) for example in corpus.train]


@quick
@given(
    rows=corpora(),
    save=savers(),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    header=st.sampled_from([("text", "label"), ("Review", "SENTIMENT"), ("Sentence ", "Class")]),
    order=st.permutations([0, 1, 2]),
    title=st.sampled_from([[], [["Kettle survey"], []], [["Kettles, 2nd round", "", ""]]]),
    gap=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_tables(read, rows, save, separator, quoting, header, order, title, gap):
    grid = [(*header, "id"), *((*row, str(n)) for n, row in enumerate(rows))]
    grid = [[row[at] for at in order] for row in grid]
    corpus = read(save(as_csv([*title, *grid[:3], *gap, *grid[3:]], separator, quoting)))
    assert (pairs(corpus), corpus.warnings) == (rows, ())


@quick
@given(
    rows=corpora(st.lists(st.sampled_from(WORDS), min_size=3, max_size=7).map(" ".join)),
    save=savers(),
    form=st.sampled_from(["{0} {1} ok\t{2}", "{2}\t{0} {1} ok", "__label__{2} {0} {1} ok", "{2} {0} {1} ok"]),
)
def test_lines_without_header_or_quoting(read, rows, save, form):
    codes = {label: str(code) for code, label in enumerate(dict(map(reversed, rows)))}
    content = "".join(form.format(text, f"w{n}", codes[label]) + "\n" for n, (text, label) in enumerate(rows))
    assert pairs(read(save(content))) == [
        (f"{text} w{n} ok", codes[label]) for n, (text, label) in enumerate(rows)
    ]


@pytest.mark.slow
@quick
@given(
    rows=corpora(st.text(min_size=1).map(str.strip).filter(bool)),
    as_lines=st.booleans(),
    escaped=st.booleans(),
)
def test_json(read, rows, as_lines, escaped):
    records = [json.dumps({"text": text, "label": label}, ensure_ascii=escaped) for text, label in rows]
    assert pairs(read("\n".join(records) if as_lines else f"[{','.join(records)}]")) == rows


def scheme_tags(chunks, scheme):
    tags, previous = [], None
    for kind, words in chunks:
        first = "I" if scheme == "IIII" and kind != previous else "B"
        positions = first + "I" * (len(words) - 1)
        if scheme in ("BIES", "BILU"):
            positions = scheme[3] if len(words) == 1 else positions[:-1] + scheme[2]
        tags += [f"{position}-{kind}" if kind else "O" for position in positions]
        previous = kind
    return tags


chunks = st.tuples(
    st.sampled_from([None, "PER", "work-of-art"]), st.lists(st.sampled_from(WORDS), min_size=1, max_size=3)
)


@quick
@given(
    sentences=st.lists(st.lists(chunks, min_size=1, max_size=4), max_size=4),
    save=savers(),
    scheme=st.sampled_from(["IIII", "BIIB", "BIES", "BILU"]),
    form=st.sampled_from(["{0} {1}", "{1}\t{0}", "{0}\tNN\t{1}", "{1} NN {0}", "table"]),
)
def test_tagged_sentences(read, sentences, save, scheme, form):
    sentences = [[("PER", ["Ada"]), (None, ["ran", "home"])], *sentences]
    words = [[word for _, chunk in sentence for word in chunk] for sentence in sentences]
    rows = [list(zip(w, scheme_tags(s, scheme), strict=True)) for w, s in zip(words, sentences, strict=True)]
    if form == "table":
        content = as_csv(
            [("sentence", "word", "tag"), *((n, *row) for n, s in enumerate(rows) for row in s)], ","
        )
    else:
        content = "\n\n".join("\n".join(form.format(*row) for row in sentence) for sentence in rows)
    corpus = read(save(content))
    assert [list(example.tokens) for example in corpus.train] == words
    for example, sentence in zip(corpus.train, sentences, strict=True):
        ends = [sum(len(chunk) for _, chunk in sentence[: at + 1]) for at in range(len(sentence))]
        entities = [
            Span(end - len(chunk), end, kind)
            for end, (kind, chunk) in zip(ends, sentence, strict=True)
            if kind
        ]
        assert spans(example.tags) == entities
        assert all(example.tags[entity.start].startswith("B-") for entity in entities)


PIECES = [
    *',,\t\t\n\n\n;"[]{}: #',
    "text",
    "label",
    "tokens",
    "O",
    "B-X",
    "1",
    "0.5",
    "a b c",
    "__label__",
    "é",
    "\x00",
]
KEYS = [
    "text",
    "label",
    "tokens",
    "tags",
    "data",
    "annotations",
    "result",
    "value",
    "start",
    "end",
    "labels",
    "answer",
    "columns",
]
json_values = st.recursive(
    st.sampled_from([None, True, 0, 1, 2.5, "", "O", "B-X", "a b", "accept"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=4),
    max_leaves=12,
)


@settings(quick, max_examples=400)
@given(
    content=st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
    | json_values.map(json.dumps)
    | st.binary(max_size=30),
    options=st.sampled_from(
        [{}, {}, {"task": "tagging"}, {"task": "pair"}, {"header": True}, {"format": "conll"}]
    ),
)
def test_nonsense_is_read_or_refused_but_never_crashes(read, content, options):
    with contextlib.suppress(DataError):
        check_corpus(read(content, **options))
