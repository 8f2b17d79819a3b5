"""ATOMIC, which is ANION's affirmative events, in the first person and along all nine relations."""

import re
from dataclasses import replace
from pathlib import Path

from ..models.sentences import OTHER_RELATIONS, is_harmful
from .anchors import Tally, collect_anchors
from .anion import Event, read_anion
from .rewriting import MAX_WORDS, NO_TAIL, Unusable, rewrite_event


def read_atomic(anion: str | Path) -> dict[str, dict[str, list[str]]]:
    """Return each training event with its tails by relation, each after its relation's opening.

    Unlike silver profiles, it keeps events with another person or a blank, and no judge filters it.
    """
    splits = {
        split: [_with_strangers(event) for event in events if split != "train" or event.kind == "original"]
        for split, events in read_anion(anion).items()
    }
    tails = {anchor.text: anchor.positives for anchor in collect_anchors(splits, Tally())["train"]}
    for event in splits["train"]:
        try:
            own = tails[rewrite_event(event.text)]
        except Unusable, KeyError:
            continue  # it is no anchor
        for relation, written in event.other_tails.items():
            new = [f"{OTHER_RELATIONS[relation]} {text}." for text in map(_phrase, written) if text]
            own[relation] = list(dict.fromkeys(own.get(relation, []) + new))
    return tails


def _with_strangers(event: Event) -> Event:
    tails = {relation: list(map(_fill_in, own)) for relation, own in event.tails.items()}
    return replace(event, text=_fill_in(event.text), tails=tails)


def _fill_in(text: str) -> str:
    """Write "someone" for PersonY and PersonZ, and "something" for a blank."""
    text = re.sub(r"(?i)(?:\b(?:an?|the|every|\w+'s) )?_{2,}", "something", text)
    return re.sub(r"(?i)\bperson ?[yz]\b", "someone", text)


def _phrase(tail: str) -> str:
    """Return a tail much as it was written, or nothing if it is empty, harmful or more than one phrase."""
    text = " ".join(_fill_in(tail).lower().split()).strip(' .!,;"')
    text = re.sub(r"\bperson ?x('?s)?\b", lambda found: "my" if found[1] else "me", text)
    is_phrase = re.fullmatch(r"\w[\w ',-]*", text) and len(text.split()) <= MAX_WORDS
    return text if is_phrase and text not in NO_TAIL and not is_harmful(text) else ""
