"""Who says what, in each of the forms that a record can give a conversation."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from ..models.errors import InputError
from .fields import cell_named, fields_named, missing_field, unpacked

#: The usual names of the field that holds what is said, the most telling first.
TURN_FIELDS = ("messages", "utterances", "dialogue", "dialog", "chat", "conversation", "bestgeneratedconversation",
               "history")  # fmt: skip

type Speaker = Literal["self", "partner"]

_ROLES: dict[str, Speaker] = {"assistant": "self", "user": "partner"}
_UNSPOKEN_ROLES = ("system", "developer", "tool", "function")
_LABEL = re.compile(r"^[ \t*-]*user ?([12])[ *]*:\**", re.IGNORECASE | re.MULTILINE)
_NAME = re.compile(r"\W*(\w[\w ]{0,20})\W{0,2}: ")
_SILENCE = re.compile(r"__ ?silence ?__", re.IGNORECASE)


class Turn(NamedTuple):
    """One utterance. `self` is the speaker whose profile is the dialogue's `persona`.

    `candidates` are the replies that the file offers in its place, as it lists them: the true one is among them.
    """

    speaker: Speaker
    text: str
    candidates: tuple[str, ...] = ()


def turn_field(record: dict[str, Any]) -> str:
    """Return the name of the field that holds what is said."""
    if not (fields := fields_named(record, TURN_FIELDS)):
        raise missing_field(record, "history" if fields_named(record, ["candidates"]) else "dialogue")
    # Beside a history, a `conversation` or `chat` that is no list is its name.
    histories = [name for name in fields_named(record, ["history"]) if isinstance(unpacked(record[name]), list)]
    return histories[0] if histories and not isinstance(unpacked(record[fields[0]]), list) else fields[0]


def read_turns(record: dict[str, Any]) -> list[Turn]:
    """Return a record's turns in order, without the empty ones and the mark for silence."""
    name = turn_field(record)
    value = unpacked(record[name])
    if isinstance(value, str) and re.match(r"\s*\[\s*\{", value):
        raise InputError(f"{name!r} holds records written as text: save the data as JSON Lines")
    if isinstance(value, list) and all(isinstance(one, str) and _LABEL.match(one) for one in value):
        value = "\n".join(value)
    if fields_named([name], ["history"]):
        turns = _from_steps([record])
    elif isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        turns = _from_steps(value) if fields_named(value[0], ["history"]) else _from_messages(value)
    elif isinstance(value, str) and _LABEL.search(value):
        turns = _from_labelled(value)
    else:
        lines = [line for line in value.split("\n") if line.strip()] if isinstance(value, str) else _texts(value, name)
        names = {found and found[1].lower() for found in map(_NAME.match, lines)}
        if (isinstance(value, str) or len(lines) > 2) and len(names) == 2 and None not in names:
            raise InputError("the speakers are named, but not whose the persona is: call that one 'User 1'")
        is_one_sided = fields_named([name], ["utterances"])
        turns = [Turn("self", line) for line in lines] if is_one_sided else _alternating(lines, _offered(record))
    stripped = (turn._replace(text=turn.text.strip()) for turn in turns)
    return [turn for turn in stripped if turn.text and not _SILENCE.fullmatch(turn.text)]


def message_text(message: dict[str, Any]) -> str:
    """Return the text of a chat message, be its content a string, a list of parts or null."""
    match message.get("content", None if "tool_calls" in message else ()):
        case str(text):
            return text
        case None:
            return ""
        case list(parts) if all(isinstance(part, dict) and isinstance(part.get("text") or "", str) for part in parts):
            return "\n".join(part["text"] for part in parts if part.get("text"))
    raise InputError("each message needs a 'role' and its text as 'content'")


def _texts(value: Any, name: str) -> list[str]:
    value = unpacked(value)
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{name!r} must be a list of utterances")
    return list(value)


def _offered(record: dict[str, Any]) -> list[list[str]]:
    lists = cell_named(record, ["candidates"]) or []
    if not isinstance(lists, list) or any(isinstance(own, str) for own in lists):
        raise InputError("beside a whole dialogue, 'candidates' needs a list for each reply")
    return [_texts(own, "candidates") for own in lists]


def _alternating(lines: Sequence[str], candidates: Sequence[Sequence[str]] = ()) -> list[Turn]:
    """The partner begins, and each of their lines is answered."""
    exchanges = zip_longest(lines[::2], lines[1::2], candidates, fillvalue="")
    return [
        turn
        for query, reply, offered in exchanges
        for turn in (Turn("partner", str(query)), Turn("self", str(reply), tuple(offered)))
    ]


def _from_steps(steps: list[dict[str, Any]]) -> list[Turn]:
    """Each step has the `history` up to the partner's last line, and `candidates` that end with the true reply."""
    turns: list[Turn] = []
    for step in steps:
        history, candidates = (_texts(cell_named(step, [name]) or [], name) for name in ("history", "candidates"))
        # Where the persona speaks first and no silence is marked, the history has an even length.
        heard = _alternating([""] * (len(history) % 2 == 0) + history)[:-1]
        if len(heard) <= len(turns):
            raise InputError("each 'history' must be longer than the one before it, and hold the whole dialogue so far")
        if turns and turns[-1].candidates:  # this history knows which of them was said
            said = heard[len(turns) - 1].text
            same = (each for each in turns[-1].candidates if each.casefold() == said.casefold())
            turns[-1] = turns[-1]._replace(text=next(same, said))
        turns += [*heard[len(turns) :], *(Turn("self", reply, tuple(candidates)) for reply in candidates[-1:])]
    return turns


def _from_messages(messages: list[dict[str, Any]]) -> list[Turn]:
    turns = []
    for message in messages:
        role, text = str(message.get("role")).lower(), message_text(message)
        if role in _ROLES:
            turns.append(Turn(_ROLES[role], text))
        elif role not in _UNSPOKEN_ROLES:
            raise InputError(f"a message's 'role' is 'user' or 'assistant', not {message.get('role')!r}")
    return turns


def _from_labelled(text: str) -> list[Turn]:
    """A line with no label goes on with the turn before it. What stands before the first label is nobody's turn."""
    parts = _LABEL.split(text)[1:]
    return [
        Turn("self" if user == "1" else "partner", said) for user, said in zip(parts[::2], parts[1::2], strict=True)
    ]
