"""A spreadsheet's totals are no examples, and a text that reads 'Total' is one."""

import pytest

RATINGS = ["1", "5", "4", "2", "5", "3", "2"]
AMOUNTS = ["410.5", "380.25", "12", "95.5", "700", "33.75", "250"]
SIGNED = ["-2.5", "3", "-1.25", "0.5", "2", "-3", "1.5"]
MOODS = ["good", "bad"] * 4


def sheet(labels, footer):
    return "text,label\n" + "".join(f"remark number {n},{y}\n" for n, y in enumerate(labels)) + footer


@pytest.mark.parametrize(
    ("labels", "footer"),
    [
        (RATINGS, "Total,22\n"),
        (RATINGS, "Total,25\n"),
        (RATINGS, "Total,3.142857142857143\n"),
        (RATINGS, "\nGrand total:,22\nAverage,3.1\n"),
        (AMOUNTS, 'Summe,"1,882.00"\n'),
        (SIGNED, "TOTAL,0.25\n"),
        (MOODS, "Total,8\n"),
        (MOODS, "8,Total\n"),
    ],
)
def test_totals_are_left_out(read, labels, footer):
    corpus, clean = read(sheet(labels, footer)), read(sheet(labels, ""))
    assert (corpus.train, corpus.target) == (clean.train, clean.target)
    assert " of totals (line" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("labels", "text", "label"),
    [
        (RATINGS, "Total", "3"),
        (RATINGS, "Average", "3"),
        (RATINGS, "Total rubbish", "0"),
        (RATINGS, "Total", "6"),
        (AMOUNTS, "Total", "820.5"),
        (AMOUNTS, "Average", "269"),
        (MOODS, "Total", "good"),
        (MOODS, "Total", "neutral"),
        (["total", *MOODS], "12.50", "total"),
    ],
)
def test_a_real_row_that_reads_like_a_caption_stays(read, labels, text, label):
    last = read(sheet(labels, f"{text},{label}\n")).train[-1]
    assert (last.text, last.label) == (text, label)


def test_only_the_totals_of_a_footer_go(read):
    corpus = read(sheet(RATINGS, "Total mess,1\nTotal,23\nExported on Monday\n"))
    assert [example.label for example in corpus.train] == [*RATINGS, "1"]


def test_totals_below_a_column_for_each_label(read):
    rows = "".join(f"{n},remark number {n},{n % 2},{int(n < 4)},{int(n == 2)}\n" for n in range(6))
    table = f"id,text,price,noise,smell\n{rows}"
    assert read(table + "Total,,3,4,1\n").train == read(table).train


@pytest.mark.parametrize(
    ("labels", "first", "second"),
    [
        (RATINGS, "Subtotal,10\n", "Subtotal,12\nTotal,22\n"),
        (AMOUNTS, "Subtotal,802.75\nAverage,267.58\n", "Subtotal,1079.25\nAverage,269.8\n"),
        (SIGNED, "North total,-0.75\n", "South total,1\n"),
        (MOODS, "3,good Count\n", "5,bad Count\n8,Grand Count\n"),
    ],
)
def test_subtotals_are_left_out_too(read, labels, first, second):
    lines = sheet(labels, second).splitlines(keepends=True)
    corpus, clean = read("".join([*lines[:4], first, *lines[4:]])), read(sheet(labels, ""))
    assert (corpus.train, corpus.target) == (clean.train, clean.target)


def test_a_real_row_that_reads_like_a_caption_stays_in_the_middle(read):
    lines = sheet(AMOUNTS, "").splitlines(keepends=True)
    assert read("".join([*lines[:4], "Pretty average,820.5\n", *lines[4:]])).train[3].label == "820.5"
