"""Link utterances to the personas that they reveal."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

from ..data.personas import read_personas
from ..data.sources import Column
from ..models.errors import InputError
from ..models.persona_index import PersonaIndex
from ..models.pipeline_link import DEFAULT_TOP_K, PersonaLinkPipeline
from ..staging import staged_file
from .calls import UTTERANCES, Record, run_job
from .kept import kept_linker
from .loading import Source

INDEX_SUFFIX = ".safetensors"

RECORDS_PER_CALL = 1024
_ADDED = {"links": {"persona": "string", "score": "float64", "match": "bool"}}


def link(
    utterances: Any,
    personas: Any,
    top_k: int = DEFAULT_TOP_K,
    *,
    guard: bool = True,
    model: PersonaLinkPipeline | Source = None,
    device: str | None = None,
    exact: bool = False,
) -> Any:
    """Find the personas that each utterance reveals.

    The linker loads on the first call and stays in memory, with the embeddings of the last call's personas.

    Args:
        utterances: An utterance (a text, or a record with `utterance`), a list of them, or a row or batch from
            `Dataset.map`.
        personas: A list of sentences, a `PersonaIndex`, or the path of a file that `peck link --personas` reads.
        top_k: How many links to give for each utterance.
        guard: False lets a denial match, and loads no judge.
        model: A linker's folder or Hub id, or what `load_linker` returned, instead of the bundled one.
        device: By default the accelerator, if there is one.
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        For each utterance, its record with `utterance` and `links`, the best first.

    Raises:
        InputError: If an utterance or the personas are empty, malformed or past the limits.
    """

    def job(records: list[Record]) -> Iterator[Record]:
        given = given_personas(personas)
        return link_records(records, kept_linker(model, device, exact), given, top_k, guard)

    return run_job(utterances, job, _ADDED, UTTERANCES)


def index_personas(
    personas: Any,
    path: str | Path | None = None,
    *,
    model: PersonaLinkPipeline | Source = None,
    device: str | None = None,
    exact: bool = False,
) -> PersonaIndex:
    """Embed personas for `link`, and save them if a `.safetensors` path is given."""
    if path is not None and Path(path).suffix.lower() != INDEX_SUFFIX:
        raise InputError(f"saved personas are known by their ending: {path} must end with {INDEX_SUFFIX}")
    given = given_personas(personas)
    index = kept_linker(model, device, exact).index(given)
    if path is not None:
        with staged_file(path) as staged:
            index.save(staged)
    return index


def given_personas(personas: Any) -> Sequence[str] | PersonaIndex:
    """Return the personas of a file, a column or a list. A file is read again only once it has changed."""
    if isinstance(personas, Column):
        return read_personas(personas)
    if isinstance(personas, str | Path):
        status = Path(personas).stat() if Path(personas).is_file() else None
        return _kept_file(Path(personas).absolute(), status.st_mtime_ns, status.st_size) if status else _read(personas)
    is_column = hasattr(personas, "__len__") and not isinstance(personas, list | tuple | dict)
    if is_column and (hasattr(personas, "column_names") or hasattr(personas, "columns")):
        raise InputError("personas are a list of sentences: give one column of the table")
    return list(personas) if is_column else personas


def link_records(
    records: Sequence[Record],
    linker: PersonaLinkPipeline,
    personas: Sequence[str] | PersonaIndex,
    top_k: int,
    guard: bool,
) -> Iterator[Record]:
    """Yield each record with `links` added, in order, some at a time."""
    index = linker.index(personas)
    for some in batched(records, RECORDS_PER_CALL, strict=False):
        results = linker([record["utterance"] for record in some], personas=index, top_k=top_k, guard=guard)
        yield from (record | result for record, result in zip(some, results, strict=True))


def _read(path: str | Path) -> list[str] | PersonaIndex:
    return PersonaIndex.load(path) if Path(path).suffix.lower() == INDEX_SUFFIX else read_personas(path)


@lru_cache(maxsize=1)
def _kept_file(path: Path, changed: int, size: int) -> list[str] | PersonaIndex:
    return _read(path)
