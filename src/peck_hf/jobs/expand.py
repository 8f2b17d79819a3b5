"""Expand profiles, given as sentences, records or batches of a `Dataset`."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..data.character_cards import card_name, is_card, with_entries
from ..data.pronouns import FIRST
from ..data.voice import in_first_person, origins, voice_of
from ..models.judge import Judge
from .calls import Record, run_job
from .kept import kept
from .loading import Source, load_pipeline
lazy from ..data.perspective import in_voice

RECORDS_PER_CALL = 8
_ADDED = {"expansions": None, "rejected": dict.fromkeys(["text", "anchor", "relation", "conflicts_with"], "string")}


def expand(
    profiles: Any,
    *,
    guard: bool = True,
    per_relation: int = 5,
    model: Source = None,
    judge: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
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
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        For each profile, its record with `persona`, `expansions` and `rejected`.

    Raises:
        InputError: If a profile is empty, malformed or past the limits.
    """

    def job(records: list[Record]) -> Iterator[Record]:
        pipeline = kept(load_pipeline, model, judge, guard, device, trust_remote_code, exact)
        return expand_records(records, pipeline, per_relation)

    return run_job(profiles, job, _ADDED)


def expand_records(records: Sequence[Record], pipeline: Any, per_relation: int = 5) -> Iterator[Record]:
    """Yield each record with its expansions added, in order, a few at a time."""
    for start in range(0, len(records), RECORDS_PER_CALL):
        some = records[start : start + RECORDS_PER_CALL]
        said = [in_first_person(record["persona"], card_name(record)) for record in some]
        yield from map(_expanded, some, said, pipeline(said, per_relation=per_relation), strict=True)


def _expanded(record: Record, said: list[str], result: Record) -> Record:
    """Return a record with the expansions of what its subject `said`, in the person that it is written in."""
    if (voice := voice_of(record["persona"], card_name(record))) != FIRST:
        written = origins(said, record["persona"])
        for each in result["expansions"] + result["rejected"]:
            each |= {name: written[each[name]] for name in ("anchor", "conflicts_with") if name in each}
            each["text"] = in_voice(each["text"], voice)
    record = with_entries(record, result["expansions"]) if is_card(record) else record
    return record | result | {"persona": record["persona"]}
