"""Delimited text, lines and workbooks: dialects, headers and the choice of columns."""

import csv
import gzip
import io

import pytest

from core.errors import DataError

ROWS = [
    ("The soufflé rose well", "good"),
    ("A hinge came loose", "bad"),
    ("Quiet even at night", "good"),
    ("The lid will not shut", "bad"),
]


def pairs(corpus):
    return [(example.text, example.label) for example in corpus.train]


def body(pattern):
    return "".join(pattern.format(text=t, label=y, n=n) + "\n" for n, (t, y) in enumerate(ROWS, 1))


SAME_CORPUS = {
    "plain": "text,label\n" + body("{text},{label}"),
    "no header": body("{text},{label}"),
    "label first": body("{label}\t{text}"),
    "shouted header": " TEXT ; Label \n" + body("{text};{label}"),
    "titles": "Survey;;\nExported;May;\n;;\nNr;Remark;Mood\n" + body("{n};{text};{label}"),
    "excel hint": "sep=|\ntext|label\n" + body("{text}|{label}"),
    "padded": "text,label,,\n" + body("{text},{label},,") + ",,,\n",
    "padded rows only": "text,label\n" + body("{text},{label},"),
    "spaced": "text, label\n" + body('"{text}" , "{label}"'),
    "pandas index": ",text,label\n" + body("{n},{text},{label}"),
    "pandas unnamed": "0,1\n" + body("{text},{label}"),
    "r row names": '"text","label"\n' + body('"{n}","{text}","{label}"'),
    "partly named": "ticket_id,ticket_body,final_sentiment\n" + body("{n},{text},{label}"),
    "long separator": body("{text} ||| {label}"),
    "at sign": body("{text}@{label}"),
    "fasttext": body("__label__{label} {text}"),
    "fasttext with a comma": body("__label__{label} , {text}"),
    "fasttext from doccano": body("__label__{label} {text} __comment__seen twice"),
    "label column named after a class": "comment,bad\n" + body("{text},{label}"),
    "the same, with an id": "id,mail,good\n" + body("{n},{text},{label}"),
    "fasttext, label last": body("{text} __label__{label}"),
    "markdown": "| text | label |\n|---|:--:|\n" + body("| {text} | {label} |"),
    "whole rows in quotes": '"text,label"\n' + body('"{text},{label}"'),
    "comments": "# kettles, May\n# draft\n" + body("{text},{label}"),
    "timestamps": body("Fri May 0{n} 10:15:00 2020,{text},{label}"),
    "padded to Excel's last column": "text,label" + "," * 16_000 + "\n" + body("{text},{label}"),
    "classic mac": ("text,label\n" + body("{text},{label}")).replace("\n", "\r"),
}


@pytest.mark.parametrize("form", SAME_CORPUS)
def test_ordinary_forms_give_the_same_rows(read, form):
    corpus = read(SAME_CORPUS[form])
    assert (corpus.kind, pairs(corpus)) == ("sentence", ROWS)


@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "mac_roman"]
)
def test_encodings(read, encoding):
    assert pairs(read(SAME_CORPUS["plain"].encode(encoding))) == ROWS


def test_a_guessed_foreign_encoding_is_shown(read):
    text = "Чайник закипает очень быстро и почти не шумит, а крышка закрывается плотно"
    corpus = read(
        f"text;label\n{text};good\nРучка сломалась через неделю после покупки;bad\n".encode("cp1251")
    )
    assert corpus.train[0].text == text
    assert "--encoding" in corpus.warnings[0]


def test_central_european_letters(read):
    rows = [
        ("Az előző főző sokkal erősebb és gyűrődésmentes volt", "jó"),
        ("Tűrhető, de zörög belül", "rossz"),
    ]
    corpus = read(("text;label\n" + "".join(f"{text};{label}\n" for text, label in rows)).encode("cp1250"))
    assert pairs(corpus) == rows
    assert "Az előző" in corpus.warnings[0]


@pytest.mark.parametrize("text", ["red \x1b[31m and \x1b$B", "a +AGE- b ~{<:Ky~}", "bell\x07\x08\x01 é"])
def test_escapes_in_plain_text_are_no_encoding(read, text):
    assert pairs(read(f"text,label\n{text},a\nfine,b\n"))[0] == (text, "a")


def test_unicode_line_separators_stay_inside_their_row(read):
    assert pairs(read("1 so\x85 good\n0 so\u2028bad\n")) == [("so\x85 good", "1"), ("so\u2028bad", "0")]


def test_gzip_is_known_by_content_and_leaves_the_name(read):
    packed = gzip.compress(SAME_CORPUS["plain"].encode())
    assert read(packed, "kettles.v2.csv.gz").name == "kettles.v2"
    assert pairs(read(packed, "renamed.csv")) == ROWS


def test_texts_that_look_like_values_stay_strings(read):
    texts = ["NaN", "null", "N/A", "0042", "=SUM(A1)", "1e3"]
    corpus = read("text,label\n" + "".join(f"{text},{n % 2}\n" for n, text in enumerate(texts)))
    assert [example.text for example in corpus.train] == texts


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_stray_quotes_never_merge_rows(read, separator):
    rows = [('"Never again', "bad"), ('It measures 12"', "good"), *ROWS]
    corpus = read(f"text{separator}label\n" + "".join(separator.join(row) + "\n" for row in rows))
    assert pairs(corpus) == rows


def test_one_stray_quote_in_a_quoted_file_spoils_nothing(read):
    corpus = read('text,label\n"Small, light",good\n"Never again,bad\n"Two\nlines, too",good\nDull,bad\n')
    assert pairs(corpus) == [
        ("Small, light", "good"),
        ('"Never again', "bad"),
        ("Two\nlines, too", "good"),
        ("Dull", "bad"),
    ]
    assert "line 3" in corpus.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
def test_valid_csv_is_never_repaired(read, order):
    texts = [
        "Bought on May 3, 2020\nBroke on June 1, 2020\nSent back, 2021",
        "Hi, all\nOn May 4, 2020\nit came, late",
    ]
    rows = [*ROWS, *((text, "bad") for text in texts * 2), ('"Fine", he said, bad\nreally, good', "good")]
    for kept in (rows, rows[:-1]):
        csv.writer(sink := io.StringIO()).writerows(row[::order] for row in [("text", "label"), *kept])
        corpus = read(sink.getvalue())
        assert (pairs(corpus), corpus.warnings) == (kept, ())


def test_backslash_escapes(read):
    assert read('text,label\n"a \\"new\\" lid, bent",bad\nfine,good\n').train[0].text == 'a "new" lid, bent'


def test_quoting_can_be_stated(read):
    content = 'text\tlabel\n"Superb"\tgood\nDull\tbad\n'
    assert read(content).train[0].text == "Superb"
    assert read(content, quoting=False).train[0].text == '"Superb"'
    with pytest.raises(DataError, match=r"line 2 .*--no-quoting"):
        read('text,label\n"open,good\nDull,bad\n', quoting=True)


@pytest.mark.parametrize("pattern", ["{text},{label}", "{label},{text}", "{n},{text},{label}"])
def test_unquoted_separators_rejoin_the_text(read, pattern):
    header = pattern.format(n="id", text="text", label="label")
    corpus = read(f"{header}\n{body(pattern)}" + pattern.format(n=9, text="Cheap, light, dull", label="bad"))
    assert pairs(corpus) == [*ROWS, ("Cheap, light, dull", "bad")]
    assert "line 6" in corpus.warnings[0]


def test_a_stray_extra_cell_is_refused(read):
    with pytest.raises(DataError, match="Line 6 has 3 cells"):
        read(SAME_CORPUS["plain"] + "Fine so far,good,check later\n")


def test_every_row_left_out_is_reported_with_its_line(read):
    corpus = read(SAME_CORPUS["plain"] + ",good\nNo verdict,\ntext,label\nUnsure,#N/A\nShort row\n")
    assert pairs(corpus) == ROWS
    assert corpus.warnings == (
        "Left out 1 row repeating the header (line 8).",
        "Left out 1 row without text (line 6).",
        "Left out 3 rows without a label (lines 7, 9, 10).",
    )


def test_a_guessed_header_is_reported_and_can_be_denied(read):
    content = "c1,c2\n" + body("{text},{label}")
    assert "--no-header" in read(content).warnings[0]
    assert pairs(read(content, header=False)) == [("c1", "c2"), *ROWS]


def test_an_example_that_reads_like_a_header_stays(read):
    assert len(read("review,quality\nsturdy lid,quality\ntoo dear,price\nnot cheap,price\n").train) == 4


def test_other_columns_are_kept_beside_the_input(read):
    example = read("id,text,label,topic\n" + body("{n},{text},{label},home")).train[0]
    assert (example.text_b, example.extra) == (None, {"id": "1", "topic": "home"})


def test_a_sparse_mark_that_gives_the_label_away_is_no_input(read):
    corpus = read(
        "".join(
            f"src{n % 2}\t{n % 3 // 2}\t{'' if n % 3 // 2 else '*'}\tThey saw {n} geese fly.\n"
            for n in range(12)
        )
    )
    assert (corpus.kind, pairs(corpus)[2]) == ("sentence", ("They saw 2 geese fly.", "1"))


def test_two_possible_labels_need_the_option(read):
    content = "text,topic,sentiment\n" + "".join(f"{t},t{n // 2},{y}\n" for n, (t, y) in enumerate(ROWS))
    with pytest.raises(DataError, match=r"Several columns.*--label"):
        read(content)
    assert pairs(read(content, label="Sentiment")) == pairs(read(content, label="3")) == ROWS
    with pytest.raises(DataError, match=r"--label 'mood'.*'topic'"):
        read(content, label="mood")


@pytest.mark.parametrize(
    "names", ["sentence1,sentence2", "Premise,Hypothesis", "claim_a,claim_b", "question,sentence"]
)
def test_pairs_are_known_by_their_names(read, names):
    corpus = read(f"{names},label\n" + body("{text},It is number {n} here,{label}"))
    assert (corpus.kind, corpus.train[0].texts) == ("pair", (ROWS[0][0], "It is number 1 here"))


@pytest.mark.parametrize("header", ["question,answer,label\n", "qtext,atext,y\n", "asked,said,fits\n", ""])
def test_a_first_text_that_repeats_is_kept(read, header):
    rows = [(f"Where is shelf {n // 10}?", f"It is past door {n}", str(n % 2)) for n in range(30)]
    corpus = read(header + "".join(",".join(row) + "\n" for row in rows))
    assert [(*example.texts, example.label) for example in corpus.train] == rows


def test_a_product_name_is_no_second_text(read):
    rows = "".join(
        f"Acme Steel Kettle Fast Boil Model {n // 5},It came on day {n},{n % 2}\n" for n in range(20)
    )
    corpus = read(f"product,review,label\n{rows}")
    assert (corpus.kind, "'product' is not used" in corpus.warnings[0]) == ("sentence", True)


def test_a_first_row_that_may_be_names_is_doubted(read):
    corpus = read("missive,bad\n" + body("{text},{label}") * 2)
    assert "--header" in corpus.warnings[0]


def test_a_long_label_is_no_second_text(read):
    labels = ["The parcel came late or not at all.", "The price was not as shown on the page."]
    corpus = read("".join(f"{n}\tComplaint number {n} came in\t{labels[n % 2]}\n" for n in range(20)))
    assert (corpus.kind, set(corpus.label_counts())) == ("sentence", set(labels))


def test_text_without_spaces_is_found_by_content(read):
    rows = [f"Shop number {n},这个水壶烧水很快而且几乎没有声音{n},{n % 2}\n" for n in range(8)]
    assert read("商店,评价,类别\n" + "".join(rows)).train[0].text.startswith("这个")


@pytest.mark.parametrize("rival", ["sentiment", "human_verdict", "second_opinion"])
def test_a_second_plausible_label_is_mentioned(read, rival):
    content = f"text,label,{rival}\n" + body("{text},{label},{label}")
    assert read(content).warnings == (
        f"Took 'label' as the label, not '{rival}'. Pass --label to change it.",
    )
    assert read(content, label="label").warnings == ()


def test_the_same_label_in_words_is_no_rival(read):
    rows = "".join(f"{text},{int(label == 'good')},{label}\n" for text, label in ROWS)
    assert read(f"text,label,label_text\n{rows}").warnings == ()


def test_a_coarse_label_comes_before_its_fine_ones(read):
    corpus = read("".join(f"It is remark {n}\t{'ab'[n % 2]}\t{'wxyz'[n % 4]}\n" for n in range(12)))
    assert corpus.label_counts() == {"a": 6, "b": 6}
    assert "not column 3" in corpus.warnings[0]


def test_an_unused_text_column_is_reported(read):
    content = "title,text,label\n" + body("About item number {n},{text},{label}")
    assert "--text-b" in read(content).warnings[0]
    assert read(content, task="pair").train[0].texts == ("About item number 1", ROWS[0][0])


def test_label_then_text_with_commas_in_every_line(read):
    assert pairs(read("1 cheap , light\n0 dear , dull\n1\n")) == [
        ("cheap , light", "1"),
        ("dear , dull", "0"),
    ]


def test_repeated_endings_do_not_turn_label_text_into_a_table(read):
    assert read(
        "1 fast , too\n0 loud , too\n1 light , too\n0 dull , they say\n1 neat lid\n"
    ).label_counts() == {"1": 3, "0": 2}
    assert read("2 lids came,good\n2 were bent,bad\n3 cups fit,good\n4 days late,bad\n").label_counts() == {
        "good": 2,
        "bad": 2,
    }


def test_text_then_a_numbered_label(read):
    assert pairs(read("boils fast 1\nleaks 0\nholds 2 litres 1\nhums 0\n"))[2] == ("holds 2 litres", "1")


def test_word_labels_before_the_text(read):
    assert pairs(read(body("{label} {text}") * 2)) == ROWS * 2
    assert pairs(read(body("{label} {text}"), format="label-text")) == ROWS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("text,label\n", "empty"),
        (body("{text}"), "No label column"),
        (gzip.compress(b"text,label\n" * 99)[:-9], "damaged gzip"),
        (b"PK\x03\x04broken", "damaged zip"),
        (b"<?xml version='1.0'?>\n<a>1,2</a>", "XML"),
        (b"PAR1broken", "Parquet"),
        (b"\xd0\xcf\x11\xe0\xa1", "Excel"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_unreadable_files_name_themselves_and_the_cause(read, content, cause):
    with pytest.raises(DataError, match=rf"data\.txt: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    "options", [{"format": "xml"}, {"encoding": "klingon"}, {"separator": ""}, {"task": "ranking"}]
)
def test_bad_options_name_their_flag(read, options):
    with pytest.raises(DataError, match=f"--{next(iter(options))}"):
        read(SAME_CORPUS["plain"], **options)
