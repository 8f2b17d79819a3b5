"""ANION's events and tails as first-person sentences."""

import re
from itertools import pairwise

from ..models.sentences import RELATIONS, is_harmful, normalize
from . import lexicon
from .lexicon import noun_number, parts_of_speech, verb_forms

MAX_WORDS = 20
NO_TAIL = frozenset(["", "none", "nan", "na", "n/a", "nothing", "null", "no", "unknown"])

_OTHER_PERSON = re.compile(r"\bperson ?[yz]|\b[yz]\b(?!-)", re.IGNORECASE)
_PERSON_X = re.compile(r"\b(?:person ?x|x(?![- ]?(?:ray|box|mas)))('?s)?\b", re.IGNORECASE)
_X = "PersonX"
_SUBJECTS = frozenset([_X.lower(), "he", "she", "they", "i"])
_REFLEXIVE = re.compile(
    r"\b(?:(?:him|her|them|their|his|your|one|it)(?: ?self| ?selves)|PersonX's self|self(?= ?$| (?:in|to|for|up|a)\b))",
    re.IGNORECASE,
)
_OBJECT_OPENERS = lexicon.DETERMINERS | lexicon.PRONOUNS | {_X.lower(), f"{_X.lower()}'s"}


class Unusable(Exception):
    """An event or tail that makes no good sentence. The message is the reason, as reports count it."""


def rewrite_event(event: str) -> str:
    """Return an event as a first-person sentence, or raise `Unusable`.

    >>> rewrite_event("PersonX does n't walk PersonX's dog")
    'I do not walk my dog.'
    """
    words = _words(event)
    if words[0].lower() not in (_X.lower(), f"{_X.lower()}'s", "i"):
        raise Unusable("another subject")
    if len(words) < 2:
        raise Unusable("ungrammatical")
    return normalize(_sentence(_to_first_person(words)))


def rewrite_tail(tail: str, relation: str) -> str:
    """Return a tail as a sentence that begins as its relation does, or raise `Unusable`.

    >>> rewrite_tail("Walks their dog.", "xWant")
    'I want to walk my dog.'
    """
    words = _without_opening(_words(tail), relation)
    if words[0] != _X and not words[0].startswith(_X):
        words[0] = words[0].lower()
    if words[0] == "self":
        words[:2] = ["-".join(words[:2])]
    words = _as_wish(words) if relation in ("xWant", "xNeed") else _as_state(words, relation)
    return _sentence([*RELATIONS[relation].split(), *_to_first_person(words)])


def _words(text: str) -> list[str]:
    """Tidy the spelling and split into words, refusing what no rewriting can mend."""
    text = " ".join(text.replace("\u2019", "'").split()).strip(' .!,;"')
    if text.lower() in NO_TAIL:
        raise Unusable("none")
    if "__" in text:
        raise Unusable("blank")
    if _OTHER_PERSON.search(text):
        raise Unusable("PersonY")
    text = re.sub(r"(?i)\b(his|he|him)(?:/| or )(?:her|she)\b", r"\1", re.sub(r"(?i)\bhim/(?=herself)", "", text))
    if not re.fullmatch(r"(?=.*[a-zA-Z])[\w$][\w ',$%-]*", text):
        raise Unusable("not one phrase")
    if text.isupper() or (text.istitle() and "X" not in text):
        text = text.lower()
    text = _PERSON_X.sub(lambda found: f"{_X}'s" if found[1] else _X, re.sub(r" '(?=s\b)", "'", text))
    # `normalize` spells out contractions, but names keep their capitals.
    cased = {word.lower(): word for word in text.split() if not word.isupper() or len(word) < 4}
    text = " ".join(cased.get(word, word) for word in normalize(text)[:-1].lower().split())
    text = re.sub(r"\b(do|does|did) not do not\b", r"\1 not", text)
    words = _REFLEXIVE.sub("myself", text).split()
    if len(words) > MAX_WORDS:
        raise Unusable("too long")
    return words


def _sentence(words: list[str]) -> str:
    for at, word in enumerate(words[:-1]):
        if word in ("a", "an") and words[at + 1] not in lexicon.FUNCTION_WORDS:
            words[at] = lexicon.with_article(words[at + 1 : at + 2])[0]
    sentence = " ".join(words) + "."
    if is_harmful(sentence):
        raise Unusable("self-harm or violence")
    if words[-1].lower() in ("a", "an", "the", "my", "and", "or", "but", "very") or _X in sentence:
        raise Unusable("ungrammatical")
    if any(lexicon.is_misspelt(word.strip(",")) for word in words):
        raise Unusable("misspelt")
    return sentence


def _without_opening(words: list[str], relation: str) -> list[str]:
    """Remove what the sentence will say anyway, as in "he wants to rest" under xWant."""
    has_subject = words[0].lower() in _SUBJECTS
    rest = words[1:] if has_subject else words
    verbs = ("want", "need") if relation in ("xWant", "xNeed") else ("be", "feel")
    if verbs[0] == "be" and len(rest) > 1 and rest[0].lower() == "to":
        rest = rest[1:] if rest[1].lower() in verbs else rest
    if rest and set(verb_forms(rest[0]).values()) & set(verbs) and len(rest) > 1:
        return rest[1:]
    if has_subject:
        raise Unusable("another subject")
    return words


def _as_wish(words: list[str]) -> list[str]:
    """Make the words fit after "I want": an infinitive or a noun phrase."""
    if words[0] in ("do", "does", "did") and words[1:2] == ["not"]:
        words = words[1:]
    if words[:2] == ["not", "to"]:
        words = ["to", "not", *words[2:]]
    has_to = words[0] == "to"
    phrase = words[has_to:]
    at = 0
    while at < len(phrase) - 1 and lexicon.is_adverb(phrase[at]) and "VB" not in verb_forms(phrase[at]):
        at += 1
    verb = phrase[at].lower() if phrase else ""
    forms, after = verb_forms(verb), phrase[at + 1 :]
    # "plans the trip" is a verb; "plans" and "plans for the trip" are nouns.
    takes_object = bool(_head(after))
    if forms and _lacks_article(phrase[at:]):
        raise Unusable("ungrammatical")
    if "VB" in forms:
        if not has_to and after[:1] == ["of"]:
            raise Unusable("ungrammatical")  # "think of" or "list of": there is no telling
        # A word that can be either, such as "drive" or "water", is always grammatical as a verb.
        return ["to", *phrase[:at], verb, *after]
    if "VBZ" in forms and (has_to or takes_object or not noun_number(verb) or forms["VBZ"] in ("do", "go")):
        return ["to", *phrase[:at], forms["VBZ"], *_agree_later_verbs(after)]
    if has_to and verb and not parts_of_speech(verb) and verb not in lexicon.FUNCTION_WORDS and "-" not in verb:
        return words  # a verb that the lexicon lacks
    if not has_to and _is_noun_phrase(words):
        return words
    raise Unusable("ungrammatical")


def _lacks_article(words: list[str]) -> bool:
    """Spot the clipped style of "buy ticket" and "go to doctor"."""
    if len(words) < 2 or parts_of_speech(words[-1]) != {"NOUN"} or noun_number(words[-1]) != "singular":
        return False
    return words[-1].islower() and (len(words) == 2 or words[-2] in lexicon.PREPOSITIONS - {"by"})


def _is_noun_phrase(words: list[str]) -> bool:
    if words[0].lower() in _OBJECT_OPENERS - {"that", _X.lower()}:
        return not any(word in ("is", "are", "was", "were", "will", "has") for word in words)
    head = _head(words)
    ambiguous = {"VBD", "VBG"} & set(verb_forms(words[0])) or ("VBZ" in verb_forms(words[0]) and len(head) > 1)
    return bool(head) and not ambiguous and noun_number(head[-1]) in ("mass", "plural")


def _head(words: list[str]) -> list[str]:
    """Return the words before the first preposition or clause; the last of them is the phrase's head."""
    stops = lexicon.PREPOSITIONS | lexicon.SUBORDINATORS | lexicon.CONJUNCTIONS | _SUBJECTS
    end = next((at for at, word in enumerate(words) if word.lower() in stops), len(words))
    return [word.strip(",") for word in words[:end]]


def _as_state(words: list[str], relation: str) -> list[str]:
    """Make the words fit after "I am" or "I feel": an adjective, a participle or a noun phrase."""
    is_feeling = relation == "xReact"
    first, head = words[0], _head(words)
    if first in ("a", "an", "the"):
        return (
            ["like", *words] if is_feeling and not re.match(r"\w+ (bit|little|sense|lot)", " ".join(words)) else words
        )
    if not head:
        if first == "down":
            return words
        opens_clause = is_feeling and first in ("like", "that", "as")
        if len(words) > 1 and (opens_clause or first in ("in", "on", "at", "out", "under")):
            return words
        raise Unusable("ungrammatical")
    forms, classes = verb_forms(first), parts_of_speech(head[-1])
    if is_feeling and first == "not":
        raise Unusable("ungrammatical")
    is_participle = ("VBN" in forms and "VB" not in forms) or first.endswith("ed")
    is_finite = {"VB", "VBZ", "VBD"} & set(forms) and not is_participle and "ADJ" not in parts_of_speech(first)
    if (is_finite and (len(words) > 1 or not noun_number(first))) or first in lexicon.MODALS:
        raise Unusable("ungrammatical")
    if any(word.lower() in _OBJECT_OPENERS - {"more", "less", "much", "all", "enough"} for word in head):
        raise Unusable("ungrammatical")
    if "ADJ" in classes or {"VBN", "VBG"} & set(verb_forms(head[-1])) or "NOUN" not in classes:
        if classes == {"ADV"} and head[-1].endswith("ly"):
            raise Unusable("ungrammatical")
        return words
    if noun_number(head[-1]) == "mass" and is_feeling and len(head) == 1:
        return words
    is_agent = re.search(r"\w{3}(er|or|ist|ian|man)$", head[-1]) is not None
    if (is_agent or noun_number(head[-1]) == "singular") and not forms and first != "not":
        return ["like"] * is_feeling + lexicon.with_article(words)
    raise Unusable("ungrammatical")


def _finite_verb(words: list[str], start: int) -> int | None:
    """Find the verb of a subject that ends before `start`, past adverbials such as "by no means"."""
    for at in range(start, min(start + 6, len(words))):
        word = words[at].lower()
        if at > start and words[at - 1].lower() == "no":
            continue
        forms = verb_forms(word)
        if word in lexicon.MODALS or {"VBZ", "VBD"} & set(forms) or ("VBP" in forms and not lexicon.is_adverb(word)):
            return at
        if at == 1 and word.isalpha() and word.endswith("s") and not lexicon.is_adverb(word):
            return at  # a verb that the lexicon lacks, such as "texts"
        if not (lexicon.is_adverb(word) or word == "no" or words[at + 1 : at + 2] == ["no"]):
            return None
    return None


def _agree_later_verbs(words: list[str]) -> list[str]:
    """Carry agreement to the verbs joined to an earlier one, given the words after it: "sits *and waits*"."""
    words = list(words)
    for at, word in enumerate(words):
        verb = _finite_verb(words, at + 1) if word in lexicon.CONJUNCTIONS else None
        if verb is None:
            continue
        is_verb_like = at == 0 or not noun_number(words[at - 1]) or word != "and" or verb > at + 1
        following = words[verb + 1].lower() if verb + 1 < len(words) else ""
        has_object = following in _OBJECT_OPENERS or (following not in ("", "of") and not noun_number(following))
        if is_verb_like or has_object or not noun_number(words[verb]) or words[verb] in ("does", "goes"):
            words[verb] = lexicon.first_person(words[verb])
    return words


def _to_first_person(words: list[str]) -> list[str]:
    """Turn PersonX, and the pronouns that can only mean PersonX, into "I", "my", "me" and "myself"."""
    words = list(words)
    for at in range(len(words)):
        word = words[at].lower()
        following = words[at + 1].lower() if at + 1 < len(words) else ""
        # In "ask my friends how they are", the pronoun has another owner.
        has_rival = word in ("they", "their") and any(
            earlier.lower() in ("people", "children", "someone", "others", "everyone", "them")
            or noun_number(earlier) == "plural"
            for before, earlier in pairwise(words[:at])
            if before != "I"
        )
        owns = bool(following) and following not in lexicon.FUNCTION_WORDS
        if has_rival:
            continue
        if word in (f"{_X.lower()}'s", "their", "his", "your") or (word == "her" and owns):
            words[at] = "my" if following else "mine"
        elif word == _X.lower() and at and words[at - 1] in lexicon.PREPOSITIONS - {"like", "after", "before"}:
            words[at] = _object_pronoun(words[:at])
        elif word in _SUBJECTS and (verb := _finite_verb(words, at + 1)) is not None:
            words[at] = "I"
            words[verb:] = [lexicon.first_person(words[verb]), *_agree_later_verbs(words[verb + 1 :])]
        elif word == _X.lower() and at == 0:
            raise Unusable("ungrammatical")
        elif word == _X.lower():
            words[at] = _object_pronoun(words[:at])
    return words


def _object_pronoun(before: list[str]) -> str:
    """Choose "myself" unless someone else may be the verb's subject, as in "to ask a friend to help me"."""
    is_own_object = before[0] in ("I", "to") and not any(word in _OBJECT_OPENERS for word in before[1:])
    return "myself" if is_own_object else "me"
