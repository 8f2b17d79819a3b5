"""The forms in which Python callers hand profiles, utterances or dialogues to a job, and get its results back."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any, NamedTuple

from ..data.character_cards import is_card
from ..data.dialogues import as_dialogue_record
from ..data.fields import PROFILE_FIELDS, fields_named, profile_field
from ..data.profiles import as_record
from ..data.turns import TURN_FIELDS, turn_field
from ..data.utterances import UTTERANCE_FIELDS, as_utterance_record, utterance_field
from ..models.errors import InputError, located

Record = dict[str, Any]

# Known by name, so as not to import datasets.
_MAPPED_ROW, _MAPPED_BATCH = "LazyRow", "LazyBatch"


class Subject(NamedTuple):
    """What a job works on.

    Attributes:
        names: The usual names of its field. It comes back under the first.
        is_text: Whether a list of strings is many of them, and not one.
    """

    kind: str
    names: tuple[str, ...]
    field: Callable[[Record], str]
    as_record: Callable[[Any], Record]
    is_text: bool

    def is_many(self, value: Any) -> bool:
        """Tell a list of them from one."""
        if isinstance(value, str | bytes | Mapping) or not (
            hasattr(value, "__getitem__") and hasattr(value, "__len__")
        ):
            return False
        return self.is_text or (len(value) > 0 and isinstance(value[0], list | tuple | Mapping))

    def is_batch(self, record: Record) -> bool:
        """Tell a streamed batch, which is a plain dict, from a record."""
        return not is_card(record) and self.is_many(record[self.field(record)])

    def renamed(self) -> tuple[str, ...]:
        """Return the fields that come back under a name of ours."""
        return self.names[:1]


class _Dialogues(Subject):
    """A dialogue's own field is a list of texts or messages already, and comes back as it was."""

    def is_batch(self, record: Record) -> bool:
        cells = record[self.field(record)]
        if not isinstance(cells, list) or not cells:
            return False
        are_columns = all(isinstance(own, list) and len(own) == len(cells) for own in record.values())
        are_transcripts = all(isinstance(cell, str) and "\n" in cell.strip() for cell in cells)
        return isinstance(cells[0], list) or (are_columns and are_transcripts)

    def renamed(self) -> tuple[str, ...]:
        return ()


PROFILES = Subject("profile", PROFILE_FIELDS, profile_field, as_record, is_text=False)
UTTERANCES = Subject("utterance", UTTERANCE_FIELDS, utterance_field, as_utterance_record, is_text=True)
DIALOGUES = _Dialogues("record", TURN_FIELDS, turn_field, as_dialogue_record, is_text=True)


def run_job(
    inputs: Any,
    job: Callable[[list[Record]], Iterable[Record]],
    added: Mapping[str, Mapping[str, str] | None],
    subject: Subject = PROFILES,
) -> Any:
    """Run a job on one input, a list of them, or a row or batch of `Dataset.map`, and answer in the same form.

    Args:
        added: The fields that the job adds. One that can be an empty list names the Arrow types of its items' fields:
            `map` takes its types from the first rows, which may have nothing to infer them from.
    """
    inputs = _as_python(inputs, subject)
    kind, is_many = type(inputs).__name__, subject.is_many(inputs)
    is_batch = kind == _MAPPED_BATCH or (isinstance(inputs, dict) and subject.is_batch(inputs))
    if is_batch:
        count = len(inputs[subject.field(inputs)])
        if odd := [
            name for name, cells in inputs.items() if not isinstance(cells, list | tuple) or len(cells) != count
        ]:
            raise InputError(f"in a batch of {count} {subject.kind}s, {odd[0]!r} must be a list with a value for each")
        values = [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]
    else:
        values = list(inputs) if is_many else [inputs]
    values = [dict(value) if isinstance(value, Mapping) else value for value in values]
    results = list(job(each_numbered(values, subject.as_record, subject.kind)))
    columns = {name: [result[name] for result in results] for name in (*subject.renamed(), *added)}
    if kind in (_MAPPED_ROW, _MAPPED_BATCH):
        import pyarrow as pa

        for name, types in added.items():
            columns[name] = list(pa.array(columns[name], pa.list_(pa.struct(types)))) if types else columns[name]
    if is_batch:
        return columns
    return results if is_many else results[0] | {name: column[0] for name, column in columns.items()}


def each_numbered(values: list[Any], convert: Callable[[Any], Any], kind: str = PROFILES.kind) -> list[Any]:
    """Convert each value, and let an error say which of several it is about."""
    converted = []
    for number, value in enumerate(values, start=1):
        with located(f"{kind} {number}") if len(values) > 1 else nullcontext():
            converted.append(convert(value))
    return converted


def _as_python(value: Any, subject: Subject) -> Any:
    """Turn a data frame into records, its row into a record, and a column or an array into a list."""
    if hasattr(value, "iloc") and value.ndim == 2:
        return value.to_dict("records")
    if hasattr(value, "iloc") and fields_named(value.index, subject.names):
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else value
