"""What the first release offered stays. Adding to it fails nothing here."""

import json
from collections import defaultdict
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from streamlit.runtime.state.query_params import QueryParams
from typer.testing import CliRunner

from core.cli import cli
from core.ui import url
from tests.pages import open_page, shown_path
from tests.release.interface import facts

RELEASED = json.loads(Path(__file__).with_name("interface.json").read_text())


@pytest.fixture(scope="module")
def present():
    return facts()


@pytest.mark.parametrize("name", RELEASED["offered"])
def test_a_name_or_command_offers_all_that_it_did_and_requires_no_more(present, name):
    assert set(RELEASED["offered"][name]) - set(present["offered"][name]) == set()
    assert set(present["required"][name]) - set(RELEASED["required"][name]) == set()


@pytest.mark.parametrize(
    ("command", "described_by"), [("check sample", "Check"), ("cache", "Cache"), ("studies", "studies")]
)
def test_the_json_has_the_fields_of_the_result(command, described_by):
    printed = json.loads(CliRunner().invoke(cli, [*command.split(), "--json"], catch_exceptions=False).stdout)
    offered = RELEASED["offered"][described_by]
    keys = {fact.removeprefix("returns ") for fact in offered}
    assert keys and keys <= set(printed[0] if isinstance(printed, list) else printed)


# Each link, with the words that some of its parameters may be.
LINKS = {
    "verdict?study=sample&margin=5&score=mcc&cost=disk&target=70&label_price=1&hour_price=2&monthly_rows=9": {
        "cost": "time latency memory disk training",
        "score": "accuracy macro_f1 mcc f1",
    },
    "curves?study=stsb&score=spearman&axis=fraction": {"score": "pearson spearman", "axis": "rows fraction"},
    "slices?study=sample&leader=bert&against=random&fraction=1/16&by=length": {
        "by": "length class column:topic"
    },
    "slices?study=sample-entities&unit=token": {"unit": "entity-token token"},
    "examples?study=sample&metric=unseen&half=high&fraction=1/4&seed=0&right=bert&wrong=glove&label=positive"
    "&q=the&by=column:topic&group=home&model=glove&predicted=negative&matrix=true&sort=stored&page=1": {
        "metric": "complexity ambiguity unseen",
        "half": "low high",
        "sort": "disagreement highest lowest errors stored",
    },
    "examples?study=sample-entities&metric=unseen&unit=token&example=3&suspect=true": {},
    "playground?study=sample&example=2&text=Fine": {},
    "diagnostic?study=mnli-subset&category=Logic": {},
    "benchmarks?section=yours&study=sample&against=random&metric=unseen": {
        "section": "results curves language yours costs theory"
    },
    "benchmarks?section=theory&observations=1&noise=4&draw=2": {},
    "context?model=bert-tiny&word=bat&one=A+bat&other=The+bat&first=One&second=Two": {
        "model": "bert bert-tiny"
    },
    "new": {},
    "studies": {},
}


@pytest.mark.parametrize("link", LINKS, ids=lambda link: link.partition("&")[0])
def test_a_link_opens_its_page_which_reads_every_parameter(link, monkeypatch):
    monkeypatch.delenv("WORTHIT_DATA_DIR", raising=False)  # or a reference's page would attach its text first
    read, choices = set(), defaultdict(set)

    def watch(owner, function, note):
        original = getattr(owner, function)
        monkeypatch.setattr(owner, function, lambda *given, **more: note(*given) or original(*given, **more))

    for function in ("__getitem__", "get_all", "get_initial_value"):
        watch(QueryParams, function, lambda _, name: read.add(name))
    watch(url, "value", lambda name, options, *_: choices[name].update(options))
    page, address = open_page(link), urlsplit(link)
    assert shown_path(page) == address.path
    assert not page.error
    assert set(parse_qs(address.query)) - read == set()
    for name, words in LINKS[link].items():
        assert set(words.split()) - choices[name] == set()


def test_the_root_leads_to_the_verdict_of_the_same_study():
    page = open_page("?study=trec")
    assert (shown_path(page), page.query_params["study"]) == ("verdict", "trec")
