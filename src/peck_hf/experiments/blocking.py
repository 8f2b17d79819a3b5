"""Whether the encoder matters: a blocker should make its tail less likely, and an unrelated sentence should not."""

import random
from typing import Any

from ..models.errors import InputError
from ..models.tails import Query, TailProcessor
from ..training.silver_examples import Example, draw_blocked
from .conditioning import losses
from .intervals import ratio_with_interval


def blocking(
    model: Any, processor: TailProcessor, anchors: list[dict[str, Any]], sample: int, seed: int = 0
) -> dict[str, Any]:
    """Return how far each kind of added sentence moves a tail's log-probability from that under its anchor alone.

    The unrelated sentence is another case's blocker, so that only its bearing on the tail differs. Each anchor gives
    one case, and only the encoder sees the added sentence.
    """
    rng = random.Random(seed)
    blocked = [row for row in anchors if row["blockers"]]
    if len(blocked) < 2:
        raise InputError("this needs two anchors with blockers: build the data set with `peck data silver --blockers`")
    cases = [(row, rng.choice(row["blockers"])) for row in rng.sample(blocked, min(sample, len(blocked)))]
    examples = []
    for (row, blocker), (_, other) in zip(cases, cases[1:] + cases[:1], strict=True):
        relation, tail = draw_blocked(row, blocker, rng)
        contexts: list[list[str]] = [[], [blocker["sentence"]], [other["sentence"]]]
        examples += [Example(Query(row["anchor"], relation, context), [tail]) for context in contexts]
    alone, with_blocker, with_unrelated = losses(model, processor, examples).view(-1, 3).T
    outcomes = {
        "change_by_blocker": alone - with_blocker,
        "change_by_unrelated": alone - with_unrelated,
        "blocker_lowers_more": with_blocker > with_unrelated,
    }
    means = {name: ratio_with_interval([(value, 1) for value in values.tolist()]) for name, values in outcomes.items()}
    return {"cases": len(cases), **means}
