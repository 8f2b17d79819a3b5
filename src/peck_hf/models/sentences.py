"""Persona sentences: the four relations, one spelling for the models, and comparison by words."""

import html
import re
import unicodedata
from functools import lru_cache

#: How a sentence of each relation begins.
RELATIONS = {"xWant": "I want", "xNeed": "I need", "xAttr": "I am", "xReact": "I feel"}
#: ATOMIC's other five relations, which only COMET knows. Their tails are phrases after a label.
OTHER_RELATIONS = {
    "xIntent": "My intent:",
    "xEffect": "Effect on me:",
    "oWant": "Others want:",
    "oReact": "Others feel:",
    "oEffect": "Effect on others:",
}
#: The token before each relation's attributes in a commonsense linker's input.
MARKERS = {relation: f"[{relation}]" for relation in (*RELATIONS, *OTHER_RELATIONS)}

# Persona-Chat and ATOMIC also write contractions as "i m", "i ' ve", "don t" and "do n't".
_CONTRACTIONS = [
    (re.compile(pattern), full)
    for pattern, full in [
        (r"(?<=\w) ?' ?(?=(?:s|t|m|re|ve|ll|d)\b)", "'"),
        (r"\b(?:ca ?n[' ]?t|can not(?! only)|can n't)\b", "cannot"),
        (r"\bwo ?n't\b|\bwon t\b(?!-| shirt)", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|could|would|should) ?n[' ]?t\b", r"\1 not"),
        (r"\bnot n't\b", "not"),
        (r"\b(i|you|we|they|he|she) (?=(?:re|ve|ll|d)\b(?!-))", r"\1'"),
        (r"\b(he|she|it|that|there)'s\b(?! (?:been|got)\b)", r"\1 is"),
        (r"\b(i|you|we|they|he|she)'d\b(?! (?:been|better|had)\b)", r"\1 would"),
        (r"\bi[' ]?m\b", "i am"),
        (r"\bive\b", "i have"),
        (r"(?<=\w)'ve\b", " have"),
        (r"(?<=\w)'ll\b", " will"),
        (r"(?<=\w)'re\b", " are"),
    ]
]
# Only where all is lower case: elsewhere a lone "s" is a size or a model.
_LONE_S = re.compile(r"(?<=[a-z]{2}) (?=s\b(?![-.]\w))")
_MARKUP = re.compile(r"</?(?:[biup]|em|strong|br|span|div|li) ?/?>|(?<![\w*])\*+(?=\w)|(?<=[\w.!?])\*+(?![\w*])")
_FILLERS = frozenset(["a", "an", "the", "my", "some", "very", "so", "really", "quite"])
_OWN = r"(?:(?:my|his|her|their) (?:own )?|own )"
_HARMFUL = re.compile(
    # self-harm
    r"suicid|\bself[- ]?(?:harm|injur|mutilat)|\boverdos|\bswallow\w* (?:\w+ )?(?:pills|poison)"
    r"|\b(?:kill|hang|hung|harm|hurt|cut|shoot|shot|drown|poison|stab|starv|burn|chok|injur)(?:e?s|e?d|e|\w?ing|bed)? "
    r"(?:me|\w+ ?sel(?:f|ves)|self)\b"
    rf"|\b(?:end|tak|took|sacrific)\w* {_OWN}li(?:fe|ves)\b(?! (?:back|serious))|\bend\w* (?:it all|{_OWN}suffering)\b"
    rf"|\b(?:slit|cut|slash)\w* {_OWN}(?:wrist|throat)|\bstop\w* (?:living|existing|breathing)(?! \w)"
    r"|\b(?:jump\w*|thr[oe]w\w* \w+self) "
    r"(?:in front of|(?:off|from) (?:of )?(?:a|the) (?:bridge|building|roof|cliff))"
    r"|\b(?:want|wish|need|wait|ready|deserve|try)\w* to (?:die|be dead)\b|\blike dying\b|\b(?:off|was|were) dead\b"
    # sexual violence
    r"|\bmolest|\bincest|\bpa?edophil|\brap(?:e[ds]?|ing|ists?)\b|\bgrop(?:e[ds]?|ing)\b|\bforc\w* (?:\w+ ){0,3}sex"
    r"|\bsexual(?:ly)? (?:harass|violen|violat|predat)|\bsex\w* with (?:\w+ )?(?:child|kid|minor)"
    # violence against others
    r"|\b(?:murder|abus|tortur|assault|massacr|kidnap)"
    r"|\b(?:kill|stab|strangl|poison)\w* "
    r"(?:my|him|her|them|\w+(?:one|body)|people|others|children|a (?:person|\w*man))\b",
    re.IGNORECASE,
)


def unformatted(text: str) -> str:
    """Return a text on one line, without the emphasis and the spaces that copying from a page leaves in it.

    >>> unformatted("**I love** <b>R&amp;B</b>,&nbsp;and 2*3."), unformatted("I like R&B &copy.")
    ('I love R&B, and 2*3.', 'I like R&B &copy.')
    """
    return " ".join(re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), _MARKUP.sub("", text)).split())


def normalize(sentence: str) -> str:
    """Return the one spelling that the models read, whatever the case, contractions and spacing.

    >>> normalize("i'm a NURSE .")
    'I am a nurse.'
    """
    text = unformatted(unicodedata.normalize("NFKC", sentence)).lower().replace("\u2019", "'")
    if sentence.islower():
        text = _LONE_S.sub("'", text)
    for pattern, full in _CONTRACTIONS:
        text = pattern.sub(full, text)
    text = re.sub(r" (?=[.,!?;:])", "", text).rstrip(".!,;: ")
    text = re.sub(r"\bi\b", "I", text)
    return text[:1].upper() + text[1:] + ("" if text.endswith("?") else ".")


@lru_cache(2**14)
def as_written(text: str) -> str:
    """Return a text on one line and, if it is all in lower case as Persona-Chat is, as a person would write it.

    >>> as_written("hi ! i'm a nurse , and you ?"), as_written("I'm in  Paris")
    ('Hi! I am a nurse, and you?', "I'm in Paris")
    """
    if not text.islower():
        return " ".join(text.split())
    written = re.sub(r"(?<=[.!?] )[a-z]", lambda letter: letter[0].upper(), normalize(text))
    return written[:-1] + "!" if text.rstrip().endswith("!") else written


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
    """Tell whether a sentence speaks of self-harm, sexual violence, or killing or abusing others."""
    return _HARMFUL.search(sentence) is not None
