"""The findings of the Benchmarks page, in sentences."""

from collections.abc import Mapping, Sequence
from statistics import median

from ..analysis.quantities import rounded
from ..data.catalogue.entries import CATALOGUE
from ..data.wording import counted
from ..paper import reproduction
from ..paper.depths import Depths
from ..paper.gaussian_process import Experiment
from ..paper.profiles import EmbeddingCosts, Outline, Profile
from ..paper.published import TABLE_1
from ..paper.reproduction import NEAR, Tally
from .wording import joined

_FEW_LAYERS = 4
RIVAL_NAMES = {"random": "random vectors", "glove": "GloVe"}
# For a BERT score that falls short of the paper's. docs/reproduction.md has the evidence.
LIKELY_CAUSES = {
    "conll2003": "Ours is on the harder testb, and the paper's on testa, where we come within a point of it.",
    "cola": "The test set is small, and the paper's score lies within our interval. Lifting the cap is no help.",
    "qnli-subset": "We train on 3,824 pairs where QNLI has 105,000, and our curve still rises steeply.",
    "sst2": "We train on 5,000 of SST-2's 67,000 rows, most of them fragments. Lifting the cap closes the gap.",
    "mnli-subset": "We train on 5,000 of MNLI's 393,000 pairs, and our curve still rises steeply.",
    "qqp-subset": "We train on 5,000 of QQP's 364,000 pairs, and score on rows carved from one file.",
}
METHOD = (
    "Ours use frozen BERT-base, the quick preset and one seed, with paired 95% intervals in brackets, bold where they "
    "exclude zero. The paper's are dev scores from its full sweep, with all of each GLUE task's rows."
)
SLICES_NOTE = (
    "Points of error. In brackets: paired 95% intervals, bold where one excludes zero. In CoNLL-2003, the less "
    "ambiguous half is the tokens that training never saw, since they have no types. Random vectors do worst there."
)


def results_finding(profiles: Mapping[str, Profile]) -> str:
    tasks = [each for name, each in profiles.items() if name in TABLE_1]
    clear = sum(each.standings["glove"].gap.low > 0 for each in tasks)
    usual = median(each.standings["glove"].gap.value for each in tasks)
    lead = f"BERT leads GloVe by a median of {usual:.1f} points, and clearly in {clear}"
    return f"On {len(tasks)} of the paper's tasks, {lead}."


def closeness(profiles: Mapping[str, Profile]) -> str:
    tasks = len(profiles.keys() & TABLE_1.keys())
    near = tasks - len(reproduction.shortfalls(profiles))
    return f"Our BERT is above the published score, or within {NEAR:g} points of it, in {near} of {tasks}."


def misses(profiles: Mapping[str, Profile]) -> list[str]:
    return [
        f"{profiles[name].title}: {points:.1f} points under. {LIKELY_CAUSES.get(name, 'The cause is not known.')}"
        for name, points in reproduction.shortfalls(profiles).items()
    ]


def not_run(profiles: Mapping[str, Profile]) -> str:
    missing = [CATALOGUE[name].about.title for name in TABLE_1 if name not in profiles]
    return f"We have no run of these tasks of the paper: {'; '.join(missing)}." if missing else ""


def editions(profiles: Mapping[str, Profile]) -> list[str]:
    return [f"{each.title}: {each.note}" for each in profiles.values() if each.note]


def curves_finding(profiles: Mapping[str, Profile]) -> str:
    parts = []
    for is_glue, kind in ((False, "sentence and entity"), (True, "GLUE")):
        own = (each for each in profiles.values() if each.is_glue == is_glue)
        narrower, tasks = reproduction.narrowing(own, "random")
        parts += [f"{narrower} of {tasks} {kind} tasks"] * bool(tasks)
    return f"From 1/16 of the rows to all, BERT's lead over random vectors shrinks in {joined(parts)}."


def claim(tally: Tally) -> str:
    kinds = {"complexity": "complex", "ambiguity": "ambiguous", "unseen": "unseen"}
    return f"Over {RIVAL_NAMES[tally.rival]}, on {joined([kinds[each] for each in tally.metrics])} language"


def claims_finding(tallies: Sequence[Tally]) -> str:
    first = tallies[0]
    return (
        f"BERT's lead over {RIVAL_NAMES[first.rival]} grows on the harder half in {first.holds} of our "
        f"{first.cases} cases, and clearly in {first.clearly_holds}. The paper found {first.paper_holds} of "
        f"{first.paper_cases}."
    )


def placing_finding(own: Outline, others: Sequence[Profile], rival: str) -> str:
    above, among = reproduction.leads_above(own, others, rival)
    lead = own.standings[rival].gap.value
    return (
        f"{own.title} reads most like {others[0].title}. {own.names[own.leader]} "
        f"{'leads' if lead >= 0 else 'trails'} {own.names[rival]} by {abs(lead):.1f} points here."
        + (f" BERT-base's lead is larger on {above} of {among} benchmarks." if among > 1 else "")
    )


def depths_finding(found: Sequence[Depths]) -> str:
    layers = [each.layers_needed for each in found]
    counts = {
        "no context": layers.count(0),
        f"up to {_FEW_LAYERS} layers": sum(0 < each <= _FEW_LAYERS for each in layers),
        f"more than {_FEW_LAYERS} layers": sum(each > _FEW_LAYERS for each in layers),
    }
    parts = [f"{count} need{'s' * (count == 1)} {what}" for what, count in counts.items() if count]
    return f"Of {counted(len(found), 'real dataset')}, {joined(parts)}."


def costs_finding(costs: EmbeddingCosts) -> str:
    rows = {row.key: row for row in costs.rows}
    bert, glove, random = rows["bert"], rows["glove"], rows["random"]
    assert bert.milliseconds and glove.milliseconds
    return (
        f"BERT takes {rounded(bert.milliseconds / glove.milliseconds)} times as long as GloVe to embed a sentence. "
        f"Random vectors need 1/{rounded(bert.memory_bytes / random.memory_bytes)} of its memory."
    )


def theory_finding(experiment: Experiment, observations: int) -> str:
    found = experiment.expected(observations)
    return (
        f"With {counted(observations, 'observation')} of each word, the random prior's error is "
        f"{found.random_error / found.pretrained_error - 1:.1%} larger than the pretrained prior's."
    )
