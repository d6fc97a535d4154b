"""The real sources and the real Hub, for which other tests have stand-ins. WORTHIT_NETWORK_TESTS=1 runs them."""

import os

import pytest

import core
from core.data.catalogue.entries import CATALOGUE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        os.environ.get("WORTHIT_NETWORK_TESTS") != "1",
        reason="downloads datasets: set WORTHIT_NETWORK_TESTS=1",
    ),
]


@pytest.fixture(autouse=True)
def no_local_copy(monkeypatch):
    monkeypatch.delenv("WORTHIT_DATA_DIR", raising=False)


@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if not entry.bundled])
def test_a_catalogue_entry_downloads_and_reads(name, home):
    found = core.check(name)
    assert found.task == CATALOGUE[name].kind and found.rows > 500
    assert all((home / "cache" / "datasets" / path).is_file() for path in CATALOGUE[name].editions[-1].paths)


def test_a_reference_study_gets_its_text_from_the_source():
    core.attach("trec")
    assert core.report("trec").groups


def test_a_hub_dataset_downloads_with_its_class_names_and_then_serves_offline(monkeypatch):
    found = core.check("nyu-mll/glue", config="rte")
    assert (found.task, found.splits) == ("pair", {"train": 2490, "test": 277})
    assert set(found.labels) == {"entailment", "not_entailment"}
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert core.check("nyu-mll/glue", config="rte") == found
