"""The `persona-expansion` pipeline: generate candidates, guard them, and search wider where too few are left."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .batching import by_length, token_budget
from .beam_search import Hypothesis, beam_search
from .embedder import Embedder
from .errors import InputError, refuse_options
from .int8 import PROBE, in_int8
from .judge import Judge
from .pipeline_base import GuardedPipeline
from .profile import as_profile
from .selection import Candidate, Selection
from .sentences import RELATIONS
from .tails import Query

TASK = "persona-expansion"
MAX_PER_RELATION = 20

#: The beams of each round, per expansion wanted. A later round runs only for places that are still empty.
_BEAM_FACTORS = (2.4, 6.4)
_DIVERSITY = 1.0


class PersonaExpansionPipeline(GuardedPipeline):
    """Expands a profile (a list of sentences or a text) or a list of profiles.

    A result has the profile under `persona`, its `expansions`, and the candidates that the guard `rejected`.

    Args:
        embedder: By default, the one in the model's `embedder` folder.
        judge: By default, the one in the model's `judge` folder.
        guard: Whether the judge rejects expansions that contradict the profile. Also an argument of the call.
        per_relation: Expansions for each sentence and relation. Also an argument of the call.
    """

    _load_processor: Any = True
    _load_tokenizer: Any = False

    processor: Any

    def __init__(self, model: Any, embedder: Embedder | None = None, judge: Any = None, **kwargs: Any) -> None:
        super().__init__(model, **kwargs)
        self.embedder = embedder or self._load_helper(Embedder, "embedder")
        self.judge = judge
        self.embedder.model.to(self.device)

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Write the expander with its processor, embedder and judge."""
        self.guarding_judge().save_pretrained(Path(save_directory, "judge"))
        self.embedder.save_pretrained(Path(save_directory, "embedder"))
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)

    def _sanitize_parameters(self, guard: bool | None = None, per_relation: int | None = None, **unknown: Any) -> Any:
        refuse_options(unknown)
        if per_relation is not None and per_relation not in range(1, MAX_PER_RELATION + 1):
            raise InputError(f"expansions per relation must be from 1 to {MAX_PER_RELATION}, not {per_relation!r}")
        options = {"guard": guard, "per_relation": per_relation}
        return {}, {name: value for name, value in options.items() if value is not None}, {}

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return one result for a profile, and a list of them for a list of profiles."""
        is_many = isinstance(inputs, list | tuple) and bool(inputs) and isinstance(inputs[0], list | tuple)
        return self._run(inputs, is_many, kwargs)

    def preprocess(self, input_: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Check all profiles before any work is done."""
        return {"profiles": [as_profile(profile) for profile in input_]}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        judge = self.guarding_judge() if options.get("guard", True) else None
        per_relation = options.get("per_relation", 5)
        results, group, sentences = [], [], 0
        # Small profiles share batches, and memory stays flat however many there are. In int8 each is alone.
        enough = 1 if self.is_int8 else token_budget(self.device) // 32
        for remaining, profile in zip(
            reversed(range(len(input_tensors["profiles"]))), input_tensors["profiles"], strict=True
        ):
            group.append(Selection(profile, self.embedder, per_relation))
            sentences += len(profile)
            if not remaining or sentences >= enough:
                self._expand(group, judge, per_relation)
                results += [selection.result() for selection in group]
                group, sentences = [], 0
        return {"results": results}

    def _expand(self, selections: list[Selection], judge: Judge | None, per_relation: int) -> None:
        for factor in _BEAM_FACTORS:
            queries = [selection.open_queries(self._fits) for selection in selections]
            found = self._search([query for own in queries for query in own], round(factor * max(per_relation, 5)))
            for selection, own in zip(selections, queries, strict=True):
                selection.offer(candidate for query in own for candidate in found[query])
                selection.fill(judge)

    def _fits(self, query: Query) -> bool:
        return self.processor.fits(query)

    def search(self, inputs: Any, num_beams: int, diversity: float = 0.0) -> list[list[Hypothesis]]:
        """Run `beam_search` on a processor's batch, in this pipeline's precision."""
        model = in_int8(self.model, self._probe) if self.is_int8 else self.model
        return beam_search(model, inputs, num_beams, diversity)

    def _probe(self, copy: Any) -> None:
        queries = [Query(anchor, relation, PROBE[:1]) for anchor, relation in zip(PROBE, RELATIONS, strict=True)]
        beam_search(copy, self.processor.batch(queries), 2)

    def _search(self, queries: list[Query], num_beams: int) -> dict[Query, list[Candidate]]:
        distinct = list(dict.fromkeys(queries))
        sizes = [len(self.processor.prompt_ids(query)) + num_beams for query in distinct]
        found = {}
        for rows in by_length(sizes, token_budget(self.device)):
            batch = [distinct[row] for row in rows]
            searched = self.search(self.processor.batch(batch), num_beams, _DIVERSITY)
            for query, beams in zip(batch, searched, strict=True):
                opening = RELATIONS[query.relation]
                found[query] = [
                    Candidate(opening + self.processor.tokenizer.decode(tokens), query.anchor, query.relation, score)
                    for score, tokens in beams
                ]
        return found
