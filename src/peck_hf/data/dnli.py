"""Dialogue NLI, as one JSON array (the official form) or as JSON Lines."""

from pathlib import Path
from typing import NamedTuple

from ..models.errors import InputError, located
from .records import parse_json_values
from .tables import read_text

_LABELS = {"positive": "entailment", "neutral": "neutral", "negative": "contradiction"}


class LabelledPair(NamedTuple):
    """Two sentences and their NLI label: entailment, neutral or contradiction."""

    premise: str
    hypothesis: str
    label: str


def read_dnli(path: str | Path) -> list[LabelledPair]:
    """Read pairs with the fields `sentence1`, `sentence2` and `label`."""
    text = read_text(path)
    with located(str(path)):
        values = [value for _, value in parse_json_values(text)]
    rows = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    pairs = []
    for number, row in enumerate(rows, start=1):
        fields = {name.strip().lower(): value for name, value in row.items()} if isinstance(row, dict) else {}
        first, second = fields.get("sentence1"), fields.get("sentence2")
        if not (isinstance(first, str) and isinstance(second, str)):
            raise InputError(f"{path}: pair {number} lacks sentence1 or sentence2")
        label = str(fields.get("original_label", fields.get("label"))).strip().lower()
        if _LABELS.get(label, label) not in _LABELS.values():
            raise InputError(f"{path}: pair {number} has the label {label!r}, not one of {', '.join(_LABELS)}")
        pairs.append(LabelledPair(first, second, _LABELS.get(label, label)))
    if not pairs:
        raise InputError(f"{path} holds no pairs")
    return pairs
