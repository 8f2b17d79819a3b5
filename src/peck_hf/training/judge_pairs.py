"""Labelled pairs that Dialogue NLI lacks: unrelated facts about one person, and commonsense opposites."""

import random
from itertools import permutations
from typing import TypeVar

from ..data.anchors import Anchor
from ..data.dnli import LabelledPair
from ..models.judge import Judge

_FOLLOWS = 0.6
_CLASHES = 0.95

Item = TypeVar("Item")


def _some(items: list[Item], count: int, rng: random.Random) -> list[Item]:
    return rng.sample(items, min(count, len(items)))


def profile_pairs(profiles: list[list[str]], count: int, rng: random.Random) -> list[LabelledPair]:
    """Return pairs from within real profiles, whose authors wrote them to fit together."""
    pairs = sorted({pair for profile in profiles for pair in permutations(_some(profile, 5, rng), 2)})
    return [LabelledPair(*pair, "neutral") for pair in _some(pairs, count, rng)]


def unrelated_pairs(premises: list[str], hypotheses: list[str], count: int, rng: random.Random) -> list[LabelledPair]:
    """Return sentences paired at random, which a stock NLI model takes for contradictions."""
    return [
        LabelledPair(rng.choice(premises), rng.choice(hypotheses), "neutral") for _ in range(count * bool(hypotheses))
    ]


def commonsense_pairs(anchors: list[Anchor], teacher: Judge, count: int, rng: random.Random) -> list[LabelledPair]:
    """Return up to `count` contradictions from ANION's opposites, with half as many entailments and neutral pairs.

    A tail contradicts an event if the teacher finds that it follows from the opposite event and clashes with this one.
    Asking for both screens out the teacher's habit of calling unrelated sentences contradictory.
    """
    by_text = {anchor.text: anchor for anchor in anchors}
    opposites = [(anchor, by_text[text]) for anchor in anchors for text in anchor.originals if text in by_text]
    swaps = [
        (source.text, other.text, tail)
        for pair in opposites
        for source, other in permutations(pair)
        for tail in sorted(set(source.tails()) - set(other.tails()))
    ]
    own = list(zip(swaps, teacher([(source, tail) for source, _, tail in swaps]), strict=True))
    follows = [swap for swap, verdict in own if verdict.entailment >= _FOLLOWS]
    crossed = zip(follows, teacher([(other, tail) for _, other, tail in follows]), strict=True)
    clashes = _some([swap for swap, verdict in crossed if verdict.contradiction >= _CLASHES], count, rng)
    # A negated event has plausible tails too, so "not" alone must not signal a contradiction.
    plausible = [swap for swap, verdict in own if verdict.entailment < _FOLLOWS and verdict.contradiction < _CLASHES]
    return [
        *(LabelledPair(other, tail, "contradiction") for _, other, tail in clashes),
        *(LabelledPair(source, tail, "entailment") for source, _, tail in clashes[::2]),
        *(LabelledPair(source, tail, "neutral") for source, _, tail in _some(plausible, len(clashes) // 2, rng)),
    ]
