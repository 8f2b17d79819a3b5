"""Move a first-person sentence to another person, or into the past."""

import re

import lemminflect

from ..models.sentences import normalize
from .lexicon import MODALS, is_adverb, verb_forms
from .pronouns import FIRST, FORMS, Forms, Voice, plain, respelled, tokens

# With these, a fact reaches from the past into the present, or "used to" reads wrongly.
_TIMELESS = re.compile(r"\b(?:not|no|never|cannot|always|ever|only|still|now|been|since|old|from|born|used|last)\b")
_PLURAL = {"am": "are", "was": "were"}


def in_voice(sentence: str, voice: Voice) -> str:
    """Return a first-person sentence in another voice. A name stands once, and its pronoun afterwards.

    >>> in_voice("I want to walk my dog.", Voice("she", "Mara")), in_voice("I am tired.", Voice("you"))
    ('Mara wants to walk her dog.', 'You are tired.')
    """
    return (
        sentence
        if voice == FIRST
        else _moved(sentence, "" if voice.pronoun == "you" else voice.name, FORMS[voice.pronoun])
    )


def as_someone_else(sentence: str, subject: str, pronoun: str | None = None) -> str:
    """Return the sentence with `subject` in the speaker's place.

    Args:
        pronoun: "he" or "she", for later mentions. Without one, the subject is repeated.

    >>> as_someone_else("i never walk my dog when i am tired", "my aunt", "she")
    'My aunt never walks her dog when she is tired.'
    """
    return _moved(normalize(sentence), subject, FORMS[pronoun] if pronoun else _named(subject))


def _named(name: str) -> Forms:
    return Forms(name, name, f"{name}'s", f"{name}'s", name)


def _moved(sentence: str, name: str, later: Forms) -> str:
    found = tokens(sentence)
    words, changes = [plain(token) for token in found], dict[int, str]()
    for at, word in enumerate(words):
        own = "I" if word == "i" else word
        if own not in FORMS["I"] or (own == "mine" and words[at - 1] not in ("is", "are", "of", "be", "was")):
            continue
        forms = _named(name) if name and not changes and own != "myself" else later
        changes[at] = forms[FORMS["I"].index(own)]
        if own != "I":
            continue
        if forms.subject in ("you", "they"):
            verb = next((each for each in range(at + 1, len(words)) if not is_adverb(words[each])), at)
            changes |= {verb: _PLURAL[words[verb]]} if words[verb] in _PLURAL else {}
        elif (present := _present_verb(words, at)) is not None:
            changes[present] = "is" if words[present] == "am" else lemminflect.getInflection(words[present], "VBZ")[0]
    return respelled(sentence, found, changes)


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
