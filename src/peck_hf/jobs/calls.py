"""The forms in which Python callers hand profiles to a job, and get its results back."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ..data.fields import is_profile_field, profile_field
from ..data.profiles import as_record
from ..models.errors import InputError

Record = dict[str, Any]

# Known by name, so as not to import datasets.
_MAPPED_ROW, _MAPPED_BATCH = "LazyRow", "LazyBatch"


def run_job(
    profiles: Any, job: Callable[[list[Record]], Iterable[Record]], added: Mapping[str, Mapping[str, str] | None]
) -> Any:
    """Run a job on a profile, a list of them, or a row or batch of `Dataset.map`, and answer in the same form.

    Args:
        added: The fields that the job adds. One that can be an empty list names the Arrow types of its items' fields:
            `map` takes its types from the first rows, which may have nothing to infer them from.
    """
    profiles = _as_python(profiles)
    kind = type(profiles).__name__
    # A streamed batch is a plain dict, known by its column of lists.
    is_batch = kind == _MAPPED_BATCH or (isinstance(profiles, dict) and _is_many(profiles[profile_field(profiles)]))
    if is_batch:
        count = len(profiles[profile_field(profiles)])
        if odd := [
            name for name, cells in profiles.items() if not isinstance(cells, list | tuple) or len(cells) != count
        ]:
            raise InputError(f"in a batch of {count} profiles, {odd[0]!r} must be a list with a value for each")
        values = [dict(zip(profiles, row, strict=True)) for row in zip(*profiles.values(), strict=True)]
    else:
        values = list(profiles) if _is_many(profiles) else [profiles]
    results = list(job(each_numbered(values, _as_record)))
    columns = {name: [result[name] for result in results] for name in ("persona", *added)}
    if kind in (_MAPPED_ROW, _MAPPED_BATCH):
        import pyarrow as pa

        for name, types in added.items():
            columns[name] = list(pa.array(columns[name], pa.list_(pa.struct(types)))) if types else columns[name]
    if is_batch:
        return columns
    return results if _is_many(profiles) else results[0] | {name: column[0] for name, column in columns.items()}


def each_numbered(values: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
    """Convert each value, and let an error say which of several it is about."""
    converted = []
    for number, value in enumerate(values, start=1):
        try:
            converted.append(convert(value))
        except InputError as error:
            raise InputError(f"profile {number}: {error}" if len(values) > 1 else str(error)) from None
    return converted


def last_change(source: Any) -> float:
    """Tell a folder from the same one trained again, which must be loaded again."""
    is_folder = isinstance(source, str | Path) and Path(source).is_dir()
    return max((file.stat().st_mtime for file in Path(source).glob("*.safetensors")), default=0) if is_folder else 0


def _as_python(value: Any) -> Any:
    """Turn a data frame into records, its row into a record, and a column or an array into a list."""
    if hasattr(value, "iloc") and value.ndim == 2:
        return value.to_dict("records")
    if hasattr(value, "iloc") and any(map(is_profile_field, value.index)):
        return value.to_dict()
    return value.tolist() if hasattr(value, "tolist") else value


def _as_record(value: Any) -> Record:
    return as_record(dict(value) if isinstance(value, Mapping) else value)


def _is_many(profiles: Any) -> bool:
    if isinstance(profiles, str | bytes | Mapping) or not hasattr(profiles, "__getitem__") or not len(profiles):
        return False
    return isinstance(profiles[0], list | tuple | Mapping)
