"""Topics: a persona fact in several wordings, with statements that contradict it, fit it and follow from it."""

from pathlib import Path
from typing import NamedTuple

from ..models.errors import InputError
from .records import parse_json_values
from .tables import read_text


class Topic(NamedTuple):
    """One line of a facts file. `area` is the file's name."""

    area: str
    facts: list[str]
    contradict: list[str]
    fit: list[str]
    follow: list[str]


def read_topics(folder: str | Path) -> list[Topic]:
    """Read every `.jsonl` file of a folder."""
    topics = []
    for path in sorted(Path(folder).glob("*.jsonl")):
        for line, value in parse_json_values(read_text(path)):
            lists = [value.get(name) if isinstance(value, dict) else None for name in Topic._fields[1:]]
            if not all(isinstance(own, list) and all(isinstance(one, str) for one in own) for own in lists):
                raise InputError(f"{path}: line {line} needs lists of sentences: {', '.join(Topic._fields[1:])}")
            if not lists[0]:
                raise InputError(f"{path}: line {line} has no facts")
            topics.append(Topic(path.stem, *map(list, lists)))  # type: ignore[arg-type]
    if not topics:
        raise InputError(f"{folder} holds no .jsonl file of facts")
    return topics
