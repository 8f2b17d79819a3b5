"""How many of the verifier's entailments out-dialogue matching finds, and with how few calls."""

import random
from collections.abc import Callable
from typing import Any

from ..data.matching import Corpus, Matching, Retriever, similarities
from ..models.judge import Pair
from .intervals import ratio_with_interval


def match_recall(
    corpus: Corpus,
    matching: Matching,
    retriever: Retriever,
    entailments: Callable[[list[Pair]], list[float]],
    count: int,
    sampled: int | None = None,
) -> dict[str, Any]:
    """Judge the last `count` utterances against every persona, and return the share of entailments that is retrieved.

    Args:
        sampled: Judge a persona that is not retrieved only with the chance `sampled` / its rank, and count it by the
            inverse of that (Horvitz and Thompson 1952). Entailments are so rare that whole rows cover too few.
    """
    utterances, rng = list(corpus.utterances)[-count:], random.Random(0)
    retrieved = set(matching.pairs(corpus, utterances, retriever))
    order = similarities(utterances, retriever(corpus.pkb, "persona"), retriever).argsort(descending=True)
    chances = {}
    for utterance, places in zip(utterances, order.tolist(), strict=True):
        for rank, place in enumerate(places, start=1):
            pair = utterance, corpus.pkb[place]
            chance = min(1, sampled / rank) if sampled and pair not in retrieved else 1
            if rng.random() < chance:
                chances[pair] = chance
    found: dict[str, list[Pair]] = {}
    for link in matching.links(corpus, list(chances), entailments):
        found.setdefault(link.utterance, []).append((link.utterance, link.persona))
    parts = [(len(retrieved.intersection(own)), sum(1 / chances[pair] for pair in own)) for own in found.values()]
    return {
        "utterances": len(utterances),
        "pairs_judged": len(chances),
        "entailments_retrieved": sum(count for count, _ in parts),
        "entailments_seen": sum(map(len, found.values())),
        "recall": ratio_with_interval(parts),
        "times_fewer_calls": len(utterances) * len(corpus.pkb) / len(retrieved) if retrieved else None,
        **vars(matching),
    }
