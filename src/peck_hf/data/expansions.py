"""The expansions of many profiles, and what a speaker has in mind at each turn of a dialogue."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..models.errors import located
from ..models.profile import as_expansions, check_turns
from ..models.reply_prompts import Expansion, Situation
from ..models.sentences import normalize
from .dialogues import Dialogue
from .profiles import read_profiles
from .replies import choice_at
from .voice import expansions_in_first_person

type ProfileKey = tuple[str, ...]
type Expansions = Mapping[ProfileKey, Sequence[Expansion]]


def profile_key(profile: Sequence[str]) -> ProfileKey:
    """Return what is the same for all orders and spellings of a profile's sentences."""
    return tuple(sorted(set(map(normalize, profile))))


def read_expansions(path: str | Path) -> Expansions:
    """Read the output of `peck expand`."""
    records = read_profiles(path)
    with located(str(path)):
        return {
            profile_key(record["persona"]): expansions_in_first_person(
                as_expansions(record.get("expansions")), record["persona"]
            )
            for record in records
        }


def situations(dialogue: Dialogue, expansions: Expansions, history_turns: int) -> list[tuple[Situation, str]]:
    """Return each turn of a speaker who has a profile: their situation, and what they said."""
    check_turns([turn.text for turn in dialogue.turns])
    expanded = {name: expansions.get(profile_key(dialogue.profile(name)), ()) for name in ("self", "partner")}
    found = []
    for at, turn in enumerate(dialogue.turns):
        if dialogue.profile(turn.speaker):
            persona, history, _ = choice_at(dialogue, at, turn.speaker)
            found.append((Situation(persona, expanded[turn.speaker], history[-history_turns:]), turn.text))
    return found
