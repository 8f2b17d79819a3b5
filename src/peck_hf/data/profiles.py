"""Files of profiles: plain text, JSON, JSON Lines, tables and Persona-Chat's dialogues."""

import ast
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from ..models.profile import as_profile, as_statement
from .records import parse_json_values
from .tables import parse_table, read_text

#: The usual names of a profile's field, the most telling first.
PROFILE_FIELDS = ("persona", "personas", "personality", "profile", "yourpersona", "user1personas", "sentences")

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+["]"""
_PARLAI_LINE = re.compile(r"(\d+) (?:(your|partner's) persona:)?(.*)", re.IGNORECASE)

Numbered = list[tuple[int, Any]]


def read_profiles(path: str | Path) -> list[dict[str, Any]]:
    """Return a record for each profile in a file, with its sentences under `persona` and its other fields as given."""
    text = read_text(path)
    name = "standard input" if str(path) == "-" else str(path)
    try:
        values = _parse(text, Path(path).suffix.lower())
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not values:
        raise InputError(f"{name} holds no profile")
    records = []
    for number, (line, value) in enumerate(values, start=1):
        try:
            records.append(as_record(value))
        except InputError as error:
            place = f"record {number}, " * (len(values) > 1) + f"line {line}"
            raise InputError(f"{name}: {place}: {error}" if line else f"{name}: {error}") from None
    return records


def as_record(value: Any) -> dict[str, Any]:
    """Return a profile, or a record that holds one under any usual name, as a record with `persona`."""
    if not isinstance(value, dict):
        return {"persona": as_profile(value)}
    field = profile_field(value)
    profile = as_profile(_unpacked(value[field]))
    return {"persona" if name == field else name: profile if name == field else cell for name, cell in value.items()}


def with_statement(record: dict[str, Any], statement: str | None = None) -> dict[str, Any]:
    """Return a record with its own statement, in any letter case, or else the one given, under `statement`."""
    fields = [name for name in record if _plain(name) == "statement"]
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


def profile_field(value: dict[str, Any]) -> str:
    """Return the name of the field that holds a record's profile."""
    fields = [name for usual in PROFILE_FIELDS for name in value if _plain(name) == usual]
    if not fields:
        raise InputError(f"no field is named 'persona'; there are: {', '.join(map(repr, list(value)[:10])) or 'none'}")
    return "persona" if "persona" in value else fields[0]


def is_profile_field(name: Any) -> bool:
    """Tell whether a field or column has one of a profile's usual names."""
    return _plain(name) in PROFILE_FIELDS


def _plain(name: Any) -> str:
    return re.sub(r"[\s_-]", "", str(name).lower())


def _unpacked(cell: Any) -> Any:
    """Read a list that a table holds as an array or as text, the way pandas and `Dataset.to_csv` write one."""
    if hasattr(cell, "tolist"):
        return cell.tolist()
    if not (isinstance(cell, str) and re.match(r"\s*\[\s*['\"\]]", cell)):
        return cell
    with suppress(SyntaxError, ValueError):
        if re.fullmatch(rf"\s*\[\s*(?:(?:{_QUOTED})[\s,]*)*+\]\s*", cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
    raise InputError(f"{cell[:40]!r} begins as a list of sentences, but is not one")


def _parse(text: str, suffix: str) -> Numbered:
    if suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith(("{", "[")):
        return _parse_json(text)
    if re.match(r"\s*1 (your|partner's) persona:", text, re.IGNORECASE):
        return _parse_dialogues(text)
    rows = parse_table(text, is_profile_field)
    if suffix in (".csv", ".tsv"):
        if rows is None:
            raise InputError("no column is named 'persona'")
        return list(rows)
    if rows and len(rows[0][1]) > 1:
        return list(rows)
    # In plain text, a first line that only says "Persona" is a title.
    first, _, rest = text.strip().partition("\n")
    return [(0, rest if is_profile_field(first.strip("#: ")) else text)]


def _parse_json(text: str) -> Numbered:
    values = parse_json_values(text)
    if len(values) == 1 and isinstance(items := values[0][1], list) and not any(isinstance(i, str) for i in items):
        return [(values[0][0], item) for item in items]
    if len(values) == 1 and _holds_splits(splits := values[0][1]):
        return [(values[0][0], {"split": name} | item) for name, items in splits.items() for item in items]
    return values


def _holds_splits(value: Any) -> bool:
    """Tell whether an object is a list of records for each split, as Persona-Chat's JSON is."""
    return (
        isinstance(value, dict)
        and bool(value)
        and all(
            not is_profile_field(name) and isinstance(items, list) and all(isinstance(one, dict) for one in items)
            for name, items in value.items()
        )
    )


def _parse_dialogues(text: str) -> Numbered:
    """Read ParlAI text, where line numbers restart with each dialogue. Its profile is that of "your persona"."""
    dialogues: Numbered = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        found = _PARLAI_LINE.fullmatch(line.lstrip())
        if found is None:
            raise InputError(f"line {number}: a dialogue's lines begin with their number")
        if found[1] == "1":
            dialogues.append((number, {"persona": []}))
        record, owner = dialogues[-1][1], (found[2] or "").lower()
        if owner:
            record.setdefault("persona" if owner == "your" else "partner_persona", []).append(found[3].strip())
        else:
            record.setdefault("dialogue", []).extend(turn.strip() for turn in found[3].split("\t")[:2])
    return dialogues
