"""What counts as a profile, and its limits."""

import re
import unicodedata
from typing import Any

from .errors import InputError

MAX_SENTENCES = 500
MAX_SENTENCE_CHARACTERS = 500

# A stop ends a sentence unless it closes an initial or a title, as in "J. K. Rowling" and "Dr. Who".
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\b(?:mr|ms|dr|st|mt|jr|sr|vs)\.)(?<!\b(?:mrs|etc)\.)(?<!\.\.)\s+(?=[^\W\d]|[\"\u201c])"
    r"|(?<=[.!?])\s+(?=(?:i|my)\b[^.])",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^\s*(?:[-*\u2022]|\d+[.)])\s+")


def split_sentences(text: str) -> list[str]:
    """Split lines, bullets or a paragraph into sentences.

    >>> split_sentences("- I met Dr. Who. I ran.\\n\\n- i hid")
    ['I met Dr. Who.', 'I ran.', 'i hid']
    """
    lines = (_BULLET.sub("", line).strip() for line in text.splitlines())
    return [sentence for line in lines if line for sentence in _SENTENCE_END.split(line)]


def as_profile(value: Any) -> list[str]:
    """Return a profile's sentences as the user wrote them, from a list or from running text.

    Raises:
        InputError: If it is empty, is not English text, or is past the limits.
    """
    if isinstance(value, str):
        if len(value) > MAX_SENTENCES * MAX_SENTENCE_CHARACTERS:
            raise InputError(f"the profile has {len(value)} characters, more than {MAX_SENTENCES} sentences can hold")
        value = split_sentences(value)
    if not isinstance(value, list | tuple):
        raise InputError(f"a profile is a list of sentences or a text, not {_describe(value)}")
    for number, sentence in enumerate(value, start=1):
        if not isinstance(sentence, str):
            raise InputError(f"sentence {number} is {_describe(sentence)}, not text")
    sentences = [sentence for sentence in value if sentence.strip()]
    if not sentences:
        raise InputError("the profile is empty: give at least one sentence, such as 'I love hiking.'")
    if len(sentences) > MAX_SENTENCES:
        raise InputError(f"the profile has {len(sentences)} sentences; the limit is {MAX_SENTENCES}")
    for sentence in sentences:
        _check_sentence(sentence)
    return sentences


def _describe(value: Any) -> str:
    return "null" if value is None else f"a value of type {type(value).__name__}"


def _check_sentence(sentence: str) -> None:
    shown = repr(sentence[:40]) + "..." * (len(sentence) > 40)
    if len(sentence) > MAX_SENTENCE_CHARACTERS:
        raise InputError(f"{shown} has {len(sentence)} characters; a sentence may have {MAX_SENTENCE_CHARACTERS}")
    if any(unicodedata.category(character) in ("Cc", "Cs") and not character.isspace() for character in sentence):
        raise InputError(f"{shown} holds control characters or broken Unicode: give UTF-8 text")
    letters = [character for character in unicodedata.normalize("NFKD", sentence) if character.isalpha()]
    if not letters:
        raise InputError(f"{shown} has no words")
    if sum(letter.isascii() for letter in letters) < len(letters) / 2:
        raise InputError(f"{shown} is not in the Latin script, and the models read only English")
