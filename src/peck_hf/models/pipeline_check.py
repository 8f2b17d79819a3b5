"""The `persona-check` pipeline: which sentences of a profile contradict each other, or a new statement."""

from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from typing import Any

from .errors import InputError, refuse_options
from .judge import Judge
from .pipeline_base import BatchPipeline
from .profile import as_profile, as_statement
from .sentences import normalize

_PAIRS_PER_CALL = 16384


class PersonaCheckPipeline(BatchPipeline):
    """Checks a record `{"persona": ..., "statement": ...}`, or a list of them. The statement is optional.

    A result says whether the record is `consistent`, and lists its `conflicts`, the surest first.
    """

    def __init__(self, model: Any, tokenizer: Any, judge: Judge | None = None, **kwargs: Any) -> None:
        super().__init__(model, tokenizer, **kwargs)
        self.judge = judge or Judge(model, tokenizer, exact=self.exact)

    def _sanitize_parameters(self, **unknown: Any) -> Any:
        refuse_options(unknown)
        return {}, {}, {}

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return one result for a record, and a list of them for a list."""
        return self._run(inputs, not isinstance(inputs, Mapping), kwargs)

    def preprocess(self, input_: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Check all records before any work is done."""
        if not all(isinstance(record, Mapping) and "persona" in record for record in input_):
            raise InputError("give a record with 'persona', or a list of them")
        return {"records": [(as_profile(each["persona"]), as_statement(each.get("statement"))) for each in input_]}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        records = input_tensors["records"]
        pairs = ((at, pair) for at, record in enumerate(records) for pair in _pairs(*record))
        conflicts: list[list[dict[str, Any]]] = [[] for _ in records]
        while some := list(islice(pairs, _PAIRS_PER_CALL)):
            for (at, (first, second)), probability in zip(
                some, self.judge.conflicts([pair for _, pair in some]), strict=True
            ):
                if probability is not None:
                    conflicts[at].append({"first": first, "second": second, "probability": round(probability, 3)})
        return {"conflicts": conflicts}

    def postprocess(self, model_outputs: Any, **options: Any) -> list[dict[str, Any]]:
        """Return a result for each record."""
        return [
            {"consistent": not own, "conflicts": sorted(own, key=lambda each: -each["probability"])}
            for own in model_outputs["conflicts"]
        ]


def _pairs(profile: list[str], statement: str | None) -> Any:
    """Return the pairs to judge. A repeated sentence counts once."""
    written: dict[str, str] = {}
    for sentence in profile:
        written.setdefault(normalize(sentence), sentence)
    if statement is None:
        return combinations(written.values(), 2)
    written.pop(normalize(statement), None)
    return ((sentence, statement) for sentence in written.values())
