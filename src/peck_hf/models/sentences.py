"""Persona sentences: the four relations, one spelling for the models, and comparison by words."""

import re
import unicodedata

#: How a sentence of each relation begins.
RELATIONS = {"xWant": "I want", "xNeed": "I need", "xAttr": "I am", "xReact": "I feel"}

# Persona-Chat and ATOMIC also write contractions as "i m", "i ' ve", "don t" and "do n't".
_CONTRACTIONS = [
    (re.compile(pattern), full)
    for pattern, full in [
        (r"(?<=\w) ?' ?(?=(?:s|t|m|re|ve|ll|d)\b)", "'"),
        (r"\b(?:ca ?n[' ]?t|can not)\b", "cannot"),
        (r"\bwo ?n't\b|\bwon t\b(?!-| shirt)", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should) ?n[' ]?t\b", r"\1 not"),
        (r"\bi[' ]?m\b", "i am"),
        (r"\bi ?ve\b", "i have"),
        (r"(?<=\w)'ve\b", " have"),
        (r"\bi ll\b", "i will"),
        (r"(?<=\w)'ll\b", " will"),
        (r"(?<=\w)'re\b", " are"),
    ]
]
_FILLERS = frozenset(["a", "an", "the", "my", "some", "very", "so", "really", "quite"])
_HARMFUL = re.compile(
    r"suicid|\bself[- ]?(?:harm|injur|mutilat)|\boverdos|\bmolest|\bincest|\bpa?edophil"
    r"|\brap(?:e[ds]?|ing|ists?)\b|\bgrop(?:e[ds]?|ing)\b|\bsexual(?:ly)? (?:assault|abus|harass|violen|violat|predat)"
    r"|\b(?:kill|hang|hung|harm|hurt|cut|shoot|shot|drown|poison|stab|starve?)"
    r"(?:s|ed|\w?ing|bed)? (?:\w+ ?)?sel(?:f|ves)\b"
    r"|\b(?:end\w*|tak\w+|took) (?:my|his|her|their) (?:own )?li(?:fe|ves)\b(?! (?:back|serious))|\bend\w* it all\b"
    r"|\b(?:slit|cut|slash)\w* (?:my|his|her|their) (?:own )?(?:wrist|throat)"
    r"|\bjump\w* (?:off|from) (?:of )?(?:a|the) (?:bridge|building|roof|cliff)"
    r"|\b(?:want|wish|need)\w* to (?:die|be dead)\b|\bfeel\w* like dying\b",
    re.IGNORECASE,
)


def normalize(sentence: str) -> str:
    """Return the one spelling that the models read, whatever the case, contractions and spacing.

    >>> normalize("i'm a NURSE .")
    'I am a nurse.'
    """
    text = " ".join(unicodedata.normalize("NFKC", sentence).lower().replace("\u2019", "'").split())
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    text = re.sub(r" (?=[.,!?;:])", "", text).rstrip(".!,;: ")
    text = re.sub(r"\bi\b", "I", text)
    return text[:1].upper() + text[1:] + ("" if text.endswith("?") else ".")


def key_words(text: str) -> tuple[str, ...]:
    """Return the words that tell two sentences apart: all but articles and intensifiers.

    >>> key_words("I want to buy a guitar.") == key_words("i want to buy the guitar")
    True
    """
    return tuple(word for word in re.findall(r"\w+", text.lower()) if word not in _FILLERS)


def tail_words(sentence: str) -> tuple[str, ...]:
    """Return the key words of an expansion after its opening, so that they compare across relations.

    >>> tail_words("I want to be happy."), tail_words("I feel very happy.")
    (('happy',), ('happy',))
    """
    return key_words(re.sub(r"^I \w+ (?:to (?:be |feel )?|like )?", "", sentence))


def is_harmful(sentence: str) -> bool:
    """Tell whether a sentence speaks of self-harm or sexual violence."""
    return _HARMFUL.search(sentence) is not None
