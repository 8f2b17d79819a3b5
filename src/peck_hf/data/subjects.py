"""Whom a profile that is not in the first person is about: their name and their pronoun."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from .grammar import is_description, is_singular_verb, skip_adverbs
from .lexicon import FUNCTION_WORDS, MODALS, is_adverb, noun_number, parts_of_speech, verb_forms
from .pronouns import FORMS, plain, tokens, words_outside_quotes

RELATIVES = {
    "he": "father|dad|brother|son|husband|uncle|nephew|boyfriend|grandfather|grandpa|grandson",
    "she": "mother|mom|mum|sister|daughter|wife|aunt|niece|girlfriend|grandmother|grandma|granddaughter",
}

_WORD = r"[^\W\d_a-z][\w-]*"
_NAME = re.compile(rf"(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?{_WORD}(?: (?:(?:van|von|de|of|the) )?{_WORD})*")
_STAND_IN = re.compile(r"(?:The|This) (?:character|individual|persona?|user)\b|\{\{char\}\}")
_INTRODUCTION = re.compile(rf"(?:Meet|This is|You are|You're|(?i:name):) +({_NAME.pattern})(?=[,.!]|$)")


def subject_name(profile: Sequence[str]) -> str:
    """Return the name that a profile's first sentence, or its "Name:" line, gives its subject, or "".

    An everyday word is a name only if it is the subject again, or a pronoun for it follows.
    """
    for sentence in (profile[0], *(each for each in profile if each.lower().startswith("name:"))):
        if introduced := _INTRODUCTION.match(sentence):
            return introduced[1]
    name = _leading_name(profile[0])
    is_again = any(_leading_name(sentence) == name for sentence in profile[1:])
    is_likely = " " in name or not parts_of_speech(name) or is_again or own_pronoun(profile)
    return name if is_likely else ""


def _leading_name(sentence: str) -> str:
    """Return a capitalised subject at the start of a sentence, or after its first comma."""
    for clause in (sentence, sentence.partition(", ")[2]):
        if not (found := _STAND_IN.match(clause) or _NAME.match(clause)):
            continue
        first, rest = found[0].split()[0].lower(), [plain(token) for token in tokens(clause[found.end() :])]
        is_word = first in {*FUNCTION_WORDS, *FORMS, "there"} - MODALS or is_adverb(first)
        if (is_word and found.re is _NAME) or ":" in rest[:2] or _is_thing(first, rest):
            continue
        is_apposed = rest[:1] == [","] and any(word in ("a", "an", "the") or word.isdecimal() for word in rest[1:2])
        if is_apposed or rest[:2] == ["'", "s"] or is_singular_verb(rest, skip_adverbs(rest, 0)):
            return found[0]
    return ""


def _is_thing(subject: str, rest: list[str]) -> bool:
    """Tell whether a subject is not the person, as in "Music helps him relax" and "Paris is her home"."""
    return rest[1:2] in (["him"], ["her"], ["his"]) and (rest[0] in ("is", "was") or bool(parts_of_speech(subject)))


def own_pronoun(profile: Sequence[str]) -> str | None:
    """Return the pronoun that a profile uses for its subject, if it uses one."""
    counts: Counter[str] = Counter()
    # What a sentence such as "A mother of two, Ann runs" begins with is the subject, and nobody else.
    read = [words_outside_quotes(f"is {each}" if is_description(each.partition(", ")[0]) else each) for each in profile]
    for before, words in pairwise([[], *read]):
        for at, word in enumerate(words):
            for pronoun in ("he", "she", "they"):
                if word.partition("'")[0] in FORMS[pronoun] and (
                    counts[pronoun] or not _has_antecedent(before + words[:at], pronoun)
                ):
                    counts[pronoun] += 1
    if counts["he"] or counts["she"]:
        del counts["they"]
    return max(counts, key=counts.__getitem__, default=None)


def _has_antecedent(words: list[str], pronoun: str) -> bool:
    """Tell whether these words mention somebody else whom a pronoun could mean, unlike "is a mother" or "likes"."""
    if pronoun == "they":
        return any(
            noun_number(word) == "plural" and (at != 1 or "VBZ" not in verb_forms(word))
            for at, word in enumerate(words)
        )
    text = re.sub(r"\b(?:is|was|as|am|are) (?:an?|the|your) (?:[\w-]+ ){0,2}\w+(?: and \w+)?", "", " ".join(words))
    return bool(re.search(rf"\b(?:{RELATIVES[pronoun]})\b", text))
