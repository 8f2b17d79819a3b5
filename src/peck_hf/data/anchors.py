"""Anchors: ANION's events as sentences, each with its usable tails and its candidate opposites."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TypedDict

from ..models.sentences import RELATIONS, key_words
from .anion import Event
from .rewriting import Unusable, rewrite_event, rewrite_tail
from .spam import find_spam, phrase


def by_relation() -> dict[str, list[str]]:
    """Return an empty list of sentences for each relation."""
    return {relation: [] for relation in RELATIONS}


class Blocker(TypedDict):
    """A sentence that fits an anchor, with the anchor's tails that it contradicts."""

    sentence: str
    blocks: list[str]


@dataclass
class Anchor:
    """An event in the first person, with all that ANION says of it.

    Attributes:
        kind: The ANION file that it was first seen in.
        originals: The anchors that it was written against, each with the kind of that negation.
    """

    text: str
    kind: str
    positives: dict[str, list[str]] = field(default_factory=by_relation)
    negatives: dict[str, list[str]] = field(default_factory=by_relation)
    originals: dict[str, str] = field(default_factory=dict)
    opposites: list[str] = field(default_factory=list)
    blockers: list[Blocker] = field(default_factory=list)

    def tails(self) -> Iterator[str]:
        """Yield the positive sentences of all relations."""
        return chain.from_iterable(self.positives.values())


@dataclass
class Tally:
    """How many events, tails and pairs of opposites met each fate: "kept", or the reason for dropping them."""

    events: Counter[str] = field(default_factory=Counter)
    tails: Counter[str] = field(default_factory=Counter)
    opposites: Counter[str] = field(default_factory=Counter)
    negatives: Counter[str] = field(default_factory=Counter)
    blockers: Counter[str] = field(default_factory=Counter)


def collect_anchors(splits: dict[str, list[Event]], tally: Tally) -> dict[str, list[Anchor]]:
    """Rewrite the events of each split, merging those that give the same sentence.

    An event that stands in several splits stays in the most held-out one, so that none of it is trained on.
    """
    anchors: dict[str, list[Anchor]] = {}
    held_out: set[tuple[str, ...]] = set()
    for split in reversed(splits):
        anchors[split] = _collect_split(splits[split], held_out, tally)
        held_out |= {key_words(anchor.text) for anchor in anchors[split]}
    return {split: anchors[split] for split in splits}


def _collect_split(events: list[Event], held_out: set[tuple[str, ...]], tally: Tally) -> list[Anchor]:
    spam = find_spam(events)
    anchors: dict[str, Anchor] = {}
    for event in events:
        try:
            text = rewrite_event(event.text)
            if key_words(text) in held_out:
                raise Unusable("also in a held-out split")
        except Unusable as reason:
            tally.events[str(reason)] += 1
            continue
        if text in anchors:
            tally.events["merged with an equal event"] += 1
        anchor = anchors.setdefault(text, Anchor(text, event.kind))
        for original in event.originals:
            try:
                anchor.originals.setdefault(rewrite_event(original), event.kind)
            except Unusable:
                tally.opposites["one side was dropped"] += 1
        for relation, positives in anchor.positives.items():
            for tail in event.tails[relation]:
                try:
                    positives.append(_new_sentence(tail, relation, positives, spam))
                except Unusable as reason:
                    tally.tails[str(reason)] += 1
    _restore_articles(list(anchors.values()), tally)
    return list(anchors.values())


def _restore_articles(anchors: list[Anchor], tally: Tally) -> None:
    """Mend "I want to go to store" where others wrote the same words with an article at least half as often."""
    counts = Counter(tail for anchor in anchors for tail in anchor.tails())
    fuller: dict[str, str] = {}
    for tail, count in counts.most_common():
        clipped = re.sub(r" (?:a|an|the)(?= )", "", tail)
        if clipped != tail and 2 * count >= counts[clipped] and not tail.startswith(("I am", "I feel")):
            fuller.setdefault(clipped, tail)
    for tails in (tails for anchor in anchors for tails in anchor.positives.values()):
        mended = list(dict.fromkeys(fuller.get(tail, tail) for tail in tails))
        tally.tails["repeat"] += len(tails) - len(mended)
        tails[:] = mended


def _new_sentence(tail: str, relation: str, known: list[str], spam: set[str]) -> str:
    if phrase(tail) in spam:
        raise Unusable("spam")
    sentence = rewrite_tail(tail, relation)
    if sentence.lower() in map(str.lower, known):
        raise Unusable("repeat")
    return sentence
