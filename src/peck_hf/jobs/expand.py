"""Expand profiles, given as sentences, records or batches of a `Dataset`."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..data.profiles import as_record, profile_field
from ..models.errors import InputError
from ..models.judge import Judge
from .loading import Source, load_pipeline

_RECORDS_PER_CALL = 8


def expand(
    profiles: Any,
    *,
    guard: bool = True,
    per_relation: int = 5,
    model: Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
) -> Any:
    """Expand each sentence of a profile along xWant, xNeed, xAttr and xReact.

    The models load on the first call and stay in memory.

    Args:
        profiles: A profile (a list of sentences, a text, or a record with `persona`), a list of profiles, or a row or
            batch from `Dataset.map`. A flat list of strings is one profile.
        guard: Whether the judge rejects expansions that contradict the profile.
        per_relation: Expansions for each sentence and relation.
        model: An expander's folder or Hub id, instead of the bundled one.
        judge: An NLI model's folder or Hub id, or a `Judge`, instead of the bundled one.
        device: By default the accelerator, if there is one.
        trust_remote_code: Lets that judge run its own code.

    Returns:
        For each profile, its record with `persona`, `expansions` and `rejected`.

    Raises:
        InputError: If a profile is empty, malformed or past the limits.
    """
    if hasattr(profiles, "tolist"):
        profiles = profiles.tolist()
    if is_batch := _is_batch(profiles):
        values = [dict(zip(profiles, row, strict=True)) for row in zip(*profiles.values(), strict=True)]
    elif is_many := _is_many(profiles):
        values = list(profiles)
    else:
        values = [profiles]
    records = []
    for number, value in enumerate(values, start=1):
        try:
            records.append(as_record(dict(value) if isinstance(value, Mapping) else value))
        except InputError as error:
            raise InputError(f"profile {number}: {error}" if len(values) > 1 else str(error)) from None
    pipeline = _kept_pipeline(model, judge, guard, device, trust_remote_code, _last_change(model), _last_change(judge))
    results = list(expand_records(records, pipeline, per_relation))
    if is_batch:
        return _columns(results, typed=not isinstance(profiles, dict))
    return results if is_many else results[0]


def expand_records(records: Sequence[dict[str, Any]], pipeline: Any, per_relation: int = 5) -> Iterator[dict[str, Any]]:
    """Yield each record with its expansions added, in order, a few at a time."""
    for start in range(0, len(records), _RECORDS_PER_CALL):
        some = records[start : start + _RECORDS_PER_CALL]
        results = pipeline([record["persona"] for record in some], per_relation=per_relation)
        yield from (record | result for record, result in zip(some, results, strict=True))


def _is_batch(profiles: Any) -> bool:
    """Tell a batch of `Dataset.map` from a record. A streamed batch is a plain dict, known by its column of lists."""
    if type(profiles).__name__ == "LazyBatch":  # by name, so as not to import datasets
        return True
    return isinstance(profiles, dict) and _is_many(profiles[profile_field(profiles)])


def _columns(results: list[dict[str, Any]], typed: bool) -> dict[str, list[Any]]:
    columns = {name: [result[name] for result in results] for name in ("persona", "expansions", "rejected")}
    if typed:
        import pyarrow as pa

        # `map` takes its types from the first batch, which may have no rejections to infer them from.
        rejection = pa.struct(dict.fromkeys(["text", "anchor", "relation", "conflicts_with"], pa.string()))
        columns["rejected"] = list(pa.array(columns["rejected"], pa.list_(rejection)))
    return columns


def _is_many(profiles: Any) -> bool:
    if isinstance(profiles, str | bytes | Mapping) or not hasattr(profiles, "__getitem__") or not len(profiles):
        return False
    return isinstance(profiles[0], list | tuple | Mapping)


def _last_change(source: Any) -> float:
    """Tell a folder from the same one trained again, which must be loaded again."""
    is_folder = isinstance(source, str | Path) and Path(source).is_dir()
    return max((file.stat().st_mtime for file in Path(source).glob("*.safetensors")), default=0) if is_folder else 0


@lru_cache(maxsize=2)
def _kept_pipeline(model: Source, judge: Any, guard: bool, device: str | None, trusted: bool, *versions: float) -> Any:
    return load_pipeline(model, judge, guard, device, trusted)
