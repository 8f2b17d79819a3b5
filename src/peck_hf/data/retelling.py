"""Retell second- and third-person prose in the first person, by rules of word order and a lexicon."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from . import lexicon
from .lexicon import CONJUNCTIONS, FUNCTION_WORDS, MODALS, PREPOSITIONS, SUBORDINATORS, parts_of_speech, verb_forms
from .pronouns import FORMS, Voice, plain, respelled, tokens, words_outside_quotes

_AUXILIARIES = {
    **dict.fromkeys(("is", "are"), "am"),
    **{f"{form}n't": "am not" for form in ("is", "are")},
    **{"were": "was", "weren't": "wasn't", "has": "have", "hasn't": "haven't", "does": "do", "doesn't": "don't"},
    **{form: form for form in (*MODALS, "was", "have", "had", "do", "did")},
}
_OTHERS = {
    "he": "father|dad|brother|son|husband|uncle|nephew|boyfriend|grandfather|grandpa|grandson",
    "she": "mother|mom|mum|sister|daughter|wife|aunt|niece|girlfriend|grandmother|grandma|granddaughter",
}
_NAME = re.compile(r"(?:(?:Dr|Mrs?|Ms|Prof|St)\. )?[^\W\d_a-z][\w-]*(?: (?:(?:van|von|de|of|the) )?[^\W\d_a-z][\w-]*)*")
_STAND_IN = re.compile(r"(?:The|This) (?:character|individual|persona?|user)\b")
_NAMING = re.compile(r"(?:\bname is|\bnamed|\bcalled|\bknown as|\b(?:s?he is|they are)|\bname:) $", re.IGNORECASE)
_LABEL = re.compile(r"([A-Za-z]+(?: [a-z]+)?): +(\S.*)", re.DOTALL)
_RELATIVES = ("who", "whose", "that", "which", "where", "with")
_OPENERS = CONJUNCTIONS | SUBORDINATORS | {"so", "once", "until", "unless", "whenever", "before", "after", "now"}
# What a name is read as. No text holds it, since control characters are refused.
_SELF = "\x01"


def subject_name(profile: Sequence[str]) -> str:
    """Return the name of the person whom a profile is about, or "".

    It is the subject of several sentences, or of one before any "he" or "she". An everyday word needs such a pronoun.
    """
    found = [_leading_name(sentence.strip()) for sentence in profile]
    openings = [words_outside_quotes(sentence)[:1] for sentence in profile]
    introduced = found[: next((at for at, each in enumerate(openings) if each in (["he"], ["she"])), len(found))]
    has_pronoun = own_pronoun(profile) in ("he", "she")
    likely = [
        name
        for name, count in Counter(filter(None, found)).most_common()
        if count > 1 or (name in introduced and (has_pronoun or " " in name or not parts_of_speech(name)))
    ]
    return max((name for name in likely if likely[0] in name.split()), key=len, default=next(iter(likely), ""))


def _leading_name(sentence: str) -> str:
    """Return a capitalised subject at the start of a sentence, or after its first comma."""
    for clause in (sentence, sentence.partition(", ")[2]):
        if not (found := _STAND_IN.match(clause) or _NAME.match(clause)):
            continue
        first, rest = found[0].split()[0].lower(), [plain(token) for token in tokens(clause[found.end() :])]
        is_word = first in {*FUNCTION_WORDS, *FORMS, "there"} - MODALS or lexicon.is_adverb(first)
        if (is_word and found.re is _NAME) or _is_thing(first, rest):
            continue
        is_apposed = rest[:1] == [","] and rest[1:2] in (["a"], ["an"], ["the"])
        if is_apposed or rest[:2] == ["'", "s"] or _is_singular_verb(rest, _skip_adverbs(rest, 0)):
            return found[0]
    return ""


def _is_thing(subject: str, rest: list[str]) -> bool:
    """Tell whether a subject is not the person, as in "Music helps him relax" and "Paris is her home"."""
    return rest[1:2] in (["him"], ["her"], ["his"]) and (rest[0] in ("is", "was") or bool(parts_of_speech(subject)))


def own_pronoun(profile: Sequence[str]) -> str | None:
    """Return the pronoun that a profile uses for its subject, if it uses one."""
    counts: Counter[str] = Counter()
    for before, sentence in pairwise(["", *profile]):
        words = [word.partition("'")[0] for word in words_outside_quotes(sentence)]
        for at, word in enumerate(words):
            earlier = words_outside_quotes(before) + words[:at]
            counts.update(
                pronoun
                for pronoun in ("he", "she", "they")
                if word in FORMS[pronoun] and (counts[pronoun] or not _has_antecedent(earlier, pronoun))
            )
    if counts["he"] or counts["she"]:
        del counts["they"]
    return max(counts, key=counts.__getitem__, default=None)


def _has_antecedent(words: list[str], pronoun: str) -> bool:
    """Tell whether these words mention somebody else whom a pronoun could mean, unlike "is a mother" or "likes"."""
    if pronoun == "they":
        return any(
            lexicon.noun_number(word) == "plural" and (at != 1 or "VBZ" not in verb_forms(word))
            for at, word in enumerate(words)
        )
    text = re.sub(r"\b(?:is|was|as|am|are) (?:an?|the|your) (?:\w+ ){0,2}\w+", "", " ".join(words))
    return bool(re.search(rf"\b(?:{_OTHERS[pronoun]})\b", text))


def is_description(sentence: str) -> bool:
    """Tell whether a sentence is a noun phrase, as "A retired teacher who loves gardening" is."""
    words = words_outside_quotes(sentence)
    main = words[: next((at for at, word in enumerate(words) if word in _RELATIVES), len(words))]
    has_verb = any(word in _AUXILIARIES or ("VBZ" in verb_forms(word) and not _is_noun(word)) for word in main)
    return words[:1] in (["a"], ["an"]) and not has_verb and not {"him", "her", "you"} & set(main)


def as_first_person(profile: Sequence[str], voice: Voice) -> list[str]:
    """Return each sentence as its subject would say it.

    >>> as_first_person(["Mara is a nurse and loves her job.", "Dogs scare her."], Voice("she", "Mara"))
    ['I am a nurse and love my job.', 'Dogs scare me.']
    """
    other = rf"\s*(?:\S+ )(?:\w+ )?(?:{_OTHERS[voice.pronoun]})\b" if voice.pronoun in _OTHERS else "(?!)"
    retold = []
    for before, sentence in pairwise(["", *profile]):
        # After "Her sister is a pilot.", "She" is the sister.
        is_about_other = re.match(other, before) and words_outside_quotes(sentence)[:1] == [voice.pronoun]
        own = voice._replace(is_guessed=True) if is_about_other else voice
        retold.append(_retold(_with_subject(_marked(sentence.strip(), voice.name), voice), own))
    return retold


def _marked(sentence: str, name: str) -> str:
    """Put `_SELF` for each mention of a name, or of one of its words that is not part of somebody else's."""
    if not name:
        return sentence
    parts = [re.escape(part) for part in name.split() if part[0].isupper() and not part.endswith(".")]
    alone = rf"|(?:{'|'.join(parts)})(?! [A-Z])" if len(parts) > 1 else ""

    def mark(found: re.Match[str]) -> str:
        before = sentence[: found.start()]
        is_anothers = found[0] != name and re.search(r"\S [A-Z]\w+ $", before)
        return found[0] if is_anothers or _NAMING.search(before) or before.count('"') % 2 else _SELF

    return re.sub(rf"(?<!\w)(?:{re.escape(name)}{alone})(?![\w-])", mark, sentence)


def _with_subject(sentence: str, voice: Voice) -> str:
    """Make a whole sentence of a note such as "Loves tea", "Brave, loyal", "Age: 24" or "Mara, a nurse, sings"."""
    if apposed := re.fullmatch(rf"{_SELF}, ((?:an?|the) [^,]+), (.*)", sentence, re.DOTALL):
        return f"{_SELF} is {apposed[1]} and {apposed[2]}"
    if label := _LABEL.fullmatch(sentence):
        is_verb = "VBZ" in verb_forms(label[1]) and not _is_noun(label[1])
        return f"{_SELF} {label[1].lower()} {label[2]}" if is_verb else f"{_SELF}'s {label[1].lower()}: {label[2]}"
    words, lowered = words_outside_quotes(sentence), sentence[:1].lower() + sentence[1:]
    if not words or sentence.startswith(_SELF) or voice.pronoun == "you":
        return sentence
    traits = [each.split() for each in re.split(r",|;| and ", sentence.rstrip(".")) if each.strip()]
    if is_description(sentence) or all(len(each) <= 2 and all(map(_is_trait, each)) for each in traits):
        return f"{_SELF} is {lowered}"
    has_own_verb = any(word in _AUXILIARIES or word in CONJUNCTIONS or "VB" in verb_forms(word) for word in words[1:2])
    is_note = "VBZ" in verb_forms(words[0]) and not (has_own_verb and _is_noun(words[0]))
    return f"{_SELF} {lowered}" if is_note and _SELF not in sentence and words[-1] not in ("him", "her") else sentence


def _retold(sentence: str, voice: Voice) -> str:
    found = tokens(sentence)
    words, changes = [plain(token) for token in found], {}
    for at, word in enumerate(words):
        if word == _SELF and words[at + 1 : at + 3] == ["'", "s"]:
            changes |= {at: "my", at + 1: "", at + 2: ""}
            continue
        stem, _, ending = word.partition("'")
        if word != _SELF and (voice.is_guessed or stem not in FORMS[voice.pronoun]):
            continue
        if ending:
            changes[at] = _contracted(ending, words[at + 1 : at + 2])
            changes |= dict(_further_verbs(words, at, voice.pronoun in ("he", "she")))
        elif (new := _first_person_form(words, at, voice)) == "I":
            is_singular, verb = word not in ("you", "they"), _skip_adverbs(words, at + 1)
            changes[at] = new
            if verb < len(words) and (words[verb] in _AUXILIARIES or is_singular):
                changes |= _agreeing(words, verb)
            changes |= dict(_further_verbs(words, verb, is_singular))
        else:
            changes[at] = new
    return respelled(sentence, found, changes).replace(_SELF, voice.name)


def _contracted(ending: str, following: list[str]) -> str:
    if ending == "s" and following in (["been"], ["got"], ["had"]):
        return "I have"
    return "I am" if ending in ("s", "re") else f"I'{ending}"


def _first_person_form(words: list[str], at: int, voice: Voice) -> str:
    word, before = words[at], words[at - 1] if at else ""
    following = words[at + 1 : at + 3]
    if word in (_SELF, "you"):
        return "I" if _is_subject(words, at) else "me"
    if word == "her":
        return "my" if _begins_noun_phrase(following, before) else "me"
    if word == "his":
        return "my" if following and following[0][0].isalnum() and following[0] not in PREPOSITIONS else "mine"
    return FORMS["I"][FORMS[voice.pronoun].index(word)]


def _is_subject(words: list[str], at: int) -> bool:
    verb, before = _skip_adverbs(words, at + 1), words[at - 1] if at else ""
    if not at or (before in _OPENERS and verb < len(words) and verb_forms(words[verb])) or before in ",;:(":
        return True
    if before in PREPOSITIONS or verb == len(words):
        return False
    is_finite = words[verb] in _AUXILIARIES or words[verb].endswith("n't") or "VBD" in verb_forms(words[verb])
    follows_noun = not verb_forms(before) or (at > 1 and words[at - 2] in PREPOSITIONS | lexicon.DETERMINERS)
    return (
        is_finite
        or (words[at] == _SELF and _is_singular_verb(words, verb))
        or (follows_noun and "VB" in verb_forms(words[verb]))
    )


def _begins_noun_phrase(words: list[str], before: str) -> bool:
    if not words or not words[0][0].isalnum() or words[0] in FUNCTION_WORDS - {"two", "three", "many", "every", "will"}:
        return False
    classes, is_last = parts_of_speech(words[0]), not words[1:] or not parts_of_speech(words[1])
    if verb_forms(before).get("VBZ", before) in ("make", "let", "help", "keep", "made"):  # "makes her laugh"
        return not (classes & {"VERB", "ADJ"} and "NOUN" not in classes) and not ("ADJ" in classes and is_last)
    return "NOUN" in classes or not classes or not is_last


def _agreeing(words: list[str], at: int) -> dict[int, str]:
    word = words[at]
    if word in _AUXILIARIES:
        return {at: _AUXILIARIES[word]}
    return {at: lexicon.first_person(word)} if _is_singular_verb(words, at) and word.endswith("s") else {}


def _further_verbs(words: list[str], first: int, is_singular: bool) -> Iterator[tuple[int, str]]:
    """Yield the verbs that share a subject with the `first`, as in "sings and plays the flute"."""
    last = first
    for at in range(first + 1, len(words)):
        if at <= last:
            continue
        if words[at] in SUBORDINATORS - {"as"} or words[at] in ("which", "he", "she", "they", "you", "it", _SELF):
            return
        if words[at] not in (*CONJUNCTIONS, ","):
            if words[at] in ("is", "are", "has", "does"):  # of another subject
                return
        elif (verb := _skip_adverbs(words, at + 1)) < len(words) and (
            words[verb] in _AUXILIARIES
            or (is_singular and _is_further_verb(words, verb, words[at - 1], at - 1 == last))
        ):
            yield from _agreeing(words, verb).items()
            last = verb


def _is_further_verb(words: list[str], at: int, conjunct: str, follows_verb: bool) -> bool:
    """Tell "and plays the flute" from the plural of "cats and dogs"."""
    if "VBZ" not in verb_forms(words[at]):
        return False
    following = next((word for word in words[at + 1 : at + 2] if word[0].isalnum() and word not in CONJUNCTIONS), "")
    if follows_verb or not _is_noun(words[at]) or (words[at - 1] not in (*CONJUNCTIONS, ",")):
        return True
    has_object = following in lexicon.DETERMINERS | lexicon.PRONOUNS | {"to"} or _is_noun(following)
    return has_object or (bool(following) and lexicon.noun_number(conjunct) != "plural")


def _skip_adverbs(words: list[str], at: int) -> int:
    while at < len(words) and lexicon.is_adverb(words[at]) and not _is_singular_verb(words, at):
        if verb_forms(words[at]) and words[at] not in ("still", "even"):
            break
        at += 1
    return at


def _is_singular_verb(words: list[str], at: int) -> bool:
    if at >= len(words) or words[at] in ("are", "were", "have", "do", "aren't", "don't"):
        return False
    forms, word = verb_forms(words[at]), words[at]
    is_unknown = word.isalpha() and word.endswith("s") and not parts_of_speech(word) and word not in FUNCTION_WORDS
    return word in _AUXILIARIES or word.endswith("n't") or bool({"VBZ", "VBD"} & set(forms)) or is_unknown


def _is_noun(word: str) -> bool:
    return "NOUN" in parts_of_speech(word)


def _is_trait(word: str) -> bool:
    return "-" in word or bool({"ADJ", "ADV"} & parts_of_speech(word)) or "VBN" in verb_forms(word)
