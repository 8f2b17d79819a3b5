"""The person that a profile is written in. The models read only the first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..models.sentences import unformatted
from .pronouns import FIRST, FORMS, Voice, words_outside_quotes

# Their lexicon takes seconds to load, and a first-person profile needs none of it.
lazy from . import grammar, retelling, subjects

_OWN_WORDS = frozenset(["i", "i'm", "im", "i've", "ive", "i'd", "i'll", "me", "my", "myself", "we", "we're", "our"])


def is_first_person(sentence: str) -> bool:
    """Tell whether a sentence says "I" or "my" outside quotation marks."""
    return not _OWN_WORDS.isdisjoint(words_outside_quotes(sentence))


def voice_of(profile: Sequence[str], name: str = "") -> Voice:
    """Return whom a profile is about, given their name if that is known. In doubt it is the first person.

    >>> voice_of(["Mara is a nurse.", "She hates dogs."]), voice_of(["I have a son.", "He is five."]).pronoun
    (Voice(pronoun='she', name='Mara', is_guessed=False), 'I')
    """
    sentences = tuple(map(unformatted, profile))
    return _voice(tuple(each for each in sentences if not each.startswith("#")) or sentences, name)


@lru_cache(1024)
def _voice(profile: tuple[str, ...], name: str) -> Voice:
    read = [words_outside_quotes(each) for each in profile]
    openings = Counter(words[0].partition("'")[0] for words in read if words)
    own, speaking = sum(map(is_first_person, profile)), openings["i"] + openings["my"]
    named = sum(name in each for each in profile) if name else 0
    is_addressed = bool({"you", "your", "you're"} & set(read[0][:1]))
    if speaking and not (is_addressed and openings["you"] + openings["your"] >= speaking) and speaking >= named:
        return FIRST
    if own == len(profile) and not (is_addressed or named):
        return FIRST
    called = subjects.subject_name(profile)
    if is_addressed and (not named or (called and called in name)):
        return Voice("you", name or called)
    pronoun, name = subjects.own_pronoun(profile), name or called
    is_described = (
        name
        or grammar.is_description(profile[0])
        or (pronoun and set(FORMS[pronoun]) & {word.partition("'")[0] for word in read[0]})
    )
    if is_described and own <= len(profile) / 2 + named:
        return Voice(pronoun or "they", name, is_guessed=not pronoun)
    return Voice("you") if not own and (openings["you"] or {"you", "your"} & set(read[0])) else FIRST


def in_first_person(profile: Sequence[str], name: str = "") -> list[str]:
    """Return a profile as its subject would say it, sentence for sentence."""
    return list(_retold(tuple(profile), name)) if profile else []


@lru_cache(1024)
def _retold(profile: tuple[str, ...], name: str) -> Sequence[str]:
    voice = voice_of(profile, name)
    return profile if voice == FIRST else retelling.as_first_person(list(map(unformatted, profile)), voice)


def each_in_first_person(personas: Sequence[str]) -> list[str]:
    """Retell sentences about many people, each by itself. A list that is mostly in the first person stays as it is."""
    if 2 * sum(map(is_first_person, personas)) >= len(personas):
        return list(personas)
    return [in_first_person([persona])[0] for persona in personas]


def origins(said: Sequence[str], written: Sequence[str]) -> dict[str, str]:
    """Map each retold sentence to the first that it comes from."""
    return dict(reversed(list(zip(said, written, strict=True))))


def said_by(sentence: str, voice: Voice) -> str:
    """Return a further sentence in the first person, if it begins with the subject of a profile in this voice."""
    opening = next(iter(words_outside_quotes(sentence)), "").partition("'")[0]
    if voice.is_guessed and opening in ("he", "she"):
        voice = Voice(opening, voice.name)
    is_about = opening in FORMS[voice.pronoun] or opening in words_outside_quotes(voice.name)
    is_retold = voice != FIRST and is_about and not (sentence.rstrip().endswith("?") or is_first_person(sentence))
    return retelling.as_first_person([unformatted(sentence)], voice)[0] if is_retold else sentence


def expansions_in_first_person(
    expansions: Sequence[Mapping[str, Any]], profile: Sequence[str], name: str = ""
) -> list[Any]:
    """Return what `peck expand` wrote for a profile as the models wrote it."""
    if not expansions or (voice := voice_of(profile, name)) == FIRST:
        return list(expansions)
    anchors, voice = dict(zip(profile, in_first_person(profile, name), strict=True)), voice._replace(is_guessed=False)
    return [
        {**each, "text": said_by(each["text"], voice), "anchor": anchors.get(each["anchor"], each["anchor"])}
        for each in expansions
    ]
