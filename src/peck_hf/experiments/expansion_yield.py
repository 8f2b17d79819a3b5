"""How many expansions a sentence keeps after the guard, with a sample of them to read."""

import random
import time
from collections.abc import Iterable
from typing import Any


def expansion_yield(expanding: Iterable[dict[str, Any]], sample: int = 0, seed: int = 0) -> dict[str, Any]:
    """Run and time an expansion job, and summarize its output."""
    start = time.perf_counter()
    results = list(expanding)
    seconds = time.perf_counter() - start
    sentences = sum(len(result["persona"]) for result in results)
    expansions = [expansion for result in results for expansion in result["expansions"]]
    summary: dict[str, Any] = {
        "profiles": len(results),
        "sentences": sentences,
        "expansions_per_sentence": len(expansions) / sentences,
        "rejected_per_sentence": sum(len(result["rejected"]) for result in results) / sentences,
        "seconds_per_sentence": seconds / sentences,
    }
    if sample:
        chosen = random.Random(seed).sample(expansions, min(sample, len(expansions)))
        summary["sample"] = [expansion["text"] for expansion in chosen]
    return summary
