"""Time and yield of guarded expansion as a profile grows."""

import time
from typing import Any

_SIZES = (1, 5, 30, 100)


def scaling(pipeline: Any, profile: list[str]) -> dict[str, float]:
    """Expand ever longer beginnings of a profile, and return seconds and expansions per sentence for each."""
    pipeline(profile[-1:], per_relation=1)  # the first pass pages the weights in
    result = {}
    for size in sorted({min(size, len(profile)) for size in _SIZES}):
        pipeline.judge.forget()
        start = time.perf_counter()
        expansions = pipeline(profile[:size])["expansions"]
        result[f"seconds_per_sentence_at_{size}"] = (time.perf_counter() - start) / size
        result[f"expansions_per_sentence_at_{size}"] = len(expansions) / size
    return result
