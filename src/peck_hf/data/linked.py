"""The personas that `peck augment` has linked to a dialogue."""

import re
from typing import Any, NamedTuple

from ..models.errors import InputError
from ..models.profile import as_personas
from .turns import Speaker


class Linked(NamedTuple):
    """A persona of `speaker`, which their utterance `turns[turn]` revealed."""

    persona: str
    speaker: Speaker
    turn: int
    score: float


def read_linked(record: dict[str, Any]) -> list[Linked]:
    """Return a record's links. A field of that name that holds something else is somebody else's."""
    cell: Any = record.get("linked")
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, str) and re.match(r"\s*\[\s*\{.*persona", cell):
        raise InputError("'linked' holds records written as text: save the data as JSON Lines")
    is_ours = isinstance(cell, list) and any(isinstance(each, dict) and "persona" in each for each in cell)
    return [_as_linked(each) for each in cell] if is_ours else []


def _as_linked(value: Any) -> Linked:
    match value:
        case {"persona": str(persona), "speaker": "self" | "partner", "turn": int(turn), "score": float() | int()} if (
            turn >= 0
        ):
            return Linked(as_personas([persona])[0], value["speaker"], turn, value["score"])
    raise InputError("each of 'linked' needs a 'persona', a 'speaker' (self or partner), a 'turn' from 0 and a 'score'")
