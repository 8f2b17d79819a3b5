"""Files of links: utterances with the personas that they reveal, to train or to measure a linker."""

from pathlib import Path
from typing import Any, NamedTuple

from ..models.errors import InputError
from ..models.profile import as_personas, as_utterance
from .fields import cell_named, fields_named, is_held_out, missing_field, unpacked
from .records import read_folder
from .utterances import read_utterances

_IS_LINK = {"1": True, "true": True, "entailment": True, "0": False, "false": False, "neutral": False,
            "contradiction": False}  # fmt: skip


class Link(NamedTuple):
    """An utterance and a persona that it reveals, or None for small talk.

    Attributes:
        expanded: The utterance and persona as a second stage reads them.
    """

    utterance: str
    persona: str | None
    expanded: tuple[str, str] | None = None


class WrittenFact(NamedTuple):
    """A persona in several wordings, the plainest first, and utterances that reveal it. Small talk has no wording."""

    wordings: list[str]
    utterances: list[str]


def read_links(path: str | Path) -> list[Link]:
    """Read records with `utterance` and `persona`, which is a sentence, a list of them, or empty for small talk."""
    return [link for links in read_utterances(path, as_links) for link in links]


def as_links(record: dict[str, Any]) -> list[Link]:
    """Return a link for each persona of a record, unless its `label` says that it is none."""
    if is_held_out(record):
        raise InputError("its split is one to evaluate on: give only the training links")
    label = str(cell_named(record, ["label"]) if fields_named(record, ["label"]) else 1).strip().lower()
    if label not in _IS_LINK:
        raise InputError(f"a label is one of {', '.join(_IS_LINK)}, not {label!r}")
    if not _IS_LINK[label]:
        return []
    expanded = record.get("expanded_utterance"), record.get("expanded_persona")
    both = (str(expanded[0]), str(expanded[1])) if all(expanded) else None
    personas = listed_personas(record, "persona", "personas")
    if both and len(personas) != 1:
        raise InputError("beside 'expanded_persona' there must be one persona")
    return [Link(record["utterance"], persona, both) for persona in personas] or [Link(record["utterance"], None)]


def listed_personas(record: dict[str, Any], *names: str) -> list[str]:
    """Return the sentence or sentences under a field of one of these names."""
    if not (fields := fields_named(record, names)):
        raise missing_field(record, names[0])
    cell = unpacked(record[fields[0]])
    cell = [line.strip() for line in cell.split("\n") if line.strip()] if isinstance(cell, str) else cell
    return as_personas(cell) if cell else []


def read_written_facts(folder: str | Path) -> list[WrittenFact]:
    """Read every `.jsonl` file of a folder."""
    return read_folder(folder, "written links", _written_fact)


def _written_fact(path: Path, value: Any) -> WrittenFact:
    if not isinstance(value, dict) or not isinstance(value.get("utterances"), list) or not value["utterances"]:
        raise InputError("it needs a list of 'utterances'")
    wordings = [each for name in ("persona", "rewordings") if name in value for each in listed_personas(value, name)]
    return WrittenFact(wordings, [as_utterance(utterance) for utterance in value["utterances"]])
