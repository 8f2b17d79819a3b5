"""Files and data sets of dialogues, read into one schema."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..models.errors import InputError, located
from ..models.profile import FIRST_PERSON, as_profile, split_sentences
from .fields import PROFILE_FIELDS, cell_named, fields_named
from .parlai import is_parlai, parse_parlai
from .records import Numbered, convert_each, is_json, parse_json_records
from .tables import parse_table, read_text, source_name
from .turns import TURN_FIELDS, Turn, message_text, read_turns

PARTNER_FIELDS = ("partnerpersona", "partner'spersona", "user2personas")


class Dialogue(NamedTuple):
    """A conversation of two. A profile that the source does not give is empty.

    `records` are the source's own, with all their fields: one, or one for each reply where it has a row for each.
    """

    persona: list[str]
    partner_persona: list[str]
    turns: list[Turn]
    records: list[dict[str, Any]]


def read_dialogues(source: str | Path | Iterable[Mapping[str, Any]]) -> list[Dialogue]:
    """Return the dialogues of a file, of standard input for "-", or of records such as a `Dataset`'s.

    Raises:
        InputError: If there is none, or a record is in no known form.
    """
    if isinstance(source, str | Path):
        name, text = source_name(source), read_text(source)
        with located(name):
            values = _parse(text, Path(source).suffix)
    else:
        name, values = "the data set", [(0, record) for record in source]
    dialogues: list[Dialogue] = []
    for dialogue in convert_each(values, name, "dialogue", _as_dialogue):
        if dialogues and _goes_on_from(dialogue, before := dialogues[-1]):
            before.turns.extend(dialogue.turns[len(before.turns) :])
            before.records.extend(dialogue.records)
        else:
            dialogues.append(dialogue)
    return dialogues


def _parse(text: str, suffix: str) -> Numbered:
    if is_json(text, suffix):
        return parse_json_records(text, PROFILE_FIELDS + TURN_FIELDS)
    if is_parlai(text):
        return [(line, record | {"dialogue": record.get("dialogue", [])}) for line, record in parse_parlai(text)]
    rows = parse_table(text, lambda name: bool(fields_named([name], TURN_FIELDS)))
    if rows is None and text.strip():
        raise InputError("it is not ParlAI text or JSON, and no column is named 'dialogue'")
    return list(rows or ())


def _as_dialogue(value: Any) -> Dialogue:
    if not isinstance(value, Mapping):
        raise InputError("a dialogue is a record with fields, such as 'persona' and 'dialogue'")
    record = dict(value)
    if not (turns := read_turns(record)):
        raise InputError("nothing is said in it")
    persona = _profile(record, PROFILE_FIELDS) or prompted_profile(record)
    return Dialogue(persona, _profile(record, PARTNER_FIELDS), turns, [record])


def _profile(record: dict[str, Any], usual: tuple[str, ...]) -> list[str]:
    cell = cell_named(record, usual)
    return as_profile(cell) if (cell.strip() if isinstance(cell, str) else cell) else []


def prompted_profile(record: dict[str, Any]) -> list[str]:
    """Return what a chat's system messages say in the first person. The rest of them is instructions."""
    messages = cell_named(record, TURN_FIELDS)
    prompts = [
        message_text(message)
        for message in (messages if isinstance(messages, list) else ())
        if isinstance(message, dict) and str(message.get("role")).lower() == "system"
    ]
    sentences = [one for text in prompts for one in split_sentences(text) if FIRST_PERSON.match(one)]
    return as_profile(sentences) if sentences else []


def _goes_on_from(dialogue: Dialogue, before: Dialogue) -> bool:
    """Tell whether a row for one reply repeats the dialogue of the rows before it, and adds to it."""

    def said(turns: list[Turn]) -> list[tuple[str, str]]:
        return [(turn.speaker, turn.text.casefold()) for turn in turns]

    return (
        bool(fields_named(dialogue.records[0], ["history"]))
        and dialogue.persona == before.persona
        and len(dialogue.turns) > len(before.turns)
        and said(dialogue.turns[: len(before.turns)]) == said(before.turns)
    )
