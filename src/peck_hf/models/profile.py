"""What counts as a profile, a set of personas or an utterance, and their limits."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from .errors import InputError, located
from .sentences import RELATIONS

MAX_SENTENCES = 500
MAX_SENTENCE_CHARACTERS = 500
MAX_PERSONAS = 1_000_000
MAX_UTTERANCE_CHARACTERS = 20_000
MAX_CANDIDATES = 200_000
MAX_TURNS = 2_000

_MAX_WORDS_READ_WHOLE = 32

# A stop ends a sentence unless it closes an initial or a title, as in "J. K. Rowling" and "Dr. Who".
_STOP = re.compile(r"""[.!?]["'\u201d)]?\s+(?=["\u201c]?[^\W\d]|\{\{)""")
_ABBREVIATION = re.compile(r"(?:\b(?:[a-z]|mrs?|ms|dr|prof|st|mt|jr|sr|vs|etc)|\.)$", re.IGNORECASE)
FIRST_PERSON = re.compile(r"(?:i|my)\b[^.]", re.IGNORECASE)
_ENDED = re.compile(r"""[.!?]["'\u201d)]?$""")
HEADING = re.compile(r"^(?:#+ .*|.{1,30}:[ \t]*)$", re.MULTILINE)
_BULLET = re.compile(r"(?:[-*\u2022]|\d+[.)])\s+")
_RULE = re.compile(r"[-*_=]{3,}")


def split_sentences(text: str) -> list[str]:
    """Split lines, bullets or a paragraph into sentences.

    >>> split_sentences("- I met Dr. Who. I ran.\\n\\n- i hid")
    ['I met Dr. Who.', 'I ran.', 'i hid']
    """
    return [sentence for line in unwrapped_lines(text) for sentence in _split_line(line)]


def unwrapped_lines(text: str, min_width: int = 0) -> list[str]:
    """Return the lines without their bullets, joining those that an editor wrapped in the middle of a sentence.

    Args:
        min_width: A shorter line was not wrapped.
    """
    lines: list[list[str]] = []
    is_open = False
    for line in map(str.strip, text.splitlines()):
        if is_open and line[:1].islower() and not FIRST_PERSON.match(line):
            lines[-1].append(line)
        elif line and not _RULE.fullmatch(line):
            bullet = _BULLET.match(line)
            lines.append([line[bullet.end() :] if bullet else line])
        is_open = len(line) > min_width and bool(lines) and lines[-1][0][0].isupper() and line[-1] not in ".!?"
    # A run that never reaches a stop is a list of notes.
    return [line for parts in lines for line in ([" ".join(parts)] if _ENDED.search(parts[-1]) else parts)]


def _split_line(line: str) -> list[str]:
    starts = [0]
    for stop in _STOP.finditer(line):
        before, after = line[max(stop.start() - 5, 0) : stop.start()], line[stop.end() : stop.end() + 3]
        # A writer who begins with a capital has not begun a sentence at the "in" of "Apple Inc. in Cupertino".
        goes_on = (stop[0][0] == "." and _ABBREVIATION.search(before)) or (line[0].isupper() and after[0].islower())
        if FIRST_PERSON.match(after) or not goes_on:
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
    return _checked(_texts(value), "the profile", MAX_SENTENCES)


def as_personas(value: Any) -> list[str]:
    """Return the distinct sentences of a list to link to. It may be far longer than a profile."""
    if not isinstance(value, list | tuple):
        raise InputError(f"personas are a list of sentences, not {_describe(value)}")
    return _checked(list(dict.fromkeys(_texts(value))), "the list of personas", MAX_PERSONAS)


def as_utterance(value: Any) -> str:
    """Return an utterance. Unlike a persona it may be long, and need have no words."""
    if not isinstance(value, str):
        raise InputError(f"an utterance is text, not {_describe(value)}")
    if not value.strip():
        raise InputError("the utterance is empty")
    if len(value) > MAX_UTTERANCE_CHARACTERS:
        raise InputError(f"{_shown(value)} has {len(value)} characters; the limit is {MAX_UTTERANCE_CHARACTERS}")
    _check_script(value, spared=1)  # an emoticon may borrow a letter
    return value


def as_candidates(value: Any) -> list[str]:
    """Return a list of replies, each with an utterance's limits."""
    if not isinstance(value, list | tuple) or not value:
        raise InputError("'candidates' must be a list of one or more replies")
    if len(value) > MAX_CANDIDATES:
        raise InputError(f"there are {len(value)} candidates; the limit is {MAX_CANDIDATES}")
    with located("candidates"):
        return [as_utterance(each) for each in value]


def as_expansions(value: Any) -> list[Mapping[str, Any]]:
    """Return expansions, if they are in the form that the expander gives."""
    if not isinstance(value, list | tuple) or not all(
        isinstance(each, Mapping)
        and all(isinstance(each.get(name), str) for name in ("text", "anchor", "relation"))
        and each["relation"] in RELATIONS
        for each in value
    ):
        raise InputError(f"each of 'expansions' needs a 'text', an 'anchor' and a 'relation': {', '.join(RELATIONS)}")
    return list(value)


def check_turns(texts: Sequence[Any]) -> None:
    """Refuse a dialogue that is past the limits."""
    if len(texts) > MAX_TURNS:
        raise InputError(f"the dialogue has {len(texts)} turns; the limit is {MAX_TURNS}")
    for text in texts:
        as_utterance(text)


def utterance_parts(utterance: str) -> list[str]:
    """Return a short utterance whole, and a long one in sentences: linkers learn from short lines."""
    if len(utterance.split()) <= _MAX_WORDS_READ_WHOLE and len(utterance) <= MAX_SENTENCE_CHARACTERS:
        return [utterance]
    sentences = split_sentences(utterance) or [utterance]
    return [part for sentence in sentences for part in textwrap.wrap(sentence, MAX_SENTENCE_CHARACTERS // 2)]


def _texts(items: Any) -> list[str]:
    for number, sentence in enumerate(items, start=1):
        if not isinstance(sentence, str):
            raise InputError(f"sentence {number} is {_describe(sentence)}, not text")
    return [sentence for sentence in items if sentence.strip()]


def _checked(sentences: list[str], whole: str, limit: int) -> list[str]:
    if not sentences:
        raise InputError(f"{whole} is empty: give at least one sentence, such as 'I love hiking.'")
    if len(sentences) > limit:
        raise InputError(f"{whole} has {len(sentences)} sentences; the limit is {limit}")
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


def _shown(text: str) -> str:
    return repr(text[:40]) + "..." * (len(text) > 40)


def _check_sentence(sentence: str) -> None:
    if (length := len(sentence)) > MAX_SENTENCE_CHARACTERS:
        raise InputError(f"{_shown(sentence)} has {length} characters; a sentence may have {MAX_SENTENCE_CHARACTERS}")
    _check_script(sentence)
    if not any(map(str.isalpha, unicodedata.normalize("NFKD", sentence))):
        raise InputError(f"{_shown(sentence)} has no words")


def _check_script(text: str, spared: int = 0) -> None:
    if text.isascii() and text.isprintable():
        return
    if any(unicodedata.category(character) in ("Cc", "Cs") and not character.isspace() for character in text):
        raise InputError(f"{_shown(text)} holds control characters or broken Unicode: give UTF-8 text")
    letters = [character for character in unicodedata.normalize("NFKD", text) if character.isalpha()]
    if len(letters) > spared and sum(letter.isascii() for letter in letters) < len(letters) / 2:
        raise InputError(f"{_shown(text)} is not in the Latin script, and the models read only English")
