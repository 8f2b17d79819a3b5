"""The judge's part in silver profiles: filter tails, and align opposites so that they swap tails as negatives."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from ..models.judge import Pair
from ..models.sentences import key_words, tail_words
from .anchors import Anchor, Tally
from .lexicon import FUNCTION_WORDS, parts_of_speech

#: Tells, for each (premise, hypothesis) pair, whether it is a contradiction.
Contradicts = Callable[[Sequence[Pair]], list[bool]]

_NEGATORS = frozenset(["not", "no", "never", "without", "cannot"])


def make_silver(anchors: list[Anchor], contradicts: Contradicts, tally: Tally) -> list[Anchor]:
    """Return the anchors of one split that keep a tail, with their positives filtered and their negatives filled in."""
    own_tails = {anchor.text: {tail_words(tail) for tail in anchor.tails()} for anchor in anchors}
    _filter_tails(anchors, contradicts, tally)
    kept = [anchor for anchor in anchors if any(anchor.tails())]
    tally.events.update({"kept": len(kept), "no usable tail": len(anchors) - len(kept)})
    for first, second in _opposites(kept, contradicts, tally):
        _add_negatives(first, second, own_tails[first.text], tally)
        _add_negatives(second, first, own_tails[second.text], tally)
    return kept


def is_alternative(first: str, second: str) -> bool:
    """Tell whether two events share their verb and differ in nouns or a detail, so that one person can do both.

    >>> is_alternative("I call my sister.", "I call my brother."), is_alternative("I love cats.", "I hate cats.")
    (True, False)
    """
    ours, theirs = key_words(first), key_words(second)
    if ours[:2] != theirs[:2] or ours[1:2] == ("am",):
        return False
    changes = [spans for tag, *spans in SequenceMatcher(None, ours, theirs).get_opcodes() if tag != "equal"]
    sides = [
        [word for change in changes for word in words[change[at] : change[at + 1]]]
        for words, at in ((ours, 0), (theirs, 2))
    ]
    if _NEGATORS & {*sides[0], *sides[1]}:
        return False
    if not all(sides):
        return True
    # "good" against "bad", "up" against "down" and "lose" against "win" are real opposites.
    are_modifiers = all(map(_is_modifier, sides[0] + sides[1]))
    return not (are_modifiers or any(all(map(_is_only_verb, side)) for side in sides))


def _is_only_verb(word: str) -> bool:
    return parts_of_speech(word) - {"ADJ"} == {"VERB"}


def _is_modifier(word: str) -> bool:
    return word in FUNCTION_WORDS or bool(parts_of_speech(word) & {"ADJ", "ADV"})


def _filter_tails(anchors: list[Anchor], contradicts: Contradicts, tally: Tally) -> None:
    pairs = [(anchor.text, tail) for anchor in anchors for tail in anchor.tails()]
    clashing = {pair for pair, clashes in zip(pairs, contradicts(pairs), strict=True) if clashes}
    tally.tails.update({"kept": len(pairs) - len(clashing), "contradicts its event": len(clashing)})
    for anchor in anchors:
        for tails in anchor.positives.values():
            tails[:] = [tail for tail in tails if (anchor.text, tail) not in clashing]


def _opposites(anchors: list[Anchor], contradicts: Contradicts, tally: Tally) -> list[tuple[Anchor, Anchor]]:
    """Pair each negated event with its original. Only commonsense contradictions need checking."""
    by_text = {anchor.text: anchor for anchor in anchors}
    certain, doubtful = [], []
    for anchor in anchors:
        for original, kind in anchor.originals.items():
            if original not in by_text:
                tally.opposites["one side was dropped"] += 1
            elif key_words(original) == key_words(anchor.text):
                tally.opposites["the same event"] += 1
            elif kind != "commonsense_contradict":
                certain.append((anchor.text, original))
            elif is_alternative(anchor.text, original):
                tally.opposites["mere alternatives, by their words"] += 1
            else:
                doubtful.append((anchor.text, original))
    forward, backward = contradicts(doubtful), contradicts([(second, first) for first, second in doubtful])
    confirmed = [pair for pair, *clashes in zip(doubtful, forward, backward, strict=True) if all(clashes)]
    tally.opposites.update(
        {"kept": len(certain) + len(confirmed), "mere alternatives, by the judge": len(doubtful) - len(confirmed)}
    )
    return [(by_text[first], by_text[second]) for first, second in certain + confirmed]


def _add_negatives(anchor: Anchor, opposite: Anchor, own_tails: set[tuple[str, ...]], tally: Tally) -> None:
    if opposite.text in anchor.opposites:
        return
    anchor.opposites.append(opposite.text)
    for relation, negatives in anchor.negatives.items():
        for tail in opposite.positives[relation]:
            if tail_words(tail) in own_tails:
                tally.negatives["also a positive"] += 1
            elif tail in negatives:
                tally.negatives["repeat"] += 1
            else:
                tally.negatives["kept"] += 1
                negatives.append(tail)
