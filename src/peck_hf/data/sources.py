"""Records that are not in a text file, or whose profile is in a column that the user names."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..models.errors import InputError, loading, located
from .character_cards import read_png_card
from .fields import fields_named, missing_field, plain_name
from .records import Numbered, is_json, parse_json_records
from .tables import MAX_FILE_BYTES, parse_named_table, read_bytes, read_text, source_name

MAX_RECORDS = 2_000_000


@dataclass(frozen=True)
class Column:
    """The column that holds the profiles of a file, or of a data set in a folder or on the Hub.

    It stands wherever the path of a file of profiles, personas or dialogues can.

    Attributes:
        split, subset: Narrow a data set. By default every split is read, and each record says its own.
    """

    source: str | Path
    name: str
    split: str | None = None
    subset: str | None = None

    def __str__(self) -> str:
        return str(self.source)

    def __fspath__(self) -> str:
        return str(self.source)


type Input = str | Path | Column


def read_values(source: Input, parse: Callable[[str, str], Numbered]) -> tuple[str, Numbered]:
    """Return what errors call a source, and its values. `parse` is given a text file's text and ending."""
    name, suffix = source_name(str(source)), Path(source).suffix.lower()
    column = source if isinstance(source, Column) else None
    is_data_set = column and str(source) != "-" and (Path(source).is_dir() or not _is_named_like_a_file(source))
    if column and not is_data_set and (column.split or column.subset):
        raise InputError(f"{name} is a file, and only a data set has splits and subsets")
    text = "" if is_data_set or suffix in (".parquet", ".png") else read_text(str(source))
    with located(name):
        if column and is_data_set:
            values = _numbered(_data_set_rows(column))
        elif suffix == ".parquet":
            values = _numbered(_parquet_rows(str(source)))
        elif suffix == ".png":
            values = [(0, read_png_card(str(source)))]
        else:
            values = _records(text, suffix, column.name) if column else parse(text, suffix)
        return name, [(line, _with_persona(value, column.name)) for line, value in values] if column else values


def _is_named_like_a_file(source: Input) -> bool:
    """A mistyped path is not looked for on the Hub."""
    path = Path(source)
    has_ending = path.suffix[1:].isalpha() or path.is_absolute()
    return path.exists() or has_ending or len(path.parts) > 2 or str(source).startswith((".", "~"))


def _records(text: str, suffix: str, column: str) -> Numbered:
    if is_json(text, suffix):
        return parse_json_records(text, [plain_name(column)])
    return parse_named_table(text, suffix if suffix == ".tsv" else ".csv", [plain_name(column)]) or []


def _with_persona(record: Any, column: str) -> dict[str, Any]:
    if not isinstance(record, dict) or not (fields := fields_named(record, [plain_name(column)])):
        raise missing_field(record if isinstance(record, dict) else (), column)
    field = column if column in fields else fields[0]
    if others := [name for name in fields_named(record, ["persona"]) if name != field and field != "persona"]:
        if "original_persona" in record or len(others) > 1:
            raise InputError("its fields 'persona' and 'original_persona' leave no name for the profile: rename one")
        record = {"original_persona" if name in others else name: cell for name, cell in record.items()}
    return record | {"persona": record[field]}


def _parquet_rows(path: str) -> list[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(read_bytes(path)))
        size = sum(file.metadata.row_group(at).total_byte_size for at in range(file.num_row_groups))
        if size > MAX_FILE_BYTES or file.metadata.num_rows > MAX_RECORDS:
            raise InputError(f"it unpacks to over {MAX_FILE_BYTES // 2**30} GiB or {MAX_RECORDS:,} records: split it")
        return file.read().to_pylist()
    except pa.ArrowException as error:
        raise InputError(f"it is not a whole Parquet file: {error}") from None


def _data_set_rows(column: Column) -> list[dict[str, Any]]:
    from datasets import load_dataset

    rows: list[dict[str, Any]] = []
    with loading("the data set"):
        splits = load_dataset(str(column.source), column.subset, streaming=True)
        if column.split and column.split not in splits:
            raise InputError(f"it has no split {column.split!r}; there are: {', '.join(map(repr, splits))}")
        chosen = {name: own for name, own in splits.items() if column.split in (None, name)}
        too_many = InputError(f"it has over {MAX_RECORDS:,} records: choose a split or a subset")
        if (
            sum(getattr((own.info.splits or {}).get(name), "num_examples", 0) for name, own in chosen.items())
            > MAX_RECORDS
        ):
            raise too_many
        for name, own in chosen.items():
            for row in own.decode(False) if own.features else own:
                _with_persona(row, column.name)  # a wrong name must not wait for the last row
                rows.append({"split": name} | row)
                if len(rows) > MAX_RECORDS:
                    raise too_many
    return rows


def _numbered(rows: Iterable[dict[str, Any]]) -> Numbered:
    return [(0, _as_json(row)) for row in rows if any(cell is not None for cell in row.values())]


def _as_json(cell: Any) -> Any:
    """Return a cell in a form that JSON can hold: bytes in base64, and dates and decimals as text."""
    match cell:
        case None | str() | int() | float():
            return cell
        case Mapping():
            return {str(name): _as_json(each) for name, each in cell.items()}
        case list() | tuple():
            return list(map(_as_json, cell))
        case bytes():
            return base64.b64encode(cell).decode()
    return cell.isoformat() if hasattr(cell, "isoformat") else str(cell)
