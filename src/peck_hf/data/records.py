"""Records in JSON and JSON Lines, and the places in a file that errors name."""

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from ..models.errors import InputError, located
from .fields import fields_named, is_held_out
from .tables import read_text

_SPACE = re.compile(r"\s*")
_JSON_START = re.compile(r"""\s*(?:\{(?!\{)|\[\s*[]["'{])""")  # and not "[laughs]" or "[10:32]"

#: Values, each with the line that it starts on, or 0 if it has none.
type Numbered = list[tuple[int, Any]]


def is_json(text: str, suffix: str) -> bool:
    """Tell whether a file is to be read as JSON or JSON Lines."""
    return suffix.lower() in (".json", ".jsonl", ".ndjson") or bool(_JSON_START.match(text))


def parse_json_values(text: str) -> Numbered:
    """Return each top-level JSON value with the line that it starts on, be there one value or one a line."""
    decoder = json.JSONDecoder()
    values = []
    position, line = 0, 1
    while (start := position + len(_SPACE.match(text, position)[0])) < len(text):  # type: ignore[index]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
        except RecursionError, ValueError:
            raise InputError(f"line {line}: the JSON is nested too deeply, or a number is too long") from None
        values.append((line, value))
        line += text.count("\n", start, position)
    return values


def parse_json_records(text: str, own_fields: Sequence[str]) -> Numbered:
    """Return the records of JSON Lines, of one list, or of a list for each split, as Persona-Chat's JSON has.

    Args:
        own_fields: The plain names that mark an object as a record, and so are no split's name.
    """
    values = parse_json_values(text)
    match values:
        case [(line, list(items))] if not any(isinstance(item, str) for item in items):
            return [(line, item) for item in items]
        case [(line, dict(splits))] if splits and not fields_named(splits, own_fields):
            if all(isinstance(own, list) and all(isinstance(one, dict) for one in own) for own in splits.values()):
                # A lone "dialogues" or "data" is no split, and must not hide that the file is named "test".
                is_split = len(splits) > 1 or any("train" in name.lower() or is_held_out({}, name) for name in splits)
                return [
                    (line, {"split": name} | one if is_split else one) for name, own in splits.items() for one in own
                ]
    return values


def convert_each[Item](values: Numbered, source: str, kind: str, convert: Callable[[Any], Item]) -> list[Item]:
    """Convert each value of a source, and let an error say which one it is about."""
    if not values:
        raise InputError(f"{source} holds no {kind}")
    items = []
    for number, (line, value) in enumerate(values, start=1):
        place = ", ".join([f"record {number}"] * (len(values) > 1) + [f"line {line}"] * bool(line))
        with located(f"{source}: {place}" if place else source):
            items.append(convert(value))
    return items


def read_folder[Item](folder: str | Path, kind: str, convert: Callable[[Path, Any], Item]) -> list[Item]:
    """Convert each value of a folder's `.jsonl` files, and let an error say which file and line it is about."""
    items = []
    for path in sorted(Path(folder).glob("*.jsonl")):
        text = read_text(path)
        with located(str(path)):
            for line, value in parse_json_values(text):
                with located(f"line {line}"):
                    items.append(convert(path, value))
    if not items:
        raise InputError(f"{folder} holds no .jsonl file of {kind}")
    return items
