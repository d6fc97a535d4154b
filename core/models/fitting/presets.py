"""The training recipes. docs/method.md gives the reasons."""

from dataclasses import dataclass
from typing import Any

from ...corpus import HeadName
from ...errors import WorthitError
from ...study import Architecture, Plateau, Recipe

LOOK = "look"  # the preset that stops after the first look
TUNE = "tune"  # the one that goes on to the fine-tuned and taught models, and stops before the paper's heads
WITHOUT_HEADS = (LOOK, TUNE)
_CNN = Architecture(head="cnn", width=100, dropout=0.5)
_CNN_RATES = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)
_SGD_RATES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0)
_GLUE_RATES = (1e-6, 3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3)
_SPAN_RATES = (3e-4, 1e-3, 3e-3, 1e-2, 3e-2)


def _in_full(architecture: Architecture, rates: tuple[float, ...], passes: int, **more: Any) -> Recipe:
    """Every rate is trained to the end, with a dev check after each pass."""
    every = {"rates": rates, "first_rates": rates, "passes": passes, "checks": passes}
    return Recipe(architecture=architecture, repeat_subset=True, **every | more)


def _culled(architecture: Architecture, **own: Any) -> Recipe:
    """A few rates start, and all but the best are dropped early."""
    usual = {"max_steps": 4000, "checks": 16, "cull_shares": (3 / 16,), "patience_share": 3 / 8}
    return Recipe(architecture=architecture, average_weights=True, **usual | own)


_PAPER: dict[HeadName, Recipe] = {
    "cnn": _in_full(_CNN, _CNN_RATES, passes=100),
    "bilstm-crf": _in_full(
        Architecture(head="bilstm-crf", width=256, dropout=0.5),
        _SGD_RATES,
        passes=150,
        optimiser="sgd",
        plateau=Plateau(patience=4, floor=1e-4),
    ),
    "bilstm": _in_full(
        Architecture(head="bilstm", width=1024, layers=2, dropout=0.2),
        _GLUE_RATES,
        passes=100,
        plateau=Plateau(patience=5, floor=1e-6),
    ),
    # The paper has no questions. This is the size of DrQA's reader.
    "span": _in_full(
        Architecture(head="span", width=128, layers=3, projection=128, dropout=0.3),
        _SPAN_RATES,
        passes=40,
        plateau=Plateau(patience=4, floor=1e-5),
    ),
}

_QUICK: dict[HeadName, Recipe] = {
    "cnn": _culled(
        _CNN,
        rates=(*_CNN_RATES, 3e-2),
        first_rates=(3e-4, 1e-3, 3e-3),
        passes=30,
        min_steps=1000,
        checks=24,
        cull_shares=(1 / 8, 1 / 4),
        patience_share=1 / 3,
    ),
    "bilstm-crf": _culled(
        Architecture(head="bilstm-crf", width=256, projection=256, dropout=0.5),
        rates=(1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2),
        first_rates=(1e-3, 3e-3, 1e-2),
        passes=20,
        min_steps=480,
    ),
    "bilstm": _culled(
        Architecture(head="bilstm", width=128, projection=128, dropout=0.2),
        rates=(3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 3e-2),
        first_rates=(3e-4, 1e-3, 3e-3),
        passes=12,
        min_steps=320,
    ),
    "span": _culled(
        Architecture(head="span", width=64, projection=64, dropout=0.3),
        rates=_SPAN_RATES,
        first_rates=(1e-3, 3e-3, 1e-2),
        passes=10,
        min_steps=160,
    ),
}

# Its rates are BERT-base's. `finetuning.rates_for` gives those of another encoder.
_FINE_TUNING = Recipe(
    architecture=Architecture(head="linear", dropout=0.1),
    rates=(5e-5,),
    first_rates=(5e-5,),
    passes=4,
    min_passes=2,
    min_steps=60,
    max_steps=200,
    checks=1,
)
_BERT_PAPER_RATES = (2e-5, 3e-5, 5e-5)
_SWEPT_FINE_TUNING = _FINE_TUNING.replace(rates=_BERT_PAPER_RATES, min_passes=3, min_steps=200)


@dataclass(frozen=True)
class Preset:
    recipes: dict[HeadName, Recipe]
    fine_tuning: Recipe
    seeds: int


# standard is quick with more seeds, so a quick study can grow into one without redoing a run.
PRESETS = {
    "quick": Preset(_QUICK, _FINE_TUNING, 1),
    "standard": Preset(_QUICK, _FINE_TUNING, 3),
    "paper": Preset(_PAPER, _SWEPT_FINE_TUNING, 1),
}


def preset_named(name: str) -> Preset:
    """A preset that trains no head may go on as quick does."""
    if name not in (names := (*WITHOUT_HEADS, *PRESETS)):
        raise WorthitError(f"There is no preset '{name}'. Use one of: {', '.join(names)}.")
    return PRESETS["quick" if name in WITHOUT_HEADS else name]
