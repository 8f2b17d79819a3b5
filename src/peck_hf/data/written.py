"""Written anchors: persona sentences that come with their expansions, negatives and blockers, and need no judge."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from ..models.errors import InputError
from ..models.sentences import RELATIONS, normalize
from .anchors import by_relation
from .records import read_folder

_FIELDS = ("anchor", "expansions", "negatives", "blockers")


def read_written(folder: str | Path | None = None) -> list[dict[str, Any]]:
    """Return the lines of a folder's `.jsonl` files, or of the bundled ones, as rows of the silver `anchors` config."""
    return read_folder(folder or str(files("peck_hf.written")), "anchors", lambda _, value: _row(value))


def _row(value: Any) -> dict[str, Any]:
    match value:
        case {"anchor": str(anchor), "expansions": [_, *_] as expansions} if anchor.strip():
            positives = _sentences(expansions, "expansions")
        case _:
            raise InputError("it needs an 'anchor' sentence and a list of 'expansions'")
    if unknown := sorted(value.keys() - set(_FIELDS)):
        raise InputError(f"{unknown[0]!r} is not one of its fields: {', '.join(_FIELDS)}")
    blockers = value.get("blockers", [])
    return {
        "anchor": normalize(anchor),
        "positives": _grouped(positives),
        "negatives": _grouped(_sentences(value.get("negatives", []), "negatives")),
        "opposites": [],
        "blockers": [_blocker(each, positives) for each in (blockers if isinstance(blockers, list) else [blockers])],
    }


def _blocker(value: Any, positives: list[str]) -> dict[str, Any]:
    match value:
        case {"sentence": str(sentence), "blocks": [_, *_] as tails} if sentence.strip():
            blocks = _sentences(tails, "blocks")
        case _:
            raise InputError("a blocker needs a 'sentence' and a list of what it 'blocks'")
    if strays := [tail for tail in blocks if tail not in positives]:
        raise InputError(f"{strays[0]!r} is blocked, but is not among the expansions")
    return {"sentence": normalize(sentence), "blocks": blocks}


def _sentences(value: Any, name: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) and each.strip() for each in value):
        raise InputError(f"'{name}' must be a list of sentences")
    return [normalize(sentence) for sentence in value]


def _grouped(sentences: list[str]) -> dict[str, list[str]]:
    groups = by_relation()
    for sentence in sentences:
        relation = next((name for name, opening in RELATIONS.items() if sentence.startswith(f"{opening} ")), None)
        if relation is None:
            raise InputError(f"{sentence!r} begins with none of: {', '.join(RELATIONS.values())}")
        groups[relation].append(sentence)
    return groups
