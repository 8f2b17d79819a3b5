"""Training examples: silver profiles, sampled from the `anchors` config."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ..models.sentences import RELATIONS
from ..models.tails import Query

_MAX_CONTEXT = 4


class Example(NamedTuple):
    """One input, with the expansions to make likely and unlikely.

    Given a `control`, the negatives are only to be less likely under the query than under the control.
    """

    query: Query
    positives: Sequence[str]
    negatives: Sequence[str] = ()
    control: Query | None = None


class SilverExamples(torch.utils.data.Dataset[Example]):
    """An example for each anchor, relation and draw of a profile. Each depends only on the seed and its index.

    A profile is the paper's: one sub-persona a relation, which then is no target. A relation with a single tail gives
    none where it is the one being expanded, so that the tail is still learnt.

    Args:
        anchors: Rows of the `anchors` config.
        draws: Profiles for each anchor.
        max_negatives: The most negatives that one example draws; 0 for all.
        realistic_share: The share of profiles that instead hold zero to four other sentences, mostly unrelated
            anchors, as people's own profiles do.
        blocker_share: Of the inputs that have a blocker, the share whose profile gets one. The tails that it blocks
            are then the negatives.
    """

    def __init__(
        self,
        anchors: Sequence[dict[str, Any]],
        draws: int = 1,
        max_negatives: int = 0,
        realistic_share: float = 0.0,
        blocker_share: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.anchors = anchors
        self.draws = draws
        self.max_negatives = max_negatives
        self.realistic_share = realistic_share
        self.blocker_share = blocker_share
        self.seed = seed
        # Blockers also turn up where they block nothing, or the model could learn to spot them without reading them.
        self._strangers = [row["anchor"] for row in anchors]
        self._strangers += [each["sentence"] for row in anchors for each in row["blockers"] if blocker_share]
        self._inputs = [(row, relation) for row in anchors for relation in RELATIONS if row["positives"][relation]]

    def __len__(self) -> int:
        return len(self._inputs) * self.draws

    def __getitem__(self, index: int) -> Example:
        if not 0 <= index < len(self):
            raise IndexError(index)
        row, relation = self._inputs[index % len(self._inputs)]
        rng = random.Random(f"{self.seed} {index}")
        context = [rng.choice(tails) for name, tails in row["positives"].items() if len(tails) > (name == relation)]
        if rng.random() < self.realistic_share:
            context = self._realistic_context(row, relation, rng)
        tails, negatives = row["positives"][relation], row["negatives"][relation]
        blockers = [each for each in row["blockers"] if set(each["blocks"]) & set(tails)]
        if blockers and rng.random() < self.blocker_share:
            blocker = rng.choice(blockers)
            context = [text for text in context if text not in blocker["blocks"]][: _MAX_CONTEXT - 1]
            context.append(blocker["sentence"])
            negatives = [tail for tail in tails if tail in blocker["blocks"]]
        rng.shuffle(context)
        positives = [tail for tail in tails if tail not in context and tail not in negatives]
        if 0 < self.max_negatives < len(negatives):
            negatives = rng.sample(negatives, self.max_negatives)
        return Example(Query(row["anchor"], relation, context), positives, negatives)

    def _realistic_context(self, row: dict[str, Any], relation: str, rng: random.Random) -> list[str]:
        strangers = (rng.choice(self._strangers) for _ in range(rng.randint(0, _MAX_CONTEXT)))
        known = {row["anchor"], *row["opposites"], *(each["sentence"] for each in row["blockers"])}
        context = [text for text in strangers if text not in known]
        related = [tail for name, tails in row["positives"].items() if name != relation for tail in tails]
        if context and related and rng.random() < 0.5:
            context[0] = rng.choice(related)
        return context


def draw_blocked(row: dict[str, Any], blocker: dict[str, Any], rng: random.Random) -> tuple[str, str]:
    """Return the relation and the text of one tail that an anchor's blocker rules out."""
    tail = rng.choice(blocker["blocks"])
    return next(name for name, tails in row["positives"].items() if tail in tails), tail


def contrast_examples(anchors: Sequence[dict[str, Any]], count: int, seed: int = 0) -> list[Example]:
    """Return, for up to `count` blockers, a profile that has the blocker and a control with another in its place.

    Where it can, half of the time that other one is the same anchor's: on the topic, but no bar to this tail.
    """
    rng = random.Random(seed)
    cases = [(row, blocker) for row in anchors for blocker in row["blockers"]]
    examples = []
    for row, blocker in rng.sample(cases, min(count, len(cases))):
        relation, tail = draw_blocked(row, blocker, rng)
        related = [each for each in row["blockers"] if tail not in each["blocks"]]
        other = rng.choice(related) if related and rng.random() < 0.5 else rng.choice(cases)[1]
        if tail not in other["blocks"]:
            rest = [rng.choice(anchors)["anchor"] for _ in range(rng.randrange(_MAX_CONTEXT))]
            at = rng.randint(0, len(rest))
            query, control = (
                Query(row["anchor"], relation, [*rest[:at], each["sentence"], *rest[at:]]) for each in (blocker, other)
            )
            examples.append(Example(query, (), [tail], control))
    return examples
