"""How many expansions a sentence keeps after the guard, with a sample of them to read."""

import random
from typing import Any


def expansion_yield(results: list[dict[str, Any]], sample: int = 0, seed: int = 0) -> dict[str, Any]:
    """Summarize the output of `peck expand`."""
    sentences = sum(len(result["persona"]) for result in results)
    expansions = [expansion for result in results for expansion in result["expansions"]]
    summary: dict[str, Any] = {
        "profiles": len(results),
        "sentences": sentences,
        "expansions_per_sentence": len(expansions) / sentences,
        "rejected_per_sentence": sum(len(result["rejected"]) for result in results) / sentences,
    }
    if sample:
        chosen = random.Random(seed).sample(expansions, min(sample, len(expansions)))
        summary["sample"] = [expansion["text"] for expansion in chosen]
    return summary
