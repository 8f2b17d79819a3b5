"""The judge's training pairs: Dialogue NLI, and what it lacks."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from ..data.anchors import Anchor
from ..data.dnli import LabelledPair
from ..data.facts import Topic
from ..data.perspective import as_someone_else, in_the_past
from ..models.sentences import normalize

#: The label of a pair that is known only not to be a contradiction.
COMPATIBLE = "compatible"

_PEOPLE = {
    "he": "brother father dad son uncle husband boyfriend grandfather nephew friend boss neighbor cousin roommate",
    "she": "sister mother mom daughter aunt wife girlfriend grandmother niece friend coworker teacher partner",
}
# Having a relative at all can contradict a fact about family or company, whatever is said of them.
_ABOUT_PEOPLE = frozenset(
    " ".join([*_PEOPLE.values(), "child children kid sibling parent family married single alone orphan widow"]).split()
)


@dataclass
class Sources:
    """What pairs are drawn from."""

    dnli: list[LabelledPair]
    profiles: list[list[str]]
    topics: list[Topic]
    anchors: list[Anchor]

    def split(self, share: float, rng: random.Random) -> tuple[Sources, Sources]:
        """Return a part to train on and one to hold out. Sentences recur across pairs, so it divides sentences."""

        def some[Item](items: Sequence[Item]) -> list[Item]:
            return rng.sample(items, int(len(items) * share))

        hypotheses = set(some(sorted({normalize(pair.hypothesis) for pair in self.dnli})))
        dnli = [pair for pair in self.dnli if normalize(pair.hypothesis) in hypotheses]
        # Persona-Chat has each persona about ten times, with a sentence more or less.
        profiles = some(self.profiles)[::10]
        in_profiles = {sentence for profile in profiles for sentence in profile}
        topics, anchors = some(self.topics), some(self.anchors)
        in_anchors = {anchor.text for anchor in anchors}
        return Sources(
            [pair for pair in self.dnli if not hypotheses & {normalize(pair.premise), normalize(pair.hypothesis)}],
            [[sentence for sentence in profile if sentence not in in_profiles] for profile in self.profiles],
            [topic for topic in self.topics if topic not in topics],
            [anchor for anchor in self.anchors if anchor.text not in in_anchors],
        ), Sources(dnli, profiles, topics, anchors)


def dnli_pairs(dnli: list[LabelledPair], passes: int) -> list[LabelledPair]:
    """Return each pair once a pass, turned round in every other pass unless it is an entailment."""
    return [
        _turned(pair) if number % 2 and pair.label != "entailment" else pair
        for number in range(passes)
        for pair in dnli
    ]


def topic_pairs(topics: list[Topic], passes: int, rng: random.Random) -> list[LabelledPair]:
    """Return each statement once a pass, with the next wording of its fact."""
    pairs = []
    for topic in topics:
        labelled = {"contradiction": topic.contradict, COMPATIBLE: topic.fit, "entailment": topic.follow}
        for label, statements in labelled.items():
            for at, statement in enumerate(statements):
                for number in range(passes):
                    pair = LabelledPair(topic.facts[(at + number) % len(topic.facts)], statement, label)
                    pairs.append(_turned(pair) if label != "entailment" and rng.random() < 0.4 else pair)
    return pairs


def profile_pairs(profiles: list[list[str]], count: int, rng: random.Random) -> list[LabelledPair]:
    """Return pairs from within real profiles, whose authors wrote them to fit together."""
    pairs = sorted(
        {(first, second) for own in profiles for first in own[:10] for second in own[:10] if first != second}
    )
    return [LabelledPair(*pair, COMPATIBLE) for pair in rng.sample(pairs, min(count, len(pairs)))]


def tail_pairs(anchors: list[Anchor], count: int, rng: random.Random) -> list[LabelledPair]:
    """Return affirmative events with their own tails. Those of negated events too often describe the original."""
    pairs = [(anchor.text, tail) for anchor in anchors if anchor.kind == "original" for tail in anchor.tails()]
    return [LabelledPair(*pair, COMPATIBLE) for pair in rng.sample(pairs, min(count, len(pairs)))]


def unrelated_pairs(sources: Sources, count: int, rng: random.Random) -> list[LabelledPair]:
    """Return sentences paired at random, which a stock NLI model takes for contradictions.

    Half are a persona sentence and one of ANION's tails. The others are a fact and a statement that contradicts a fact
    of another area, so that no statement tells the label alone.
    """
    personas = sorted({sentence for profile in sources.profiles for sentence in profile})
    tails = [tail for anchor in sources.anchors for tail in anchor.tails()]
    pairs = [(rng.choice(personas), rng.choice(tails)) for _ in range(count // 2 if personas and tails else 0)]
    if len({topic.area for topic in sources.topics if topic.contradict}) > 1:
        while len(pairs) < count:
            first, second = rng.sample(sources.topics, 2)
            if first.area != second.area and second.contradict:
                pairs.append((rng.choice(first.facts), rng.choice(second.contradict)))
    labelled = [LabelledPair(*pair, "neutral") for pair in pairs]
    return [_turned(pair) if rng.random() < 0.3 else pair for pair in labelled]


def moved_pairs(pairs: list[LabelledPair], count: int, rng: random.Random) -> list[LabelledPair]:
    """Return contradictions about the speaker, rewritten to teach whose fact it is, and when it held.

    With one side given to somebody else or put in the past, a pair is neutral. With both sides given to the same
    person, it is still a contradiction.
    """
    usable = [pair for pair in dict.fromkeys(pairs) if pair.label == "contradiction" and all(map(_is_own, pair[:2]))]
    moved = []
    for first, second, _ in rng.choices(usable, k=count) if usable else ():
        pronoun = rng.choice(sorted(_PEOPLE))
        person, another = (f"my {name}" for name in rng.sample(_PEOPLE[pronoun].split(), 2))
        theirs, past = as_someone_else(first, person, pronoun), in_the_past(first)
        options = [
            LabelledPair(theirs, second, "neutral"),
            LabelledPair(theirs, as_someone_else(second, person, pronoun), "contradiction"),
            LabelledPair(theirs, as_someone_else(second, another, pronoun), "neutral"),
            LabelledPair(past or first, second, "neutral"),
        ]
        can_have_changed = past is not None and "never" not in second.lower()
        pair = rng.choices(options, [4, 3, 1, 6 * can_have_changed])[0]
        moved.append(_turned(pair) if rng.random() < 0.5 else pair)
    return moved


def _is_own(sentence: str) -> bool:
    """Tell whether a sentence is one short statement about the speaker alone."""
    words = normalize(sentence)[:-1].split()
    is_simple = words[0] == "I" and len(words) <= 10 and all(word.isalnum() for word in words)
    return is_simple and not any(word.removesuffix("s") in _ABOUT_PEOPLE for word in words)


def _turned(pair: LabelledPair) -> LabelledPair:
    return LabelledPair(pair.hypothesis, pair.premise, pair.label)
