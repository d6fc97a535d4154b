"""The runs that a study plans, and where they are stored. Those of fold-by-fold models are decided as they come."""

from collections.abc import Iterable
from fractions import Fraction

from ..study import Contender, Manifest
from . import layout
from .keys import stored_key

Planned = tuple[Contender, Fraction, int]  # with the seed


def runs_folder(contender: Contender) -> str:
    if contender.cross_validated:
        return f"{layout.LOOK}/runs/{contender.key}"
    return f"runs/{stored_key(contender)}"


def seeds_at(manifest: Manifest, contender: Contender, fraction: Fraction) -> tuple[int, ...]:
    """Empty where the contender was added without this size."""
    if (fraction, runs_folder(contender)) in manifest.omitted:
        return ()
    seeds = (manifest.seed,) if contender.cross_validated else manifest.seeds
    return tuple(seed for seed in seeds if (fraction, seed) not in manifest.omitted)


def fractions_of(manifest: Manifest, contender: Contender) -> tuple[Fraction, ...]:
    return manifest.look.fractions if manifest.look and contender.cross_validated else manifest.fractions


def planned_runs(manifest: Manifest, contenders: Iterable[Contender] | None = None) -> list[Planned]:
    """By default, of the paper's contenders and the linear rungs."""
    if contenders is None:
        contenders = (*manifest.trained, *(each for each in manifest.rungs if not each.by_fold))
    return [
        (each, fraction, seed)
        for each in contenders
        for fraction in fractions_of(manifest, each)
        for seed in seeds_at(manifest, each, fraction)
    ]
