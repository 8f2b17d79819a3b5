"""Files of profiles: plain text, JSON, JSON Lines, tables, character cards and Persona-Chat's dialogues."""

import re
from typing import Any

from ..models.errors import InputError
from ..models.profile import as_profile, as_statement
from .character_cards import card_profile, is_card
from .fields import PROFILE_FIELDS, fields_named, profile_field, unpacked
from .parlai import is_parlai, parse_parlai
from .records import Numbered, convert_each, is_json, parse_json_records
from .sources import Input, read_values
from .tables import parse_named_table, without_title
lazy from .lexicon import is_english

_COMMON_WORD = re.compile(r"^\W*i\b|\b(?:my|you|she|the|and|is)\b", re.IGNORECASE)
# A longer line that ends with a colon, such as "I have two pets:", says something.
_HEADING = re.compile(r"^(?:#+ .*|(?!I )\w+(?: \w+)?:[ \t]*)$", re.MULTILINE)


def read_profiles(path: Input) -> list[dict[str, Any]]:
    """Return a record for each profile in a file, with its sentences under `persona` and its other fields as given."""
    name, values = read_values(path, parse_profiles)
    return convert_each(values, name, "profile", as_record)


def as_record(value: Any) -> dict[str, Any]:
    """Return a profile, or a record that holds one under any usual name, as a record with `persona`."""
    if not isinstance(value, dict):
        return {"persona": in_english(as_profile(value))}
    if is_card(value):
        return value | {"persona": in_english(card_profile(value))}
    field = profile_field(value)
    if field != "persona" and {"description", "first_mes"} <= set(value):
        raise InputError("it is a V1 character card: save it as V2 or V3, or name its profile with --column")
    profile = in_english(as_profile(unpacked(value[field])))
    return {"persona" if name == field else name: profile if name == field else cell for name, cell in value.items()}


def in_english(profile: list[str]) -> list[str]:
    """Refuse a profile that has none of the commonest English words, and mostly words of no English dictionary."""
    if not any(map(_COMMON_WORD.search, profile)):
        words = [word for sentence in profile for word in re.findall(r"(?<!\w)[^\W\d_A-Z]{3,}", sentence)]
        if len(words) > 1 and 2 * sum(map(is_english, words)) < len(words):
            raise InputError(f"{profile[0][:40]!r} does not look like English, the only language that the models read")
    return profile


def with_statement(record: dict[str, Any], statement: str | None = None) -> dict[str, Any]:
    """Return a record with its own statement, in any letter case, or else the one given, under `statement`."""
    fields = fields_named(record, ["statement"])
    if len(fields) > 1:
        raise InputError(f"more than one field names the statement: {', '.join(map(repr, fields))}")
    record = {"statement" if name in fields else name: cell for name, cell in record.items()}
    own = as_statement(record.get("statement"))
    if statement is None:
        return record
    if as_statement(statement) is None:
        raise InputError("the statement is empty")
    if own not in (None, statement):
        raise InputError("it has a statement of its own, so give no other")
    return record | {"statement": statement}


def parse_profiles(text: str, suffix: str) -> Numbered:
    """Return the records of a file's text, or the text itself if it is plain."""
    if is_json(text, suffix):
        return parse_json_records(text, (*PROFILE_FIELDS, "messages"))
    if is_parlai(text):
        return [(line, _without_candidates(record)) for line, record in parse_parlai(text)]
    rows = parse_named_table(text, suffix, PROFILE_FIELDS)
    return [(0, _HEADING.sub("", without_title(text, PROFILE_FIELDS)))] if rows is None else rows


def _without_candidates(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name != "candidates"}
