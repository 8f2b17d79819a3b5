"""Add to dialogues the personas that their utterances reveal."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from typing import Any

from ..data.dialogues import heard_so_far, read_dialogue_records
from ..data.fields import cell_named, is_held_out, unpacked
from ..data.sources import Column, Input
from ..models.embedder import Embedder
from ..models.errors import InputError
from ..models.judge import Judge
from ..models.pipeline_link import PersonaLinkPipeline
from .augmenter import Augmenter
from .calls import DIALOGUES, Record, each_numbered, run_job
from .kept import kept_judge, kept_linker
from .link import given_personas
from .loading import Source

RECORDS_PER_CALL = 64
_ADDED = {"linked": {"persona": "string", "speaker": "string", "turn": "int64", "score": "float64"}}


def augment(
    dialogues: Any,
    personas: Any,
    top_k: int = 1,
    *,
    guard: bool = True,
    model: PersonaLinkPipeline | Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> Any:
    """Link each utterance, and record the personas that are new to its speaker.

    Args:
        dialogues: A record in any form that `read_dialogues` knows, a list of them, a row or batch from `Dataset.map`,
            or a file's path.
        personas: What `link` takes.
        top_k: How many of each utterance's best links to consider.
        guard: False keeps links that were not said or that contradict the speaker, and loads no judge.
        model: A linker's folder or Hub id, or what `load_linker` returned, instead of the bundled one.
        judge: An NLI model's folder or Hub id, or a `Judge`, instead of the bundled one.
        device: By default the accelerator, if there is one.
        trust_remote_code: Lets that judge run its own code.
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        Each record with `linked`.

    Raises:
        InputError: If a dialogue or the personas are empty, malformed or past the limits.
    """

    def job(records: list[Record]) -> Iterator[Record]:
        each_numbered(records, _check, DIALOGUES.kind)
        given, linker = given_personas(personas), kept_linker(model, device, exact)
        guarding = kept_judge(judge, device, trust_remote_code, exact) if guard else None
        return augment_records(records, load_augmenter(linker, given, top_k, guarding))

    is_file = isinstance(dialogues, str | Path | Column)
    return run_job(read_to_augment(dialogues) if is_file else dialogues, job, _ADDED, DIALOGUES)


def read_to_augment(path: Input) -> list[Record]:
    """Return a file's records. Where its name alone holds them out, they say so themselves: the output has another."""
    records = read_dialogue_records(path, _check)
    if not is_held_out({}, Path(path).name):
        return records
    return [record if cell_named(record, ["split"]) else record | {"split": "eval"} for record in records]


def _check(record: Record) -> None:
    if not heard_so_far(record).linked and unpacked(record.get("linked")):
        raise InputError("its field 'linked' holds something else, and would be lost: rename it")


def load_augmenter(linker: PersonaLinkPipeline, personas: Any, top_k: int, judge: Judge | None) -> Augmenter:
    """Return an augmenter that proposes a linker's best `top_k`."""
    index = linker.index(personas)

    def propose(utterances: list[str]) -> list[Any]:
        results = linker(utterances, personas=index, top_k=top_k, guard=False)
        return [[link | {"read": linker.as_read(link["persona"])} for link in result["links"]] for result in results]

    return Augmenter(propose, repeat_finder(str(linker.device)), judge)


@cache
def repeat_finder(device: str) -> Embedder:
    """Return the encoder that tells whether two personas say the same."""
    embedder = Embedder.from_pretrained()
    embedder.model.to(device)
    return embedder


def augment_records(records: Sequence[Record], augmenter: Augmenter) -> Iterator[Record]:
    """Yield each record with `linked` made anew, in order, some at a time."""
    for some in batched(records, RECORDS_PER_CALL, strict=False):
        for record, links in zip(some, augmenter([heard_so_far(record) for record in some]), strict=True):
            yield record | {"linked": [link._asdict() for link in links]}
