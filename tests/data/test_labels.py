import pytest

from core.data.load import load_corpus
from core.errors import DataError


@pytest.fixture
def labelled(read):
    def read_labels(*labels, separator="\t", **options):
        rows = "".join(f"remark number {n}{separator}{label}\n" for n, label in enumerate(labels))
        return read(f"text{separator}label\n{rows}", **options)

    return read_labels


def test_spellings_of_one_label_merge_with_a_warning(labelled):
    corpus = labelled("Spam", "spam", "spam ", "spam", "ham", "HAM.", "ｈａｍ")
    assert corpus.label_counts() == {"spam": 4, "ham": 3}
    assert "'Spam', 'spam ' as 'spam'" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        (["1.0", "0.0", "1"], {"1": 2, "0": 1}),
        (["1E+00", "0.00E+00", "1.000000000000000000e+00", "1", "1.2E+01"], {"1": 3, "0": 1, "12": 1}),
        (["1,00E+00", "0,00E+00"], {"1": 1, "0": 1}),
        (["1,0", "2,0"], {"1": 1, "2": 1}),
        (["2E1", "20"], {"2E1": 1, "20": 1}),
        (["-1", "+1"], {"-1": 1, "+1": 1}),
        (["01", "02"], {"01": 1, "02": 1}),
        (["+", "-"], {"+": 1, "-": 1}),
        (["none", "NA", "EU"], {"none": 1, "NA": 1, "EU": 1}),
        (["1", "NA", "0", "nan"], {"1": 1, "0": 1}),
        (["['a']", "[]", '["b"]'], {"a": 1, "b": 1}),
        (["[0, 1, 0]", "[1 0 0]", "[0. 1. 0.]", "[0 0 0]"], {"1": 2, "0": 1}),
        (["array([0, 1])", "[ True False]", "[np.int64(0), np.int64(1)]"], {"1": 2, "0": 1}),
        (["[3]", "[0]"], {"3": 1, "0": 1}),
        (["Arts, crafts", "Tools"], {"Arts, crafts": 1, "Tools": 1}),
        (["E-bike", "S-Class"], {"E-bike": 1, "S-Class": 1}),
    ],
)
def test_classes_keep_the_files_values(labelled, labels, counts):
    corpus = labelled(*labels)
    assert (corpus.kind, corpus.label_counts()) == ("sentence", counts)


@pytest.mark.parametrize("labels", [["0.5", "2", "3.25"], ["0,5", "2", "3,25"], ["5e-1", "２", "3.250"]])
def test_fractions_make_a_regression(labelled, labels):
    corpus = labelled(*labels)
    assert corpus.regression
    assert [float(example.label) for example in corpus.train] == [0.5, 2, 3.25]


@pytest.mark.parametrize(
    "labels", [["1,250.5", "0.5"], ["1.250,5", "0,5"], ["1\xa0250,5", "0,5"], ["1,2505E+03", "5,0E-01"]]
)
def test_a_number_is_read_as_a_spreadsheet_shows_it(labelled, labels):
    assert [float(example.label) for example in labelled(*labels).train] == [1250.5, 0.5]


def test_whole_numbers_match_across_files_however_they_are_spelt(write):
    train = write("train.csv", "text,label\nBoils fast,1E+00\nLeaks a little,0E+00\n")
    corpus = load_corpus(train, test=write("test.csv", "text,label\nPours well,1\nRusts early,0.0\n"))
    assert [example.label for example in (*corpus.train, *corpus.test)] == ["1", "0", "1", "0"]
    assert corpus.warnings == ()


def test_the_target_can_be_stated(labelled):
    assert labelled("1", "5", target="number").regression
    assert labelled("1.1", "1.10", "n/a", target="class").label_counts() == {"1.1": 1, "1.10": 1, "n/a": 1}


def test_minus_one_among_classes_is_doubted(labelled):
    assert "-1" in labelled("0", "1", "-1.0").warnings[0]
    assert labelled("1", "-1").warnings == labelled(*range(-2, 3)).warnings == ()
    assert labelled("0", "1", "-1", target="class").warnings == ()


def test_doubtful_targets_name_the_option(labelled):
    assert "--target class" in labelled("1.1", "1.2").warnings[0]
    assert "--target number" in labelled(*range(30)).warnings[0]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (["yes", "Yes"], "only one label, 'yes'"),
        (["2.5", "2.50"], "only one label"),
        (["3", "7", "3,7"], "several labels per row"),
        (["0.5", "1.5", "about 2"], "'about 2' is not a number"),
        (["0.5", "1.5", "1e999"], "not a number"),
        (["1,250", "2,500"], "thousands or decimals"),
        (["1.250", "0,5", "2,25"], "'1.250' could have thousands or decimals"),
        (["", ""], "No row has a label"),
    ],
)
def test_refusals(labelled, labels, cause):
    with pytest.raises(DataError, match=cause):
        labelled(*labels)
