"""Files and data sets of dialogues, read into one schema."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..models.errors import InputError
from ..models.profile import FIRST_PERSON, as_profile, check_turns, split_sentences
from .fields import PROFILE_FIELDS, cell_named, fields_named, is_held_out
from .linked import Linked, read_linked
from .parlai import is_parlai, parse_parlai
from .profiles import in_english
from .records import Numbered, convert_each, is_json, parse_json_records
from .sources import Column, Input, read_values
from .tables import parse_table
from .turns import TURN_FIELDS, Speaker, Turn, message_text, read_turns, turn_field
from .voice import in_first_person

PARTNER_FIELDS = ("partnerpersona", "partner'spersona", "user2personas")

_INSTRUCTION = re.compile(
    r"^(?:I (?:must|should|shall|will|may)|My (?:task|goal))\b|\b(?:assistant|AI|language model)\b"
)


class Dialogue(NamedTuple):
    """A conversation of two. A profile that the source does not give is empty.

    `records` are the source's own, with all their fields: one, or one for each reply where it has a row for each.
    `linked` are the personas that `peck augment` added.
    """

    persona: list[str]
    partner_persona: list[str]
    turns: list[Turn]
    records: list[dict[str, Any]]
    linked: Sequence[Linked] = ()

    def profile(self, speaker: Speaker) -> list[str]:
        """Return a speaker's own sentences, without the linked ones."""
        return self.persona if speaker == "self" else self.partner_persona


def read_dialogues(source: Input | Iterable[Mapping[str, Any]]) -> list[Dialogue]:
    """Return the dialogues of a file, of standard input for "-", or of records such as a `Dataset`'s.

    Raises:
        InputError: If there is none, or a record is in no known form.
    """
    dialogues: list[Dialogue] = []
    for dialogue in read_each(source, as_dialogue):
        if dialogues and _goes_on_from(dialogue, before := dialogues[-1]):
            before.turns.extend(dialogue.turns[len(before.turns) :])
            before.records.extend(dialogue.records)
            dialogues[-1] = before._replace(linked=dialogue.linked)
        else:
            dialogues.append(dialogue)
    return dialogues


def read_training_dialogues(paths: Iterable[str | Path]) -> tuple[list[Dialogue], int]:
    """Return the files' dialogues but those that their `split` or the file's name holds out, and a count of those."""
    found = [(dialogue, Path(path).name) for path in paths for dialogue in read_dialogues(path)]
    if not (kept := [dialogue for dialogue, name in found if not is_held_out(dialogue.records[0], name)]):
        raise InputError(
            f"no training dialogue: {len(found)} are marked as validation or test, by their split or the file's name"
        )
    return kept, len(found) - len(kept)


def read_dialogue_records(path: Input, check: Callable[[Any], object]) -> list[dict[str, Any]]:
    """Return a file's records as they stand, once each has passed `check`."""
    return [record for record, _ in read_each(path, lambda value: (value, check(value)))]


def read_each[Item](source: Input | Iterable[Mapping[str, Any]], convert: Callable[[Any], Item]) -> list[Item]:
    """Return what `convert` makes of each of the source's records."""
    if isinstance(source, str | Path | Column):
        name, values = read_values(source, _parse)
    else:
        name, values = "the data set", [(0, record) for record in source]
    return convert_each(values, name, "dialogue", convert)


def _parse(text: str, suffix: str) -> Numbered:
    if is_json(text, suffix):
        return parse_json_records(text, PROFILE_FIELDS + TURN_FIELDS)
    if is_parlai(text):
        return [(line, record | {"dialogue": record.get("dialogue", [])}) for line, record in parse_parlai(text)]
    rows = parse_table(text, lambda name: bool(fields_named([name], TURN_FIELDS)))
    if rows is None and text.strip():
        raise InputError("it is not ParlAI text or JSON, and no column is named 'dialogue'")
    return list(rows or ())


def as_dialogue(value: Any) -> Dialogue:
    """Return the dialogue of one record."""
    if not (dialogue := _with_turns(as_dialogue_record(value))).turns:
        raise InputError("nothing is said in it")
    return dialogue


def as_dialogue_record(value: Any) -> dict[str, Any]:
    """Return a record, if it is one."""
    if not isinstance(value, Mapping):
        raise InputError("a dialogue is a record with fields, such as 'persona' and 'dialogue'")
    return dict(value)


def offers_next_reply(record: Any) -> bool:
    """Tell whether a record's candidates are one list, for the reply that follows its turns."""
    record = as_dialogue_record(record)
    cell = cell_named(record, ["candidates"])
    is_flat = isinstance(cell, list | tuple) and any(isinstance(each, str) for each in cell)
    return bool(fields_named([turn_field(record)], ["history"])) or is_flat


def heard_so_far(record: Any) -> Dialogue:
    """Return a record's dialogue, without the reply that it offers candidates for."""
    if offers_next_reply(record):
        dialogue = _with_turns(
            {name: cell for name, cell in record.items() if not fields_named([name], ["candidates"])}
        )
    else:
        dialogue = as_dialogue(record)
    check_turns([turn.text for turn in dialogue.turns])
    return dialogue


def _with_turns(record: dict[str, Any]) -> Dialogue:
    turns, persona = read_turns(record), _profile(record, PROFILE_FIELDS) or prompted_profile(record)
    return Dialogue(persona, _profile(record, PARTNER_FIELDS), turns, [record], read_linked(record))


def _profile(record: dict[str, Any], usual: tuple[str, ...]) -> list[str]:
    cell = cell_named(record, usual)
    return in_english(as_profile(cell)) if (cell.strip() if isinstance(cell, str) else cell) else []


def prompted_profile(record: dict[str, Any]) -> list[str]:
    """Return what a chat's system messages say of the speaker, in any person. The rest is instructions."""
    messages = cell_named(record, TURN_FIELDS)
    prompts = [
        message_text(message)
        for message in (messages if isinstance(messages, list) else ())
        if isinstance(message, dict) and str(message.get("role")).lower() == "system"
    ]
    written = [one for text in prompts for one in split_sentences(text)]
    said = in_first_person(written)
    sentences = [
        one
        for one, own in zip(written, said, strict=True)
        if FIRST_PERSON.match(own) and (own == one or not _INSTRUCTION.search(own))
    ]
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
