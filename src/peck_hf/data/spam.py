"""Tails that were pasted under event after event, found by how they are spread."""

import re
from collections import Counter

from .anion import Event
from .lexicon import parts_of_speech, verb_forms

_MIN_REPEATS = 5
_MIN_FLOOD_REPEATS = 20
_FLOOD_SHARE = 0.2


def phrase(tail: str) -> str:
    """Return a tail without its case, punctuation and leading "to"."""
    return " ".join(re.findall(r"\w+", tail.lower())).removeprefix("to ")


def find_spam(events: list[Event]) -> set[str]:
    """Return the `phrase` of each pasted tail.

    A paste ignores the question. So it is an action that is often given as a feeling or a trait, or as both the wish
    and the need of one event, or it stands under a fifth of a file's events. Single words are exempt, since "happy"
    really does follow from that many.
    """
    seen: Counter[str] = Counter()
    misplaced: Counter[str] = Counter()
    by_kind: Counter[tuple[str, str]] = Counter()
    for event in events:
        said = {name: {text for text in map(phrase, tails) if " " in text} for name, tails in event.tails.items()}
        states = said["xAttr"] | said["xReact"]
        misplaced.update(set(filter(_is_action, states)) | (said["xWant"] & said["xNeed"]))
        for text in set().union(*said.values()):
            seen[text] += 1
            by_kind[event.kind, text] += 1
    sizes = Counter(event.kind for event in events)
    spam = {text for text, count in misplaced.items() if count >= max(_MIN_REPEATS, seen[text] / 3)}
    floods = {kind: max(_MIN_FLOOD_REPEATS, _FLOOD_SHARE * size) for kind, size in sizes.items()}
    return spam | {text for (kind, text), count in by_kind.items() if count >= floods[kind]}


def _is_action(text: str) -> bool:
    verb, second = text.split()[:2]
    if verb in ("like", "be", "feel") or "ADJ" in parts_of_speech(verb):
        return False
    return (
        set(verb_forms(verb)) <= {"VB", "VBP"}
        and "VB" in verb_forms(verb)
        and second in ("a", "an", "the", "for", "to")
    )
