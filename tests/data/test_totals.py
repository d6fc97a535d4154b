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
