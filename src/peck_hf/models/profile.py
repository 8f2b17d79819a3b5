"""What counts as a profile, and its limits."""

import math
import re
import unicodedata
from itertools import pairwise
from typing import Any

from .errors import InputError

MAX_SENTENCES = 500
MAX_SENTENCE_CHARACTERS = 500

# A stop ends a sentence unless it closes an initial or a title, as in "J. K. Rowling" and "Dr. Who".
_STOP = re.compile(r"""[.!?]["'\u201d)]?\s+(?=["\u201c]?[^\W\d])""")
_ABBREVIATION = re.compile(r"(?:\b(?:[a-z]|mrs?|ms|dr|prof|st|mt|jr|sr|vs|etc)|\.)$", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"(?:i|my)\b[^.]", re.IGNORECASE)
_ENDED = re.compile(r"""[.!?]["'\u201d)]?$""")
_BULLET = re.compile(r"(?:[-*\u2022]|\d+[.)])\s+")
_RULE = re.compile(r"[-*_=]{3,}")


def split_sentences(text: str) -> list[str]:
    """Split lines, bullets or a paragraph into sentences.

    >>> split_sentences("- I met Dr. Who. I ran.\\n\\n- i hid")
    ['I met Dr. Who.', 'I ran.', 'i hid']
    """
    return [sentence for line in _unwrapped_lines(text) for sentence in _split_line(line)]


def _unwrapped_lines(text: str) -> list[str]:
    """Return the lines without their bullets, joining those that an editor wrapped in the middle of a sentence."""
    lines: list[list[str]] = []
    is_open = False
    for line in map(str.strip, text.splitlines()):
        if is_open and line[:1].islower() and not _FIRST_PERSON.match(line):
            lines[-1].append(line)
        elif line and not _RULE.fullmatch(line):
            bullet = _BULLET.match(line)
            lines.append([line[bullet.end() :] if bullet else line])
        is_open = bool(line and lines) and lines[-1][0][0].isupper() and line[-1] not in ".!?"
    # A run that never reaches a stop is a list of notes.
    return [line for parts in lines for line in ([" ".join(parts)] if _ENDED.search(parts[-1]) else parts)]


def _split_line(line: str) -> list[str]:
    starts = [0]
    for stop in _STOP.finditer(line):
        before, after = line[max(stop.start() - 5, 0) : stop.start()], line[stop.end() : stop.end() + 3]
        # A writer who begins with a capital has not begun a sentence at the "in" of "Apple Inc. in Cupertino".
        goes_on = (stop[0][0] == "." and _ABBREVIATION.search(before)) or (line[0].isupper() and after[0].islower())
        if _FIRST_PERSON.match(after) or not goes_on:
            starts.append(stop.end())
    return [line[start:end].strip() for start, end in pairwise([*starts, len(line)])]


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


def as_statement(value: Any) -> str | None:
    """Return a statement, which has a sentence's limits, or None for an empty cell."""
    is_nan = isinstance(value, float) and math.isnan(value)  # a data frame's empty cell
    if value is None or is_nan or (isinstance(value, str) and not value.strip()):
        return None
    if not isinstance(value, str):
        raise InputError(f"a statement is text, not {_describe(value)}")
    _check_sentence(value)
    return value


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
