"""Rank candidate replies."""

from collections.abc import Iterator, Sequence
from itertools import batched, islice
from pathlib import Path
from typing import Any

from ..data.dialogues import offers_next_reply, read_dialogue_records
from ..data.replies import record_choices
from ..data.sources import Column
from ..models.errors import InputError
from ..models.judge import Judge
from ..models.pipeline_rank import ReplyRankingPipeline
from .calls import DIALOGUES, Record, each_numbered, run_job
from .kept import kept
from .loading import Source, checked, load_ranker

RECORDS_PER_CALL = 128
_ADDED = {"ranking": None, "scores": None}


def rank(
    records: Any,
    *,
    guard: bool = True,
    model: ReplyRankingPipeline | Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> Any:
    """Order candidate replies by how well they fit a persona and the talk so far.

    The models load on the first call and stay in memory.

    Args:
        records: A record with `persona`, `history` and `candidates`, or a dialogue whose turns have candidates; a
            list of them, a row or batch from `Dataset.map`, or a file's path.
        guard: False lets a reply that contradicts the persona come first, and loads no judge.
        model: A ranker's folder or Hub id, or what `load_ranker` returned, instead of the bundled one.
        judge: An NLI model's folder or Hub id, or a `Judge`, instead of the bundled one.
        device: By default the accelerator, if there is one.
        trust_remote_code: Lets that judge run its own code.
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        Each record with `ranking`, its candidates' indices from the best, and their `scores` in the order given. A
        dialogue has a list of each for every turn with candidates.

    Raises:
        InputError: If a record is malformed or past the limits.
    """

    def job(given: list[Record]) -> Iterator[Record]:
        each_numbered(given, record_choices, DIALOGUES.kind)
        if isinstance(model, ReplyRankingPipeline):
            if judge is not None:
                raise InputError("a loaded ranker has its judge: give this one to `load_ranker`")
            return rank_records(given, checked(model, exact), guard)
        return rank_records(given, kept(load_ranker, model, judge, guard, device, trust_remote_code, exact), guard)

    is_file = isinstance(records, str | Path | Column)
    return run_job(read_dialogue_records(records, record_choices) if is_file else records, job, _ADDED, DIALOGUES)


def rank_records(records: Sequence[Record], ranker: ReplyRankingPipeline, guard: bool) -> Iterator[Record]:
    """Yield each record with `ranking` and `scores` added, in order, some at a time."""
    for some in batched(records, RECORDS_PER_CALL, strict=False):
        choices = [record_choices(record) for record in some]
        results = iter(ranker([choice for own in choices for choice in own], guard=guard))
        for record, own in zip(some, choices, strict=True):
            found = list(islice(results, len(own)))
            yield record | (
                found[0] if offers_next_reply(record) else {name: [each[name] for each in found] for name in _ADDED}
            )
