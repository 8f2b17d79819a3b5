"""Records that ask for a persona's next line."""

from collections.abc import Mapping
from typing import Any

from ..models.errors import InputError
from ..models.profile import as_expansions
from .dialogues import Dialogue, as_dialogue_record, heard_so_far, read_each
from .fields import cell_named, fields_named, missing_field, unpacked
from .sources import Input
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
    if dialogue.turns and dialogue.turns[-1].speaker == "self":
        raise InputError("the persona spoke last, so there is nothing to answer: end with the partner's turn")
    if taken := [name for name in ("reply", "grounding") if _filled(record, name) is not None]:
        raise InputError(f"its field {taken[0]!r} would be lost: rename or remove it")
    brought_expansions(record)
    return dialogue._replace(records=[record])


def read_chats(path: Input) -> list[Dialogue]:
    """Return a dialogue for each of a file's records."""
    return read_each(path, as_chat)


def brought_expansions(record: dict[str, Any]) -> list[Mapping[str, Any]]:
    """Return the expansions that `peck expand` has added to a record, if any."""
    return as_expansions(_filled(record, "expansions") or [])


def _filled(record: dict[str, Any], name: str) -> Any:
    cell = unpacked(record.get(name))
    return None if cell == "" else cell
