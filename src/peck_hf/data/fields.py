"""A record's fields, under the names and in the forms that files give them."""

import ast
import json
import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from ..models.errors import InputError

#: The usual names of a profile's field, the most telling first.
PROFILE_FIELDS = ("persona", "personas", "personality", "profile", "yourpersona", "user1personas", "sentences")

_HELD_OUT = re.compile(r"(?<![a-z])(?:val|valid|validation|dev|eval|test)(?:set|data)?(?![a-z])", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+["]"""


def plain_name(name: Any) -> str:
    """Return a field's name without its letter case, spaces and punctuation between words."""
    return re.sub(r"[\s_-]", "", str(name).lower())


def fields_named(record: Iterable[Any], usual: Sequence[str]) -> list[str]:
    """Return the fields of a record that have one of these plain names, in the order of the names."""
    return [name for wanted in usual for name in record if plain_name(name) == wanted]


def missing_field(record: Iterable[Any], name: str) -> InputError:
    """Return the error for a record that lacks a field."""
    return InputError(f"no field is named {name!r}; there are: {', '.join(map(repr, list(record)[:10])) or 'none'}")


def profile_field(record: dict[str, Any]) -> str:
    """Return the name of the field that holds a record's profile."""
    if not (fields := fields_named(record, PROFILE_FIELDS)):
        raise missing_field(record, "persona")
    return "persona" if "persona" in record else fields[0]


def cell_named(record: dict[str, Any], usual: Sequence[str]) -> Any:
    """Return what the first field with one of these plain names holds, or None."""
    return next((unpacked(record[name]) for name in fields_named(record, usual)), None)


def is_held_out(record: dict[str, Any], file_name: str = "") -> bool:
    """Tell whether a record's `split`, or else its file's name, marks it as one to evaluate on."""
    return bool(_HELD_OUT.search(str(cell_named(record, ["split"]) or file_name)))


def unpacked(cell: Any) -> Any:
    """Read a list that a table holds as an array or as text, the way pandas and `Dataset.to_csv` write one."""
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, float) and math.isnan(cell):  # a data frame's empty cell
        return None
    if not (isinstance(cell, str) and re.match(r"\s*\[\s*['\"\]]", cell)):
        return cell
    with suppress(RecursionError, ValueError):
        return json.loads(cell)
    with suppress(SyntaxError, ValueError):
        if re.fullmatch(rf"\s*\[\s*(?:(?:{_QUOTED})[\s,]*)*+\]\s*", cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell)]
    raise InputError(f"{cell[:40]!r} begins as a list of sentences, but is not one")
