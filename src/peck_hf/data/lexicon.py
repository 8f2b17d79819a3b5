"""What English words can be: parts of speech and verb forms by lemminflect, spelling by pyspellchecker."""

import re
from functools import cache

import inflect
import lemminflect
from spellchecker import SpellChecker


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The closed word classes, which lemminflect does not list.
DETERMINERS = _words(
    "a an the my his her their your our its some any no another every each this that these those more enough all "
    "two three several many much less"
)
PRONOUNS = _words(
    "it me myself him them you us someone somebody something anyone anybody anything everyone everybody everything "
    "nobody nothing others"
)
PREPOSITIONS = _words(
    "about above across after against along around at away before behind below between by down during for from in "
    "inside into like near of off on onto out outside over through to toward towards under up with without"
)
CONJUNCTIONS = _words("and but or then yet")
SUBORDINATORS = _words("that because if when while since as what how where why who whether although though")
MODALS = _words("can cannot could will would shall should may might must")
FUNCTION_WORDS = DETERMINERS | PRONOUNS | PREPOSITIONS | CONJUNCTIONS | SUBORDINATORS | MODALS

_ARTICLES = inflect.engine()


@cache
def parts_of_speech(word: str) -> frozenset[str]:
    """Return the open classes (NOUN, VERB, ADJ, ADV) that a word can belong to; none if it is unknown."""
    word = word.lower()
    if word in FUNCTION_WORDS:
        return frozenset()
    classes = frozenset(lemminflect.getAllLemmas(word)) - {"AUX"}
    # The lexicon has some adjectives as nouns alone.
    return classes | {"ADJ"} if re.search(r"\w{3}([ai]ble|ous|ful|less)$", word) else classes


@cache
def verb_forms(word: str) -> dict[str, str]:
    """Map each Penn tag that a word can have as a verb to its base form.

    >>> verb_forms("loves")
    {'VBZ': 'love'}
    """
    word = word.lower()
    forms: dict[str, str] = {}
    for lemma in () if word in FUNCTION_WORDS - {"like"} else lemminflect.getAllLemmas(word, "VERB").get("VERB", ()):
        inflections = lemminflect.getAllInflections(lemma, "VERB")
        # Regular verbs list no participle: it equals the past tense.
        for tag, spellings in {"VBN": inflections.get("VBD", ()), **inflections, "VB": (lemma,)}.items():
            if word in spellings:
                forms.setdefault(tag, lemma)
    return forms


def is_adverb(word: str) -> bool:
    """Tell whether a word can stand between a subject and its verb."""
    return "ADV" in parts_of_speech(word) or (word.endswith("ly") and not parts_of_speech(word))


@cache
def noun_number(word: str) -> str | None:
    """Return "singular" (it needs an article), "mass" or "plural"; None if the word is no noun."""
    if "NOUN" not in parts_of_speech(word):
        return None
    word = word.lower()
    if word not in lemminflect.getAllLemmas(word, "NOUN")["NOUN"]:
        return "plural"
    return "mass" if word in lemminflect.getAllInflections(word, "NOUN").get("NNS", (word,)) else "singular"


def first_person(verb: str) -> str:
    """Return the form of a finite verb that agrees with "I"."""
    verb = verb.lower()
    if not verb_forms(verb) and verb.endswith("s"):
        return str(lemminflect.getLemma(verb, "VERB")[0])
    return {"is": "am", "are": "am", "were": "was"}.get(verb) or verb_forms(verb).get("VBZ", verb)


def with_article(words: list[str]) -> list[str]:
    """Put "a" or "an" before a noun phrase."""
    return _ARTICLES.a(" ".join(words)).split()


@cache
def _dictionary() -> SpellChecker:
    return SpellChecker()


def is_english(word: str) -> bool:
    """Tell whether a lower-case word is in the dictionary."""
    return word in _dictionary()


@cache
def is_misspelt(word: str) -> bool:
    """Tell whether a lower-case word is in no dictionary, even after a prefix or as two words run together."""
    if not (word.isalpha() and word.islower()) or len(word) < 4:
        return False
    readings = [[word], [re.sub(r"^(un|non|over|under|anti|re)", "", word)]]
    readings += [[word[:at], word[at:]] for at in range(4, len(word) - 3)]
    return not any(all(part in _dictionary() or lemminflect.getAllLemmas(part) for part in parts) for parts in readings)
