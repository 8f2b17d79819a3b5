"""Bootstrap intervals for measures that are a ratio of two sums over profiles."""

from collections.abc import Sequence

import numpy as np

_RESAMPLES = 2000


def ratio_with_interval(parts: Sequence[tuple[float, float]], seed: int = 0) -> dict[str, float] | None:
    """Return the ratio with its 95% interval, from each profile's numerator and denominator; None if undefined.

    Whole profiles are resampled, because the expansions of one profile are not independent.
    """
    sums = np.array([part for part in parts if part[1]], dtype=float)
    if not len(sums):
        return None
    rng = np.random.default_rng(seed)
    ratios = [np.divide(*sums[rng.integers(len(sums), size=len(sums))].sum(0)) for _ in range(_RESAMPLES)]
    low, high = np.percentile(ratios, [2.5, 97.5])
    return {"value": float(np.divide(*sums.sum(0))), "low": float(low), "high": float(high)}
