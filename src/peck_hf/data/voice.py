"""The person that a profile is written in. The models read only the first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from .pronouns import FIRST, FORMS, Voice, words_outside_quotes

# Its lexicon takes seconds to load, and a first-person profile needs none of it.
lazy from . import retelling

_OWN_WORDS = frozenset(["i", "i'm", "im", "i've", "ive", "i'd", "i'll", "me", "my", "myself", "we", "we're", "our"])


def is_first_person(sentence: str) -> bool:
    """Tell whether a sentence says "I" or "my" outside quotation marks."""
    return not _OWN_WORDS.isdisjoint(words_outside_quotes(sentence))


def voice_of(profile: Sequence[str], name: str = "") -> Voice:
    """Return whom a profile is about, given their name if that is known. In doubt it is the first person.

    >>> voice_of(["Mara is a nurse.", "She hates dogs."]), voice_of(["I have a son.", "He is five."]).pronoun
    (Voice(pronoun='she', name='Mara', is_guessed=False), 'I')
    """
    own = sum(map(is_first_person, profile))
    openings = Counter(next(iter(words_outside_quotes(each)), "").partition("'")[0] for each in profile)
    addressed = sum(openings[form] for form in set(FORMS["you"]))
    named = sum(name in each for each in profile) if name else 0
    if own and own >= max(addressed, named):
        return FIRST
    name = name or retelling.subject_name(profile)
    described = sum(openings[form] for form in {*FORMS["he"], *FORMS["she"]})
    described += sum(each.lstrip().startswith(name) for each in profile) if name else 0
    if addressed > described:
        return Voice("you")
    pronoun = retelling.own_pronoun(profile)
    if name or pronoun or retelling.is_description(profile[0]):
        return Voice(pronoun or "they", name, is_guessed=not pronoun)
    return Voice("you") if any({"you", "your"} & set(words_outside_quotes(each)) for each in profile) else FIRST


def in_first_person(profile: Sequence[str], name: str = "") -> list[str]:
    """Return a profile as its subject would say it, sentence for sentence."""
    return list(_retold(tuple(profile), name)) if profile else []


@lru_cache(1024)
def _retold(profile: tuple[str, ...], name: str) -> Sequence[str]:
    voice = voice_of(profile, name)
    return profile if voice == FIRST else retelling.as_first_person(profile, voice)


def each_in_first_person(personas: Sequence[str]) -> list[str]:
    """Retell sentences about many people, each by itself. A list that is mostly in the first person stays as it is."""
    if 2 * sum(map(is_first_person, personas)) >= len(personas):
        return list(personas)
    return [in_first_person([persona])[0] for persona in personas]


def origins(said: Sequence[str], written: Sequence[str]) -> dict[str, str]:
    """Map each retold sentence to the first that it comes from."""
    return dict(reversed(list(zip(said, written, strict=True))))


def said_by(sentence: str, voice: Voice) -> str:
    """Return a further sentence about a profile's subject in the first person, unless they say it themselves."""
    is_theirs = voice == FIRST or is_first_person(sentence) or sentence.rstrip().endswith("?")
    return sentence if is_theirs else retelling.as_first_person([sentence], voice)[0]


def expansions_in_first_person(expansions: Sequence[Mapping[str, Any]], profile: Sequence[str]) -> list[Any]:
    """Return what `peck expand` wrote for a profile as the models wrote it."""
    if all(is_first_person(each["text"]) for each in expansions):
        return list(expansions)
    anchors = dict(zip(profile, in_first_person(profile), strict=True))
    return [
        {**each, "text": in_first_person([each["text"]])[0], "anchor": anchors.get(each["anchor"], each["anchor"])}
        for each in expansions
    ]
