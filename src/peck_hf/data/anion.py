"""ANION in its official layout: `<kind>/<kind>_{trn,dev,tst}.csv`."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..models.errors import InputError, located
from ..models.sentences import OTHER_RELATIONS, RELATIONS
from .tables import parse_table, read_text

KINDS = ("original", "logical_neg", "semi_logical_neg", "commonsense_contradict")
SPLITS = {"train": "trn", "validation": "dev", "test": "tst"}


@dataclass(frozen=True)
class Event:
    """One row of ANION, as written there. `originals` are the affirmative events that it negates.

    `other_tails` has those of ATOMIC's other relations that its file has a column for.
    """

    text: str
    kind: str
    originals: tuple[str, ...]
    tails: dict[str, list[str]]
    other_tails: dict[str, list[str]] = field(default_factory=dict)


def read_anion(folder: str | Path) -> dict[str, list[Event]]:
    """Read the events of each split that the folder has. A split needs all four kinds."""
    splits = {}
    for split, suffix in SPLITS.items():
        paths = {kind: Path(folder, kind, f"{kind}_{suffix}.csv") for kind in KINDS}
        missing = [path for path in paths.values() if not path.is_file()]
        if not missing:
            splits[split] = [event for kind, path in paths.items() for event in _read_file(path, kind)]
        elif len(missing) < len(paths) or split == "train":
            raise InputError(f"{missing[0]} is missing: ANION's layout is <kind>/<kind>_<trn|dev|tst>.csv")
    return splits


def _read_file(path: Path, kind: str) -> list[Event]:
    text = read_text(path)
    with located(str(path)):
        rows = parse_table(text, lambda name: name.lower() == "event")
        if rows is None:
            raise InputError("no column is named 'event'")
        return [_event({name.lower(): cell for name, cell in row.items()}, kind, line) for line, row in rows]


def _event(row: dict[str, str], kind: str, line: int) -> Event:
    for column in [*RELATIONS, *(["original"] if kind != "original" else [])]:
        if column.lower() not in row:
            raise InputError(f"no column is named {column!r}")
    original = row.get("original", "").strip()
    originals = _strings(original, "original", line) if re.match(r"\[|$", original) else [original]
    tails, other_tails = (
        {name: _strings(row[name.lower()], name, line) for name in relations if name.lower() in row}
        for relations in (RELATIONS, OTHER_RELATIONS)
    )
    return Event(row["event"].strip(), kind, tuple(originals), tails, other_tails)


def _strings(cell: str, column: str, line: int) -> list[str]:
    try:
        values = json.loads(cell.strip() or "[]")
    except ValueError:
        values = None
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InputError(f"line {line}: {column} is not a JSON list of strings")
    return values
