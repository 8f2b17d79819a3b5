"""Character Cards, V2 and V3, as JSON or inside a PNG."""

import base64
import json
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

lazy import png

from ..models.errors import InputError
from ..models.profile import HEADING, as_profile, split_sentences
from .pronouns import words_outside_quotes
from .tables import read_bytes
from .voice import in_first_person
lazy from .lexicon import FUNCTION_WORDS, is_adverb

type Card = dict[str, Any]

_SPECS = ("chara_card_v2", "chara_card_v3")
# The chunks that hold a card. A reader takes the first.
_KEYWORDS = (b"ccv3", b"chara")
_CHARACTER = re.compile(r"\{\{char\}\}|<(?:bot|char)>", re.IGNORECASE)
_NO_KEYS = frozenset(["was", "were", "have", "had", "been", "not", "are", "myself", "mine", "user"])


def is_card(value: Any) -> bool:
    """Tell whether a JSON value is a card."""
    return isinstance(value, Mapping) and str(value.get("spec")).startswith("chara_card")


def card_name(record: Mapping[str, Any]) -> str:
    """Return the character's name, or "" if the record is no card."""
    return _text(record, "name").strip() if is_card(record) else ""


def card_profile(card: Card) -> list[str]:
    """Return the sentences of a card's description and personality, with the character's name in them."""
    if card["spec"] not in _SPECS:
        raise InputError(f"the card is a {card['spec']!r}, and only {' and '.join(_SPECS)} are known")
    name, _ = card_name(card), _book(card)
    texts = [_text(card, field) for field in ("description", "personality")]
    if not name and any(map(_CHARACTER.search, texts)):
        raise InputError("the card has no 'name' to put for {{char}}")
    sentences = [sentence for text in texts for sentence in split_sentences(_CHARACTER.sub(lambda _: name, text))]
    if not (sentences := [each for each in sentences if any(map(str.isalpha, each)) and not HEADING.match(each)]):
        raise InputError("the card's 'description' and 'personality' are empty")
    return as_profile(sentences)


def with_entries(card: Card, expansions: Iterable[Mapping[str, Any]]) -> Card:
    """Return a copy of a card whose book has an entry for each anchor, which a mention of its words calls up."""
    book, profile, texts = _book(card), card_profile(card), dict[str, list[str]]()
    said = dict(zip(profile, in_first_person(profile, card_name(card)), strict=True))
    for each in expansions:
        texts.setdefault(each["anchor"], []).append(each["text"])
    entries = list(book["entries"])
    known = [entry.get("content") for entry in entries]
    last = max(
        (order for entry in entries if isinstance(order := entry.get("insertion_order"), int | float)), default=0
    )
    for anchor, own in texts.items():
        if (content := " ".join(own)) not in known:
            last += 1
            keys = _keys(said.get(anchor, anchor)) or [card_name(card) or anchor]
            entry = {"keys": keys, "content": content, "extensions": {}, "enabled": True, "insertion_order": last}
            entries.append(entry | {"comment": anchor} | ({"use_regex": False} if card["spec"] != _SPECS[0] else {}))
    return card | {"data": card["data"] | {"character_book": book | {"entries": entries}}}


def read_png_card(path: str | Path) -> Card:
    """Return the card in a picture."""
    cards = {keyword: card for chunk in _chunks(path) for keyword, card in _card_in(*chunk).items()}
    if not is_card(card := next((cards[keyword] for keyword in _KEYWORDS if keyword in cards), None)):
        raise InputError("the picture holds no V2 or V3 character card")
    return card or {}


def write_png_card(source: str | Path, target: Path, expansions: list[Mapping[str, Any]]) -> None:
    """Copy a picture chunk by chunk, with entries added to each card in it."""
    chunks = _chunks(source)
    for at, chunk in enumerate(chunks):
        for keyword, card in _card_in(*chunk).items():
            if is_card(card):
                text = base64.b64encode(json.dumps(with_entries(card, expansions)).encode())
                chunks[at] = b"tEXt", keyword + b"\0" + text
    with target.open("wb") as file:
        png.write_chunks(file, chunks)


def _chunks(path: str | Path) -> list[tuple[bytes, bytes]]:
    try:
        return list(png.Reader(bytes=read_bytes(path)).chunks())
    except (png.Error, EOFError) as error:
        raise InputError(f"it is not a whole PNG: {error}") from None


def _card_in(kind: bytes, data: bytes) -> dict[bytes, Any]:
    keyword, _, text = data.partition(b"\0")
    if kind != b"tEXt" or keyword.lower() not in _KEYWORDS:
        return {}
    try:
        return {keyword.lower(): json.loads(base64.b64decode(text))}
    except ValueError, RecursionError:
        raise InputError(f"the picture's {keyword.decode()!r} text is not JSON in base64") from None


def _text(card: Mapping[str, Any], field: str) -> str:
    if not isinstance(card.get("data"), Mapping):
        raise InputError("the card has no 'data'")
    if not isinstance(text := card["data"].get(field) or "", str):
        raise InputError(f"the card's {field!r} is not text")
    return text


def _book(card: Card) -> dict[str, Any]:
    book = card["data"].get("character_book") or {}
    entries = (book.get("entries") or []) if isinstance(book, dict) else None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise InputError("the card's 'character_book' needs a list of 'entries'")
    return {"extensions": {}} | book | {"entries": entries}


def _keys(sentence: str) -> list[str]:
    words = [word for word in words_outside_quotes(sentence) if len(word) > 2 and "'" not in word]
    return [word for word in dict.fromkeys(words) if word not in FUNCTION_WORDS | _NO_KEYS and not is_adverb(word)]
