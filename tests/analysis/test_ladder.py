"""The ladder of real studies, under costs that are missing or noisy, and with models added or left out."""

from fractions import Fraction
from itertools import count

import numpy as np
import pytest

from core.analysis.comparison import Comparison, Entry, seed_deviation
from core.analysis.decision import Decision, Terms
from core.analysis.timing import settled
from core.scoring import SCORES, Gold
from core.store import layout, write
from core.store.costs import Costs, Footprint
from core.store.library import open_study
from core.store.read import Study
from core.study import FULL, Limits
from core.training.manifests import extended, grown
from core.training.request import Extension

TIMES = {
    "majority": 0.01,
    "minilm-0": 0.1,
    "tfidf": 0.2,
    "glove-pooled": 0.3,
    "glove": 0.6,
    "random": 0.8,
    "minilm-2": 1.5,
    "minilm-4": 3,
    "minilm-6": 4.5,
    "bert-4": 12,
    "bert-8": 24,
    "bert-11": 33,
    "bert-12": 36,
    "bert": 40,
}


@pytest.fixture
def decide(tmp_path):
    """On a bundled study's models of `TIMES`, with other times. None leaves a model untimed."""
    numbers = count()

    def decided(name, times=(), without=(), shipped=(), sizes=(), **terms):
        source, folder = open_study(name), tmp_path / str(next(numbers))
        folder.mkdir()
        for part in source.path.iterdir():
            if part.name not in (layout.MANIFEST, layout.COSTS):
                (folder / part.name).symlink_to(part)

        def kept(contenders):
            return tuple(each for each in contenders if each.key in TIMES.keys() - set(without))

        look = source.manifest.look.model_copy(update={"rungs": kept(source.manifest.rungs)})
        change = {"contenders": kept(source.manifest.contenders), "look": look}
        write.save_manifest(folder, source.manifest.model_copy(update=change))
        timed = {key: ms for key, ms in (TIMES | dict(times)).items() if ms}
        models = {
            key: Footprint(median_ms=ms, disk_bytes=dict(sizes).get(key, 1)) for key, ms in timed.items()
        }
        write.save_record(folder / layout.COSTS, Costs(machine="any", models=models, shipped=shipped))
        return Decision(Study(folder), Terms(**terms))

    return decided


def test_an_untimed_model_fits_no_budget(decide):
    untimed = dict.fromkeys(("bert", "glove", "random"))
    for most_ms in (1, 35):
        found = decide("cr", untimed, budget=Limits(max_ms=most_ms))
        advice = found.recommendation
        assert untimed.keys().isdisjoint(found.chosen) and not advice.firm
        assert found.ladder.rungs[advice.embedding].median_ms <= most_ms
    assert decide("cr", dict.fromkeys(TIMES), budget=Limits(max_mb=500)).recommendation.embedding is None


@pytest.mark.parametrize("untimed", ["random", "minilm-4"])
def test_a_missing_cost_moves_no_other_model(decide, untimed):
    found = decide("snips", {untimed: None})
    assert [key for key in found.ladder.rungs if key not in (untimed, "cascade")] == [
        key for key in TIMES if key != untimed
    ]
    assert found.recommendation.embedding == "minilm-0"


def test_a_disturbed_timing_is_not_taken_for_a_difference(decide):
    found = decide("cr", {"bert-12": 70, "minilm-4": 6})
    times = {key: rung.median_ms for key, rung in found.ladder.rungs.items()}
    assert (times["bert-12"], times["minilm-4"]) == (36, 3)
    assert found.recommendation == decide("cr").recommendation


def test_a_probe_is_no_slower_than_a_head_on_the_same_layers():
    probe = next(each for each in open_study("cr").manifest.rungs if each.key == "bert-12")
    head = probe.replace(key="bert", method="head")
    for times, expected in (((36, 30), [30, 30]), ((30, 36), [30, 36])):
        models = {
            each.key: Footprint(median_ms=ms, disk_bytes=1)
            for each, ms in zip((probe, head), times, strict=True)
        }
        found = settled([probe, head], Costs(machine="any", models=models))
        assert [each.median_ms for each in found.values()] == expected


def test_timing_noise_does_not_decide_what_is_firm(decide):
    one, other = (decide("snips", {"tfidf": ms}, margin=3).recommendation for ms in (0.09, 0.11))
    assert (one.embedding, other.embedding) == ("tfidf", "minilm-0")
    assert one.firm == other.firm


@pytest.mark.parametrize(("ms", "larger", "first"), [(0.11, 0, 1), (0.2, 0, 0), (0.09, 1, 1)])
def test_of_two_that_are_as_quick_a_smaller_and_better_one_comes_first(decide, ms, larger, first):
    worse_first = sorted(("tfidf", "minilm-0"), key=decide("cr").ladder.comparison.scores.get)
    found = decide("cr", dict(zip(worse_first, (0.1, ms), strict=True)), sizes={worse_first[larger]: 100})
    assert found.ladder.real[0] == worse_first[first]


def test_a_shipped_folder_keeps_its_own_time(decide):
    assert decide("cr", {"minilm-6": 9}, shipped=["minilm-6"]).ladder.rungs["minilm-6"].median_ms == 9


def test_a_weak_model_moves_no_interval_between_two_others():
    """It is a head on one fold, whose own interval reaches above both."""
    labels, place = np.arange(1000) % 2, np.arange(1000) % 50
    missed = {"a": range(9), "b": range(5, 15), "weak": range(10, 23)}
    answers = {key: labels ^ np.isin(place, own) for key, own in missed.items()}
    two = {key: Entry([answers[key]]) for key in "ab"}
    three = two | {"weak": Entry([answers["weak"][:200]], np.arange(200), seed_deviation=4)}
    before, after = (
        Comparison(SCORES["accuracy"], Gold(labels, np.arange(1001), 2), each) for each in (two, three)
    )
    assert after.lead(["weak"], ["a"]).high > 0
    assert after.lead(["a", "weak"], ["b"]) == after.lead(["a"], ["b", "weak"]) == before.lead(["a"], ["b"])


def test_going_on_from_a_first_look_trains_only_the_sizes_that_are_asked_for(decide):
    study = decide("cr", without=["bert", "glove", "random"]).study.whole
    stored = study.manifest.model_copy(update={"contenders": (), "preset": "look"})
    write.save_manifest(study.path, stored)
    wanted = extended(Study(study.path), Extension(fractions=["1"]), "cpu")
    assert Fraction(1, 16) in stored.fractions and wanted.waiting
    assert grown(Study(study.path), wanted).fractions == (FULL,)


def test_two_heads_that_are_always_right_are_shown_to_be_equal():
    labels = np.arange(2000) % 2
    entries = {key: Entry([labels], seed_deviation=seed_deviation(700, [100.0])) for key in ("a", "b")}
    gap = Comparison(SCORES["accuracy"], Gold(labels, np.arange(2001), 2), entries).lead(["a"], ["b"])
    assert -0.2 < gap.low < 0 < gap.high < 0.2
    assert seed_deviation(700, [99.0]) < seed_deviation(700, [80.0]) / 4
