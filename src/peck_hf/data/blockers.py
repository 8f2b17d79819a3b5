"""Blockers: sentences that fit an anchor but rule out one of its tails, as an injury does for an athlete's health."""

import random
from collections import Counter

import torch

from ..models.embedder import Embedder
from ..models.judge import Pair
from .anchors import Anchor, Blocker, Tally
from .silver import Contradicts

# Every tail against every sentence would be billions of pairs. The commonest tails are what a model says unprompted.
_COMMON_TAILS = 3000
_NEAREST = 16
_PER_ANCHOR = 3


def add_blockers(anchors: list[Anchor], embedder: Embedder, contradicts: Contradicts, tally: Tally) -> None:
    """Fill in the blockers of one split's anchors, from that split's own events and traits."""
    blockers_of = _blockers_of_tails(anchors, embedder, contradicts)
    rng = random.Random(0)
    proposals = []
    for anchor in anchors:
        blockable = sorted(blockers_of.keys() & anchor.tails())
        chosen = {rng.choice(blockers_of[tail]) for tail in rng.sample(blockable, min(_PER_ANCHOR, len(blockable)))}
        proposals += [(anchor, sentence) for sentence in sorted(chosen - {anchor.text, *anchor.tails()})]
    clashes = contradicts([(anchor.text, sentence) for anchor, sentence in proposals])
    for (anchor, sentence), clashing in zip(proposals, clashes, strict=True):
        tally.blockers["contradicts its anchor" if clashing else "kept"] += 1
        if not clashing:
            blocks = [tail for tail in anchor.tails() if sentence in blockers_of.get(tail, ())]
            anchor.blockers.append(Blocker(sentence=sentence, blocks=blocks))


def _blockers_of_tails(anchors: list[Anchor], embedder: Embedder, contradicts: Contradicts) -> dict[str, list[str]]:
    """Map common tails to those of their nearest sentences that contradict them, in both directions."""
    tails = [tail for tail, _ in Counter(tail for each in anchors for tail in each.tails()).most_common(_COMMON_TAILS)]
    if not tails:
        return {}
    pool = sorted({each.text for each in anchors} | {tail for tail in tails if tail.startswith("I am ")})
    vectors = embedder(pool)
    nearest = torch.cat(
        [(some @ vectors.T).topk(min(_NEAREST, len(pool))).indices for some in embedder(tails).split(256)]
    )
    pairs = [(pool[at], tail) for tail, row in zip(tails, nearest.tolist(), strict=True) for at in row]
    found: dict[str, list[str]] = {}
    for tail, sentence in _confirmed([pair[::-1] for pair in _confirmed(pairs, contradicts)], contradicts):
        found.setdefault(tail, []).append(sentence)
    return found


def _confirmed(pairs: list[Pair], contradicts: Contradicts) -> list[Pair]:
    return [pair for pair, clashing in zip(pairs, contradicts(pairs), strict=True) if clashing]
