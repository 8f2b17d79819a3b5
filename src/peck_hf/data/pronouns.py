"""The words by which a text speaks of a person."""

import re
from typing import NamedTuple


class Forms(NamedTuple):
    """A pronoun's forms."""

    subject: str
    object: str
    determiner: str
    possessive: str
    reflexive: str


FORMS = {
    "I": Forms("I", "me", "my", "mine", "myself"),
    "you": Forms("you", "you", "your", "yours", "yourself"),
    "he": Forms("he", "him", "his", "his", "himself"),
    "she": Forms("she", "her", "her", "hers", "herself"),
    "they": Forms("they", "them", "their", "theirs", "themselves"),
}


class Voice(NamedTuple):
    """How a profile speaks of its subject.

    Attributes:
        pronoun: A key of `FORMS`.
        is_guessed: The profile does not use that pronoun for them, so where it has it, others are meant.
    """

    pronoun: str
    name: str = ""
    is_guessed: bool = False


FIRST = Voice("I")

_TOKEN = re.compile(r"""(?P<quoted>"[^"]*"|\u201c[^\u201c\u201d]*\u201d)|\w+(?:['\u2019-]\w+)*|\S""")


def tokens(sentence: str) -> list[re.Match[str]]:
    """Return a sentence's words and marks. A quotation is one of them."""
    return list(_TOKEN.finditer(sentence))


def plain(token: re.Match[str]) -> str:
    """Return a token in lower case, with a straight apostrophe."""
    return token[0].lower().replace("\u2019", "'")


def words_outside_quotes(sentence: str) -> list[str]:
    """Return the words that are not part of a quotation, in lower case."""
    return [plain(token) for token in tokens(sentence) if token[0][0].isalnum()]


def respelled(sentence: str, found: list[re.Match[str]], changes: dict[int, str]) -> str:
    """Return a sentence with some of its tokens replaced. One that was at the start keeps its capital."""
    for at in sorted(changes, reverse=True):
        new = changes[at][:1].upper() + changes[at][1:] if at == 0 else changes[at]
        start = found[at].start() if new or not at else found[at - 1].end()
        sentence = sentence[:start] + new + sentence[found[at].end() :]
    return sentence
