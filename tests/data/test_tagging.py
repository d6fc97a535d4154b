import json
import unicodedata

import pytest

from core.data.tagging.tags import to_iob2
from core.errors import DataError

SENTENCES = [
    (("Ines", "Roa", "left", "Lima", ","), ("B-PER", "I-PER", "O", "B-LOC", "O")),
    (("#", '"', "Kyoto", "#rain"), ("O", "O", "B-LOC", "O")),
]


def tagged(corpus):
    assert corpus.kind == "tagging"
    return [(example.tokens, example.tags) for example in corpus.train]


def columns(pattern, between="\n"):
    return between.join(
        "".join(
            pattern.format(word=word, tag=tag, s=s, n=n, first=f"Sentence: {s}" if n == 1 else "") + "\n"
            for n, (word, tag) in enumerate(zip(*sentence, strict=True), 1)
        )
        for s, sentence in enumerate(SENTENCES, 1)
    )


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


SAME_CORPUS = {
    "spaces": columns("{word} {tag}"),
    "aligned": columns("{word:10}{tag}  "),
    "tag first, tab breaks": columns("{tag}\t{word}", "\t\n"),
    "chunks": "-DOCSTART- -X- -X- O\n\n" + columns("{word} NN I-NP {tag}"),
    "chunks last": columns("{tag} {word} NN I-NP"),
    "numbered, with comments": "# id = 1\n" + columns("{n}\t{word}\t{tag}", "\n# text = a b\n"),
    "document marks only": columns("{word} {tag}", "-DOCSTART- O\n"),
    "header": "token\ttag\n" + columns("{word}\t{tag}"),
    "sentence ids": "sentence_id;word;tag\n" + columns("{s};{word};{tag}", ""),
    "id on the first token": "Sentence #,Word,Tag\n" + columns("{first},{word},{tag}", ""),
    "unnamed ids": columns("{s}\t{word}\t{tag}", ""),
    "positions restart": columns("{n}\t{word}\t{tag}", ""),
    "empty rows": "word;label\n" + columns("{word};{tag}", ";\n"),
    "ids restart in each document": "doc_id;sentence_id;word;tag\n" + columns("{s};1;{word};{tag}", ""),
    "sorted by position": "word_id;sentence_id;word;tag\n"
    + "".join(sorted(columns("{n};{s};{word};{tag}", "").splitlines(True))),
    "nested entities last": columns("{n}\t{word}\t{tag}\tO").replace("I-PER\tO", "I-PER\tB-LOC"),
    "comments with tabs": "#\tsource\n" + columns("{n}\t{word}\t{tag}\tO", "\n#\tsource\n"),
    "blank tokens": columns("{word} -X- _ {tag}").replace("left", "  -X- _ O\n\xa0 -X- _ O\nleft"),
    "unknown tag": columns("{word} {tag}").replace("left O", "left -"),
    "json lists": lines(*({"tokens": tokens, "ner_tags": tags} for tokens, tags in SENTENCES)),
    "python lists": "tokens\ttags\n" + "".join(f"{list(a)}\t{list(b)}\n" for a, b in SENTENCES),
    "numpy lists": "tokens\ttags\n"
    + "".join(f"[{' '.join(map(repr, a))}]\t[{' '.join(map(repr, b))}]\n" for a, b in SENTENCES),
    "words in a cell": "text\tlabels\n" + "".join(f"{' '.join(a)}\t{' '.join(b)}\n" for a, b in SENTENCES),
}


@pytest.mark.parametrize("form", SAME_CORPUS)
def test_every_layout_gives_the_same_sentences(read, form):
    corpus = read(SAME_CORPUS[form])
    assert tagged(corpus) == SENTENCES
    assert corpus.train[0].text == "Ines Roa left Lima ,"


@pytest.mark.parametrize(
    "tags",
    [
        "I-A I-A B-A O I-B I-A",
        "B-A I-A B-A O B-B B-A",
        "B-A E-A S-A O S-B S-A",
        "B-A L-A U-A O U-B U-A",
        "b_A i_A b_A o B-B A-B",
    ],
)
def test_schemes_become_iob2(tags):
    assert to_iob2(tags.split()) == ("B-A", "I-A", "B-A", "O", "B-B", "B-A")


def test_tags_without_prefixes(read):
    assert tagged(read("Ines PER\nRoa PER\nran O\n", task="tagging"))[0][1] == ("B-PER", "I-PER", "O")
    assert tagged(read("big ADJ\nred ADJ\nhens N\n", "pos.conll"))[0][1] == ("ADJ", "ADJ", "N")


@pytest.mark.parametrize("pattern", ["{} -X- _ {}", "{} {}", "{}\t{}", "{},{}"])
def test_a_type_may_hold_spaces(read, pattern):
    rows = [("Buy", "O"), ("red", "B-Shop item"), ("tea", "I-Shop item"), ("pots", "I-Shop item")]
    corpus = read("word,tag\n" * ("," in pattern) + "".join(pattern.format(*row) + "\n" for row in rows))
    assert tagged(corpus) == [tuple(zip(*rows, strict=True))]


def test_sentence_ids_that_start_again_are_not_joined(read):
    corpus = read("sentence_id;word;tag\n" + columns("{s};{word};{tag}", "") * 2)
    assert tagged(corpus) == SENTENCES * 2
    assert "start again" in corpus.warnings[0]


def test_numbered_tags_are_read_with_a_warning(read):
    corpus = read(
        "tokens,ner_tags\n\"['Ines' 'Roa' 'ran'\n 'far' 'off']\",[1 1 0 0 0]\n['to' 'Lima'],[0. 5.]\n"
    )
    assert [tags for _, tags in tagged(corpus)] == [("B-1", "I-1", "O", "O", "O"), ("O", "B-5")]
    assert "numbers with no names" in corpus.warnings[0]


def test_entity_types_merge_across_case(read):
    corpus = read("Lima B-LOC\nor O\nKyoto B-LOC\nor O\nGraz B-loc\n")
    assert corpus.label_counts() == {"LOC": 3}
    assert "'loc' as 'LOC'" in corpus.warnings[0]


TEXT = "Ines Roa left Lima."
SPANS = [(0, 8, "PER"), (14, 18, "LOC")]
STUDIO = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [kind]} for a, b, kind in SPANS]
SPAN_EXPORTS = {
    "doccano": lines({"text": TEXT, "label": SPANS}),
    "doccano relations": lines(
        {"text": TEXT, "entities": [{"start_offset": a, "end_offset": b, "label": k} for a, b, k in SPANS]}
    ),
    "prodigy": lines(
        {"text": TEXT, "answer": "accept", "spans": [{"start": a, "end": b, "label": k} for a, b, k in SPANS]}
    ),
    "label studio": json.dumps(
        [{"data": {"text": TEXT}, "annotations": [{"result": [{"value": v} for v in STUDIO]}]}]
    ),
    "label studio min": json.dumps([{"text": TEXT, "label": STUDIO, "annotation_id": 1, "lead_time": 2}]),
    "spacy": json.dumps([[TEXT, {"entities": SPANS}]]),
    "in a table": f"text\tentities\n{TEXT}\t{SPANS}\n",
}


@pytest.mark.parametrize("tool", SPAN_EXPORTS)
def test_character_spans(read, tool):
    corpus = read(SPAN_EXPORTS[tool])
    assert tagged(corpus) == [(("Ines", "Roa", "left", "Lima", "."), ("B-PER", "I-PER", "O", "B-LOC", "O"))]
    assert corpus.warnings == ()


def test_awkward_spans_are_mended_aloud(read):
    corpus = read(
        lines(
            {"text": "Lima Zoo", "label": [[0, 4, "LOC"], [0, 8, "ORG"]]},
            {"text": " Limabound", "label": [[0, 5, "LOC"]]},
            {"text": "nothing", "label": []},
        )
    )
    assert tagged(corpus) == [
        (("Lima", "Zoo"), ("B-ORG", "I-ORG")),
        (("Limabound",), ("B-LOC",)),
        (("nothing",), ("O",)),
    ]
    assert ["overlapping" in corpus.warnings[0], "Widened an entity" in corpus.warnings[1]] == [True, True]


def test_offsets_counted_by_a_browser(read):
    corpus = read(
        lines({"text": "🙂 Lima", "label": [{"start": 3, "end": 7, "text": "Lima", "labels": ["LOC"]}]})
    )
    assert tagged(corpus) == [(("🙂", "Lima"), ("O", "B-LOC"))]


@pytest.mark.parametrize(
    "count",
    [
        len,
        lambda text: len(text.encode("utf-16-le")) // 2,
        lambda text: len(text.replace("\r\n", "\n")),
        lambda text: len(text.replace("\r\n", "\n").encode("utf-16-le")) // 2,
        lambda text: len(text.encode()),
        lambda text: len(unicodedata.normalize("NFC", text)),
    ],
    ids=["characters", "utf-16", "crlf as one", "both", "bytes", "composed"],
)
@pytest.mark.parametrize("with_text", [False, True])
def test_offsets_in_any_unit_find_their_words(read, count, with_text):
    records = []
    for before in ("🙂🙂 off to ", "Hi,\r\n\r\nsee ", "Ole\u0301, ", "At ", "🙂\r\nx y z "):
        span = {"start": count(before), "end": count(before) + 4, "label": "LOC"}
        records.append(
            {"text": f"{before}Lima\r\nnow", "spans": [span | ({"text": "Lima"} if with_text else {})]}
        )
    assert [(tokens[-2:], tags[-2:]) for tokens, tags in tagged(read(lines(*records)))] == [
        (("Lima", "now"), ("B-LOC", "O"))
    ] * 5


def test_a_few_bad_spans_do_not_refuse_the_file(read):
    good = [{"text": "in Lima", "label": [[3, 7, "LOC"]]}] * 20
    corpus = read(
        lines({"text": "a b", "label": [[1, 2, "LOC"]]}, {"text": "c", "label": [[4, 9, "LOC"]]}, *good)
    )
    assert (len(corpus.train), corpus.label_counts()) == (21, {"LOC": 20})
    assert corpus.warnings == (
        "Left out entities of nothing but white space in 1 row (line 1).",
        "Left out 1 row with an entity that is not at its offsets (line 2).",
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lines({"tokens": ["a", "b", "c"], "tags": [4, 7, 2]}) * 2, "tags are numbers"),
        ("tokens,tags\n['a' ... 'c'],[0 ... 1]\n['a' 'b'],[0 1]\n", "cut short"),
        (SAME_CORPUS["spaces"] + "lonely\n", "Line 11 .* 1 column"),
        (SAME_CORPUS["spaces"] * 2 + "Graz LOC\n", "'LOC'.*prefix"),
        ("just O\nwords O\n", "only one label"),
        ("word B-X\n" + "word O\n" * 600, "no sentence breaks"),
        (lines({"tokens": ["a", "b"], "tags": ["B-X", "O", "O"]}), "2 tokens and 3 tags"),
        (lines({"text": "short", "label": [[2, 40, "X"]]}), "does not lie on its text"),
        (
            lines({"text": "a b c", "label": [{"start": 0, "end": 1, "text": "c", "label": "X"}]}),
            "not at its offsets",
        ),
    ],
)
def test_refusals(read, content, cause):
    with pytest.raises(DataError, match=cause):
        read(content)
