"""Check profiles for contradictions, within themselves or with a new statement."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..data.character_cards import card_name
from ..data.profiles import with_statement
from ..data.voice import in_first_person, origins, said_by, voice_of
from ..models.judge import Judge
from ..models.pipeline_check import PersonaCheckPipeline
from ..models.profile import as_statement
from .calls import Record, each_numbered, run_job
from .kept import kept_judge
from .loading import Source

RECORDS_PER_CALL = 128
_ADDED = {"consistent": None, "conflicts": {"first": "string", "second": "string", "probability": "float64"}}


def check(
    profiles: Any,
    statement: str | None = None,
    *,
    model: Judge | Source = None,
    device: str | None = None,
    trust_remote_code: bool = False,
    exact: bool = False,
) -> Any:
    """Find the sentences of a profile that contradict each other or, given a statement, contradict that.

    The judge loads on the first call and stays in memory.

    Args:
        profiles: A profile (a list of sentences, a text, or a record with `persona` and perhaps `statement`), a list
            of profiles, or a row or batch from `Dataset.map`. A flat list of strings is one profile.
        statement: Something that the persona might say, for every profile.
        model: An NLI model's folder or Hub id, or a `Judge`, instead of the bundled one.
        device: By default the accelerator, if there is one.
        trust_remote_code: Lets that model run its own code.
        exact: Computes in fp32. Otherwise the models run in int8 where that is faster.

    Returns:
        For each profile, its record with `persona`, `consistent` and `conflicts`.

    Raises:
        InputError: If a profile or statement is empty, malformed or past the limits.
    """

    def job(records: list[Record]) -> Iterator[Record]:
        records = each_numbered(records, lambda record: with_statement(record, statement))
        return check_records(records, kept_judge(model, device, trust_remote_code, exact))

    return run_job(profiles, job, _ADDED)


def check_records(records: Sequence[Record], judge: Judge) -> Iterator[Record]:
    """Yield each record with `consistent` and `conflicts` added, in order, some at a time."""
    pipeline = PersonaCheckPipeline(judge.model, judge.tokenizer, judge, device=judge.model.device)
    for start in range(0, len(records), RECORDS_PER_CALL):
        some = records[start : start + RECORDS_PER_CALL]
        said = list(map(_in_first_person, some))
        for record, own, result in zip(some, said, pipeline(said), strict=True):
            written = origins(own["persona"], record["persona"])
            for each in result["conflicts"]:
                each["first"] = written[each["first"]]
                each["second"] = record["statement"] if own["statement"] else written[each["second"]]
            yield record | result


def _in_first_person(record: Record) -> Record:
    profile, name, statement = record["persona"], card_name(record), as_statement(record.get("statement"))
    return {
        "persona": in_first_person(profile, name),
        "statement": statement and said_by(statement, voice_of(profile, name)),
    }
