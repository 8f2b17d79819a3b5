"""Files of utterances: plain text with one a line, JSON, JSON Lines and tables."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from ..models.profile import as_utterance
from .fields import fields_named, missing_field
from .parlai import is_parlai
from .records import Numbered, convert_each, is_json, parse_json_records
from .sources import read_values
from .tables import parse_named_table, without_title

#: The usual names of an utterance's field, the most telling first.
UTTERANCE_FIELDS = ("utterance", "utterances", "text", "message", "sentence")


def read_utterances(path: str | Path, convert: Callable[[dict[str, Any]], Any] = dict) -> list[Any]:
    """Return a record for each utterance in a file, or what `convert` makes of it."""
    name, values = read_values(path, _parse)
    return convert_each(values, name, "utterance", lambda value: convert(as_utterance_record(value)))


def utterance_field(record: Iterable[Any]) -> str:
    """Return the name of the field that holds a record's utterance."""
    if not (fields := fields_named(record, UTTERANCE_FIELDS)):
        raise missing_field(record, "utterance")
    return "utterance" if "utterance" in fields else fields[0]


def as_utterance_record(value: Any) -> dict[str, Any]:
    """Return an utterance, or a record that holds one under any usual name, with that field renamed to `utterance`."""
    if not isinstance(value, dict):
        return {"utterance": as_utterance(value)}
    field = utterance_field(value)
    as_utterance(value[field])
    return {"utterance" if name == field else name: cell for name, cell in value.items()}


def _parse(text: str, suffix: str) -> Numbered:
    if is_json(text, suffix):
        values = parse_json_records(text, UTTERANCE_FIELDS)
        return [(line, item) for line, value in values for item in (value if isinstance(value, list) else [value])]
    if (rows := parse_named_table(text, suffix, UTTERANCE_FIELDS)) is not None:
        return rows
    if is_parlai(text):
        raise InputError("it holds ParlAI dialogues: give one utterance a line or a record")
    lines = without_title(text, UTTERANCE_FIELDS).split("\n")
    return [(number, line.strip()) for number, line in enumerate(lines, start=1) if line.strip()]
