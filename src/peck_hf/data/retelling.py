"""Retell second- and third-person prose in the first person, by rules of word order and a lexicon."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ..models.profile import MAX_SENTENCE_CHARACTERS
from . import lexicon
from .grammar import AUXILIARIES, SELF, agreeing, further_verbs, is_description, is_noun, is_singular_verb, skip_adverbs
from .lexicon import CONJUNCTIONS, FUNCTION_WORDS, PREPOSITIONS, SUBORDINATORS, parts_of_speech, verb_forms
from .pronouns import FORMS, Voice, plain, respelled, tokens, words_outside_quotes
from .subjects import RELATIVES

_NAMING = re.compile(
    r"(?:\bname is|\bnamed|\bcalled|\bknown as|\b(?:s?he is|this is|(?:they|you) are|you're|meet)|\bname:) $",
    re.IGNORECASE,
)
_LABEL = re.compile(r"([A-Za-z]+(?: [a-z]+)?): +(\S.*)", re.DOTALL)
_USER = re.compile(r"\{\{user\}\}", re.IGNORECASE)
_OPENERS = CONJUNCTIONS | SUBORDINATORS | {"so", "once", "until", "unless", "whenever", "before", "after", "now"}


def as_first_person(profile: Sequence[str], voice: Voice) -> list[str]:
    """Return each sentence as its subject would say it.

    >>> as_first_person(["Mara is a nurse and loves her job.", "Dogs scare her."], Voice("she", "Mara"))
    ['I am a nurse and love my job.', 'Dogs scare me.']
    """
    # After "Her sister is a pilot." or "Her cat is called Tia.", "She" is that one.
    other = re.compile(
        rf"\s*\S+ (?:\w+ )?(?:{RELATIVES.get(voice.pronoun, '(?!)')})\b|.*\b(?:called|named) [A-Z]\w+\.$"
    )
    retold = []
    for before, sentence in pairwise(["", *profile]):
        opening = words_outside_quotes(before)[:1]
        is_about_other = opening and (opening[0] in ("his", "her") or opening[0].endswith("'s")) and other.match(before)
        own = (
            voice._replace(is_guessed=True)
            if is_about_other and words_outside_quotes(sentence)[:1] == [voice.pronoun]
            else voice
        )
        said = _retold(_with_subject(_marked(_USER.sub("the user", sentence.strip()), voice.name), voice), own)
        retold.append(said if len(said) <= MAX_SENTENCE_CHARACTERS else sentence)
    return retold


def _marked(sentence: str, name: str) -> str:
    """Put `SELF` for each mention of a name, or of one of its words that is not part of somebody else's."""
    if not name:
        return sentence
    parts = [re.escape(part) for part in name.split() if _may_stand_alone(part)]
    alone = rf"|(?:{'|'.join(parts)})(?! [A-Z])" if parts and " " in name else ""

    def mark(found: re.Match[str]) -> str:
        before = sentence[: found.start()]
        after = [plain(token) for token in tokens(sentence[found.end() :])]
        is_subject = after[:1] in (["'"], [","], ["and"]) or is_singular_verb(after, skip_adverbs(after, 0))
        is_word = not before and (parts_of_speech(found[0]) or found[0].lower() in FUNCTION_WORDS) and not is_subject
        is_anothers = is_word or (found[0] != name and re.search(r"\S [A-Z]\w+ $", before))
        return found[0] if is_anothers or _NAMING.search(before) or before.count('"') % 2 else SELF

    return re.sub(rf"(?<!\w)(?:{re.escape(name)}{alone})(?![\w-])", mark, sentence)


def _may_stand_alone(part: str) -> bool:
    return part[0].isupper() and not part.endswith(".") and part.lower() not in FUNCTION_WORDS


def _with_subject(sentence: str, voice: Voice) -> str:
    """Make a whole sentence of a note such as "Loves tea", "Brave, loyal", "Age: 24" or "Mara, a nurse, sings"."""
    if aged := re.fullmatch(rf"{SELF}, (\d+), (.*)", sentence, re.DOTALL):
        return f"{SELF} is {aged[1]} years old and {aged[2]}"
    if apposed := re.fullmatch(rf"{SELF}, ((?:an?|the) [^,]+), (.*)", sentence, re.DOTALL):
        return f"{SELF} is {apposed[1]} and {apposed[2]}"
    if label := _LABEL.fullmatch(sentence):
        is_verb = "VBZ" in verb_forms(label[1]) and not is_noun(label[1])
        return f"{SELF} {label[1].lower()} {label[2]}" if is_verb else f"{SELF}'s {label[1].lower()}: {label[2]}"
    words, lowered = words_outside_quotes(sentence), sentence[:1].lower() + sentence[1:]
    if not words or sentence.startswith(SELF) or voice.pronoun == "you":
        return sentence
    traits = [each.split() for each in re.split(r",|;| and ", sentence.rstrip(".")) if each.strip()]
    if is_description(sentence) or _are_traits(traits):
        return f"{SELF} is {lowered}"
    has_own_verb = any(word in AUXILIARIES or word in CONJUNCTIONS or "VB" in verb_forms(word) for word in words[1:2])
    is_note = "VBZ" in verb_forms(words[0]) and not (has_own_verb and is_noun(words[0]))
    return f"{SELF} {lowered}" if is_note and SELF not in sentence and words[-1] not in ("him", "her") else sentence


def _retold(sentence: str, voice: Voice) -> str:
    found = tokens(sentence)
    words, changes, own_verbs = [plain(token) for token in found], dict[int, str](), set[int]()
    for at, word in enumerate(words):
        if word == SELF and words[at + 1 : at + 3] == ["'", "s"]:
            changes |= {at: "my", at + 1: "", at + 2: ""}
            continue
        stem, _, ending = word.partition("'")
        if voice.pronoun == "you" and stem in ("i", "me", "my"):
            changes |= _as_listener(words, at)
            continue
        if word != SELF and (voice.is_guessed or stem not in FORMS[voice.pronoun]):
            continue
        if ending:
            changes[at] = _contracted(ending, words, at)
            changes |= dict(further_verbs(words, at, voice.pronoun in ("he", "she")))
        elif (new := _first_person_form(words, at, voice)) == "me" and at - 1 in own_verbs and word != SELF:
            continue  # in "He treats him well", that is somebody else
        elif new == "I":
            is_singular, verb = word not in ("you", "they"), skip_adverbs(words, at + 1)
            changes[at] = new
            own_verbs.add(verb)
            if verb < len(words) and (words[verb] in AUXILIARIES or is_singular):
                changes |= agreeing(words, verb)
            changes |= dict(further_verbs(words, verb, is_singular))
        else:
            changes[at] = new
    return respelled(sentence, found, changes).replace(SELF, voice.name)


def _as_listener(words: list[str], at: int) -> dict[int, str]:
    """The "I" who writes "You are my coach" becomes the coach's "you"."""
    stem, _, ending = words[at].partition("'")
    if stem != "i":
        return {at: "your" if stem == "my" else "you"}
    verb = {"am": "are", "was": "were"}.get(words[min(at + 1, len(words) - 1)])
    return {at: f"you'{ending.replace('m', 're')}" if ending else "you"} | ({at + 1: verb} if verb else {})


def _contracted(ending: str, words: list[str], at: int) -> str:
    participle, following = [*words[skip_adverbs(words, at + 1) :], "", ""][:2]
    has_object = "VBN" in verb_forms(participle) and following in lexicon.DETERMINERS | lexicon.PRONOUNS
    if ending == "s" and (participle in ("been", "got", "had") or has_object):
        return "I have"
    return "I am" if ending in ("s", "re") else f"I'{ending}"


def _first_person_form(words: list[str], at: int, voice: Voice) -> str:
    word, before = words[at], words[at - 1] if at else ""
    following = words[at + 1 : at + 3]
    if word in (SELF, "you"):
        return "I" if _is_subject(words, at) else "me"
    if word == "her":
        return "my" if _begins_noun_phrase(following, before) else "me"
    if word == "his":
        return "my" if following and following[0][0].isalnum() and following[0] not in PREPOSITIONS else "mine"
    return FORMS["I"][FORMS[voice.pronoun].index(word)]


def _is_subject(words: list[str], at: int) -> bool:
    verb, before = skip_adverbs(words, at + 1), words[at - 1] if at else ""
    if not at or (before in _OPENERS and verb < len(words) and verb_forms(words[verb])) or before in ",;:(":
        return True
    if before in PREPOSITIONS or verb == len(words):
        return False
    is_finite = words[verb] in AUXILIARIES or words[verb].endswith("n't") or "VBD" in verb_forms(words[verb])
    follows_noun = not verb_forms(before) or (at > 1 and words[at - 2] in PREPOSITIONS | lexicon.DETERMINERS)
    return (
        is_finite
        or (words[at] == SELF and is_singular_verb(words, verb))
        or (follows_noun and "VB" in verb_forms(words[verb]))
    )


def _begins_noun_phrase(words: list[str], before: str) -> bool:
    if not words or not words[0][0].isalnum() or words[0] in FUNCTION_WORDS - {"two", "three", "many", "will"}:
        return False
    classes, is_last = parts_of_speech(words[0]), not words[1:] or not parts_of_speech(words[1])
    if verb_forms(before).get("VBZ", before) in ("make", "let", "help", "keep", "made"):  # "makes her laugh"
        return not (classes & {"VERB", "ADJ"} and "NOUN" not in classes) and not ("ADJ" in classes and is_last)
    return "NOUN" in classes or not classes or not is_last


def _are_traits(parts: list[list[str]]) -> bool:
    """The lexicon lacks some adjectives, so in a list most of them are enough."""
    known = sum(all(map(_is_trait, each)) for each in parts)
    return all(len(each) <= 2 for each in parts) and 2 * known >= len(parts)


def _is_trait(word: str) -> bool:
    return "-" in word or bool({"ADJ", "ADV"} & parts_of_speech(word)) or "VBN" in verb_forms(word)
