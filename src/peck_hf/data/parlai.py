"""ParlAI's text format, in which Persona-Chat and ConvAI2 are published."""

import re
from typing import Any

from ..models.errors import InputError
from .records import Numbered

_LINE = re.compile(r"(\d+) (?:(your|partner's) persona:)?(.*)", re.IGNORECASE)
_START = re.compile(r"\s*+(?:1 .*\t|(?:.*\n\s*+)?1 (?:your|partner's) persona:)", re.IGNORECASE)


def is_parlai(text: str) -> bool:
    """Tell whether a text begins as a ParlAI dialogue does, perhaps under a title."""
    return bool(_START.match(text))


def parse_parlai(text: str) -> Numbered:
    """Return a record for each dialogue, with the line that it starts on. The lines' numbers restart with each.

    In `dialogue` the partner and "you" take turns, the partner first. `candidates` has a list for each of those.
    """
    dialogues: Numbered = []
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        found = _LINE.fullmatch(line.lstrip())
        if found is None or not (dialogues or found[1] == "1"):
            raise InputError(f"line {number}: a dialogue's lines begin with their number, from 1")
        if found[1] == "1":
            dialogues.append((number, {"persona": []}))
        _add_line(dialogues[-1][1], (found[2] or "").lower(), found[3])
    return dialogues


def _add_line(record: dict[str, Any], owner: str, text: str) -> None:
    if owner:
        record.setdefault("persona" if owner == "your" else "partner_persona", []).append(text.strip())
        return
    query, *reply = (cell.strip() for cell in text.split("\t"))
    turns, candidates = record.setdefault("dialogue", []), record.setdefault("candidates", [])
    if len(turns) % 2:  # the line before had no reply
        turns.append("")
    turns += [query, *reply[:1]]
    # The cell between a reply and its candidates holds a reward, and is empty in Persona-Chat.
    candidates.append(reply[2].split("|") if len(reply) > 2 and reply[2] else [])
