"""Samples, and bootstrap intervals for measures that are a ratio of two sums over profiles."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

_RESAMPLES = 2000

Parts = Sequence[tuple[float, float]]


def ratio_with_interval(parts: Parts, seed: int = 0) -> dict[str, float] | None:
    """Return the ratio with its 95% interval, from each profile's numerator and denominator; None if undefined.

    Whole profiles are resampled, because the expansions of one profile are not independent.
    """
    return _bootstrap([part for part in parts if part[1]], np.divide, seed)


def relative_with_interval(parts: Parts, baseline: Parts, seed: int = 0) -> dict[str, float] | None:
    """Return one ratio over another on the same profiles, which are resampled together; None if undefined."""
    rows = [(*own, *other) for own, other in zip(parts, baseline, strict=True)]
    return _bootstrap(rows, lambda top, bottom, base_top, base_bottom: top / bottom / (base_top / base_bottom), seed)


def by_profile(parts: Parts, profiles: Sequence[Sequence[str]]) -> Parts:
    """Return the sums of the parts that share a profile, and so are not independent."""
    sums: dict[frozenset[str], tuple[float, float]] = {}
    for (top, bottom), profile in zip(parts, map(frozenset, profiles), strict=True):
        before = sums.get(profile, (0, 0))
        sums[profile] = before[0] + top, before[1] + bottom
    return list(sums.values())


def evenly_spaced[Item](items: Sequence[Item], limit: int | None) -> list[Item]:
    """Return a sample of at most `limit` items, from all over the list."""
    count = min(limit or len(items), len(items))
    return [items[at * len(items) // count] for at in range(count)]


def _bootstrap(rows: Sequence[Sequence[float]], of_sums: Callable[..., Any], seed: int) -> dict[str, float] | None:
    if not rows:
        return None
    table, rng = np.array(rows, dtype=float), np.random.default_rng(seed)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = [of_sums(*table[rng.integers(len(table), size=len(table))].sum(0)) for _ in range(_RESAMPLES)]
        found = [of_sums(*table.sum(0)), *np.percentile(values, [2.5, 97.5])]
    return dict(zip(("value", "low", "high"), map(float, found), strict=True)) if np.isfinite(found).all() else None
