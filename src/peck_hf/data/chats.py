"""Records that ask for a persona's next line."""

from pathlib import Path
from typing import Any

from ..models.errors import InputError
from ..models.profile import as_expansions
from .dialogues import Dialogue, as_dialogue_record, heard_so_far, read_each
from .fields import cell_named, fields_named, missing_field
from .turns import TURN_FIELDS


def as_chat(value: Any) -> Dialogue:
    """Return what has been said, in a dialogue whose one record is the given one."""
    record = as_dialogue_record(value)
    if fields_named(record, ["prefix"]) and not fields_named(record, TURN_FIELDS):  # Dialogue NLI's ranking cases
        return as_chat(record | {"history": cell_named(record, ["prefix"])})._replace(records=[record])
    if not fields_named(record, TURN_FIELDS):
        raise missing_field(record, "history")
    if not (dialogue := heard_so_far(record)).persona:
        raise missing_field(record, "persona") if "persona" not in record else InputError("the persona is empty")
    if record.get("reply") and "grounding" not in record:
        raise InputError("its field 'reply' holds something else, and would be lost: rename it")
    as_expansions(record.get("expansions") or [])
    return dialogue._replace(records=[record])


def read_chats(path: str | Path) -> list[Dialogue]:
    """Return a dialogue for each of a file's records."""
    return read_each(path, as_chat)
