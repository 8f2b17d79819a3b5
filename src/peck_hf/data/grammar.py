"""Guesses at a sentence's verbs, from its word order and the lexicon."""

from collections.abc import Iterator

from . import lexicon
from .lexicon import CONJUNCTIONS, FUNCTION_WORDS, MODALS, SUBORDINATORS, parts_of_speech, verb_forms
from .pronouns import FORMS, words_outside_quotes

#: What a name is read as. No text holds it, since control characters are refused.
SELF = "\x01"
#: Each one's form after "I".
AUXILIARIES = {
    **dict.fromkeys(("is", "are"), "am"),
    **{f"{form}n't": "am not" for form in ("is", "are")},
    **{"were": "was", "weren't": "wasn't", "has": "have", "hasn't": "haven't", "does": "do", "doesn't": "don't"},
    **{form: form for form in (*MODALS, "was", "have", "had", "do", "did")},
}

_RELATIVES = ("who", "whose", "that", "which", "where", "with")
_POSSESSIVES = {forms.determiner for forms in FORMS.values()}


def is_description(sentence: str) -> bool:
    """Tell whether a sentence is a noun phrase, as "A retired teacher who loves gardening" is."""
    words = words_outside_quotes(sentence)
    main = words[: next((at for at, word in enumerate(words) if word in _RELATIVES), len(words))]
    has_verb = any(word in AUXILIARIES or ("VBZ" in verb_forms(word) and not is_noun(word)) for word in main)
    return words[:1] in (["a"], ["an"]) and not has_verb and not {"him", "her", "you"} & set(main)


def agreeing(words: list[str], at: int) -> dict[int, str]:
    """Return the change that makes a verb agree with "I", if it is a verb."""
    word = words[at]
    if word in AUXILIARIES:
        return {at: AUXILIARIES[word]}
    return {at: lexicon.first_person(word)} if is_singular_verb(words, at) and word.endswith("s") else {}


def further_verbs(words: list[str], first: int, is_singular: bool) -> Iterator[tuple[int, str]]:
    """Yield the verbs that share a subject with the `first`, as in "sings and plays the flute"."""
    last = first
    for at in range(first + 1, len(words)):
        if at <= last:
            continue
        if words[at] in SUBORDINATORS - {"as"} or words[at] in ("which", "he", "she", "they", "you", "it", SELF):
            return
        if words[at - 1] == "," and words[at] in CONJUNCTIONS and set(words[at + 1 : at + 2]) & _POSSESSIVES:
            return  # ", but her wolf" begins another clause
        if words[at] not in (*CONJUNCTIONS, ","):
            if words[at] in ("is", "are", "has", "does"):  # of another subject
                return
        elif (verb := skip_adverbs(words, at + 1)) < len(words) and (
            words[verb] in AUXILIARIES or (is_singular and _is_further_verb(words, verb, words[at - 1], at - 1 == last))
        ):
            yield from agreeing(words, verb).items()
            last = verb


def _is_further_verb(words: list[str], at: int, conjunct: str, follows_verb: bool) -> bool:
    """Tell "and plays the flute" from the plural of "cats and dogs"."""
    if "VBZ" not in verb_forms(words[at]):
        return False
    following = next((word for word in words[at + 1 : at + 2] if word[0].isalnum() and word not in CONJUNCTIONS), "")
    if follows_verb or not is_noun(words[at]) or (words[at - 1] not in (*CONJUNCTIONS, ",")):
        return True
    has_object = following in lexicon.DETERMINERS | lexicon.PRONOUNS | {"to"} or is_noun(following)
    has_object |= parts_of_speech(following) & {"ADJ", "ADV"} == {"ADJ"}
    return has_object or (bool(following) and lexicon.noun_number(conjunct) != "plural")


def skip_adverbs(words: list[str], at: int) -> int:
    """Return the place of the first word from `at` that is no adverb."""
    while at < len(words) and lexicon.is_adverb(words[at]) and not is_singular_verb(words, at):
        if verb_forms(words[at]) and words[at] not in ("still", "even"):
            break
        at += 1
    return at


def is_singular_verb(words: list[str], at: int) -> bool:
    """Tell whether a word could follow "he" as its verb."""
    if at >= len(words) or words[at] in ("are", "were", "have", "do", "aren't", "don't"):
        return False
    forms, word = verb_forms(words[at]), words[at]
    is_unknown = word.isalpha() and word.endswith("s") and not parts_of_speech(word) and word not in FUNCTION_WORDS
    return word in AUXILIARIES or word.endswith("n't") or bool({"VBZ", "VBD"} & set(forms)) or is_unknown


def is_noun(word: str) -> bool:
    """Tell whether a word can be a noun."""
    return "NOUN" in parts_of_speech(word)
