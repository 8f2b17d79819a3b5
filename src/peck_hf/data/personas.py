"""Files of personas to link to: one a line, or any file of profiles or dialogues."""

from typing import Any

from ..models.errors import located
from ..models.profile import HEADING, as_personas, split_sentences, unwrapped_lines
from .character_cards import card_profile, is_card
from .dialogues import PARTNER_FIELDS, prompted_profile
from .fields import PROFILE_FIELDS, fields_named, profile_field, unpacked
from .profiles import parse_profiles
from .records import convert_each
from .sources import Input, read_values
from .turns import TURN_FIELDS

_NARROWEST_WRAP = 50
_PARAGRAPH = 3


def read_personas(path: Input) -> list[str]:
    """Return the distinct persona sentences of a file as they were written, both speakers' for a dialogue."""
    name, values = read_values(path, parse_profiles)
    found = convert_each(values, name, "persona", _sentences)
    with located(name):
        return as_personas([sentence for own in found for sentence in own])


def _sentences(value: Any) -> list[Any]:
    if is_card(value):
        return card_profile(value)
    if isinstance(value, dict):
        fields = fields_named(value, PROFILE_FIELDS)[:1] + fields_named(value, PARTNER_FIELDS)[:1]
        if not fields and fields_named(value, TURN_FIELDS):
            return prompted_profile(value)
        return [each for field in fields or [profile_field(value)] for each in _sentences(unpacked(value[field]))]
    value = _lines(value) if isinstance(value, str) else value
    return as_personas(value) if value else []


def _lines(text: str) -> list[str]:
    """Return a persona for each line but the headings. A paragraph, as a line alone is, has one in each sentence."""
    lines = unwrapped_lines(HEADING.sub("", text), _NARROWEST_WRAP)
    split = [split_sentences(line) for line in lines]
    return [
        persona
        for line, sentences in zip(lines, split, strict=True)
        for persona in (sentences if len(lines) == 1 or len(sentences) >= _PARAGRAPH else [line])
    ]
