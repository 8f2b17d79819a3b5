"""What a speaker knows at each turn of a dialogue. This is the one place that hands linked personas to a turn."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from ..models.choices import Choice, Line
from ..models.errors import InputError
from ..models.profile import MAX_TURNS, as_candidates, check_turns
from .dialogues import Dialogue, as_dialogue, heard_so_far, offers_next_reply
from .fields import cell_named
from .turns import Speaker, Turn
from .voice import each_in_first_person, in_first_person

#: "history" or "whole". "whole" gives a turn the links of its own reply too, and exists to measure that leak.
type Protocol = str

# The turns of a long dialogue share one object for each line of their histories.
_line = lru_cache(2 * MAX_TURNS)(Line)


class Reply(NamedTuple):
    """A choice, and what was really said."""

    choice: Choice
    text: str


def choice_at(dialogue: Dialogue, turn: int, speaker: Speaker, protocol: Protocol = "history") -> Choice:
    """Return a speaker's profile in the first person, their earlier turns' links, and the turns before this one."""
    linked = [
        link.persona
        for link in dialogue.linked
        if link.speaker == speaker and (protocol == "whole" or link.turn < turn)
    ]
    history = [_line(each.speaker == speaker, each.text) for each in dialogue.turns[:turn]]
    return Choice([*in_first_person(dialogue.profile(speaker)), *each_in_first_person(linked)], history)


def replies(dialogue: Dialogue, protocol: Protocol = "history") -> list[Reply]:
    """Return each turn of both speakers, with the candidates that the source offers for it."""
    check_turns([turn.text for turn in dialogue.turns])
    return [
        Reply(choice_at(dialogue, at, turn.speaker, protocol)._replace(candidates=turn.candidates), _as_offered(turn))
        for at, turn in enumerate(dialogue.turns)
    ]


def offered_replies(dialogues: Iterable[Dialogue], protocol: Protocol = "history") -> list[Reply]:
    """Return the turns that have candidates."""
    found = [reply for dialogue in dialogues for reply in replies(dialogue, protocol) if reply.choice.candidates]
    if not found:
        raise InputError("no reply has 'candidates' to rank")
    for reply in found:
        as_candidates(reply.choice.candidates)
    return found


def record_choices(record: Any) -> list[Choice]:
    """Return the choice of the next reply, if a record has one list of candidates, or else of each turn."""
    if not offers_next_reply(record):
        choices = [reply.choice for reply in offered_replies([as_dialogue(record)])]
        if len(choices) < sum(1 for own in cell_named(record, ["candidates"]) or () if len(own)):
            raise InputError(
                "a turn with candidates is empty: to rank the next reply, give 'history' and one list of them"
            )
        return choices
    dialogue, candidates = heard_so_far(record), as_candidates(cell_named(record, ["candidates"]))
    return [choice_at(dialogue, len(dialogue.turns), "self")._replace(candidates=candidates)]


def _as_offered(turn: Turn) -> str:
    """Return a turn's text with the spacing that it has among its candidates."""
    return next((each for each in turn.candidates if each.strip() == turn.text), turn.text)
