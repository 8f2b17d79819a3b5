"""Topics: a persona fact in several wordings, with statements that contradict it, fit it and follow from it."""

from pathlib import Path
from typing import Any, NamedTuple

from ..models.errors import InputError
from .records import read_folder


class Topic(NamedTuple):
    """One line of a facts file. `area` is the file's name."""

    area: str
    facts: list[str]
    contradict: list[str]
    fit: list[str]
    follow: list[str]


def read_topics(folder: str | Path) -> list[Topic]:
    """Read every `.jsonl` file of a folder."""
    return read_folder(folder, "facts", _topic)


def _topic(path: Path, value: Any) -> Topic:
    lists: list[Any] = [value.get(name) if isinstance(value, dict) else None for name in Topic._fields[1:]]
    if not all(isinstance(own, list) and all(isinstance(one, str) for one in own) for own in lists):
        raise InputError(f"it needs lists of sentences: {', '.join(Topic._fields[1:])}")
    if not lists[0]:
        raise InputError("it has no facts")
    return Topic(path.stem, *lists)
