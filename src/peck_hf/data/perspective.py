"""Move a first-person sentence to another person, or into the past."""

import re

import lemminflect

from ..models.sentences import normalize
from .lexicon import MODALS, is_adverb, verb_forms

# With these, a fact reaches from the past into the present, or "used to" reads wrongly.
_TIMELESS = re.compile(r"\b(?:not|no|never|cannot|always|ever|only|still|now|been|since|old|from|born|used|last)\b")


def as_someone_else(sentence: str, subject: str, pronoun: str | None = None) -> str:
    """Return the sentence with `subject` in the speaker's place.

    Args:
        pronoun: "he" or "she", for later mentions. Without one, the subject is repeated.

    >>> as_someone_else("i never walk my dog when i am tired", "my aunt", "she")
    'My aunt never walks her dog when she is tired.'
    """
    own, other = {"he": ("his", "him"), "she": ("her", "her")}.get(pronoun or "", (f"{subject}'s", subject))
    first = {"i": subject, "my": f"{subject}'s", "me": subject}
    later = {"i": pronoun or subject, "my": own, "me": other, "myself": f"{other}self" if pronoun else subject}
    text = normalize(sentence)
    words, is_named = text[:-1].lower().split(), False
    for at, word in enumerate(words):
        if word == "i" and (verb := _present_verb(words, at)) is not None:
            words[verb] = "is" if words[verb] == "am" else lemminflect.getInflection(words[verb], "VBZ")[0]
        if word in later:
            words[at], is_named = (later if is_named else later | first)[word], True
    moved = " ".join(words)
    return moved[0].upper() + moved[1:] + text[-1]


def in_the_past(sentence: str) -> str | None:
    """Return a plain statement about the speaker's present as one about their past, or None for any other.

    >>> in_the_past("I'm a baker."), in_the_past("I have never baked.")
    ('I used to be a baker.', None)
    """
    words = normalize(sentence).split()
    if words[0] != "I" or len(words) < 3 or _present_verb(words, 0) != 1 or _TIMELESS.search(" ".join(words)):
        return None
    if {"I", "and", "but"} & set(words[1:]) or {"VBN", "VBG"} & set(verb_forms(words[2].strip("."))):
        return None
    return " ".join(["I used to", "be" if words[1] == "am" else words[1], *words[2:]])


def _present_verb(words: list[str], subject: int) -> int | None:
    for at in range(subject + 1, len(words)):
        forms = verb_forms(words[at])
        if words[at] not in MODALS and {"VB", "VBP"} & set(forms) and words[at] not in ("still", "even"):
            return at
        if not is_adverb(words[at]):
            break
    return None
