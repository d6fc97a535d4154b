"""The published files, where WORTHIT_DATA_DIR has them: by name, and as plain paths with no options."""

import pytest

from core.data.catalogue.entries import CATALOGUE
from core.data.catalogue.fetch import find_local
from core.data.load import load_corpus

ROWS = {
    "cr": (3771, 0, 0),
    "mpqa": (10603, 0, 0),
    "mr": (10662, 0, 0),
    "subj": (10000, 0, 0),
    "trec": (5452, 0, 500),
    "sst": (6920, 872, 1821),
    "conll2003": (14041, 3250, 3453),
    "wnut17": (3394, 1009, 1287),
    "cola": (8551, 0, 1043),
    "sst2": (67349, 0, 872),
    "stsb": (5749, 0, 1500),
    "rte": (2490, 0, 277),
    "mnli-subset": (20000, 0, 5000),
    "qqp-subset": (20212, 0, 0),
    "qnli-subset": (5463, 0, 0),
    "mrpc-untokenised": (3668, 0, 408),
    "diagnostic": (1104, 0, 0),
    "snips": (13084, 700, 700),
    "snips-slots": (13084, 700, 700),
    "banking77": (10003, 0, 3080),
}


def files_of(name):
    edition = CATALOGUE[name].editions[0]
    files = {split: find_local(edition.paths_of(split)) for split in edition.files}
    if not all(files.values()):
        pytest.skip(f"WORTHIT_DATA_DIR does not hold {name}")
    return files


@pytest.mark.parametrize("name", ROWS)
def test_a_plain_path_reads_as_the_catalogue_does(real_data, name):
    files = files_of(name)
    corpus = load_corpus(name)
    assert (len(corpus.train), len(corpus.dev), len(corpus.test)) == ROWS[name]
    for split, paths in files.items():
        plain = load_corpus(paths[-1])
        assert (plain.kind, plain.regression) == (corpus.kind, corpus.regression)
        assert list(plain.train) == list(getattr(corpus, split))


def test_the_diagnostic_set_keeps_its_categories(real_data):
    files_of("diagnostic")
    corpus = load_corpus("diagnostic")
    categories = ("Lexical Semantics", "Predicate-Argument Structure", "Logic", "Knowledge")
    assert [sum(bool(row.extra[name]) for row in corpus.train) for name in categories] == [368, 424, 364, 284]
    assert corpus.label_counts() == {"entailment": 460, "neutral": 386, "contradiction": 258}
