"""The `persona-reply` pipeline: draft replies as a persona, and say the first that contradicts nothing."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .choices import alternating_lines
from .draft_order import Ranker, best_first
from .embedder import Embedder, RememberingEmbedder
from .errors import InputError, refuse_options
from .judge import Judge
from .modeling_reply import ResponderModelConfig
from .pipeline_base import GuardedPipeline
from .profile import as_expansions, as_profile
from .reply_guard import first_consistent, is_repeat, nearest, usable
from .reply_prompts import SHOWN_EXPANSIONS, ReplyPrompts, Situation, most_entailed
from .sentences import as_written
from .writers import Draft, InstructedWriter, Request, ResponderWriter

TASK = "persona-reply"

_DRAFTS, _ROUNDS = 12, 3
_RECORDS_AT_ONCE = 64
# A reply that is further than this from a sentence did not use it.
_GROUNDED_COSINE = 0.45


class PersonaReplyPipeline(GuardedPipeline):
    """Answers a record `{"persona": ..., "history": ...}`, or a list of them, with a `reply` and its `grounding`.

    The speakers of `history` alternate, and the partner spoke last. A record may have `expansions`, as the expander
    gives them, and for COMPAC the `sentence` to rest the reply on. COMPAC's result has the one that it was given.

    Args:
        model: A responder, or an instruction-tuned model.
        embedder, judge: By default, those in the model's folders of these names.
        guard: Whether the judge refuses replies that contradict the persona. Also an argument of the call.
        seed: Makes a call repeatable. Also an argument of the call.
    """

    #: What scores each choice's candidates, so that the best draft is tried first.
    rank: Ranker | None = None

    def __init__(
        self, model: Any, tokenizer: Any, embedder: Embedder | None = None, judge: Judge | None = None, **kwargs: Any
    ) -> None:
        super().__init__(model, tokenizer, **kwargs)
        embedder = embedder or self._load_helper(Embedder, "embedder")
        self.embedder = RememberingEmbedder(embedder.model.to(self.device), embedder.tokenizer)
        self.judge = judge
        self.writer: ResponderWriter | InstructedWriter = (
            ResponderWriter(model, ReplyPrompts(model.config, tokenizer, self.embedder), exact=self.exact)
            if model.config.model_type == ResponderModelConfig.model_type
            else InstructedWriter(model, tokenizer)
        )

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
        """Write the model with its tokenizer, embedder and judge."""
        self.embedder.save_pretrained(Path(save_directory, "embedder"))
        super().save_pretrained(save_directory, **kwargs)

    def _sanitize_parameters(self, guard: bool | None = None, seed: int | None = None, **unknown: Any) -> Any:
        refuse_options(unknown)
        return {}, {name: value for name, value in {"guard": guard, "seed": seed}.items() if value is not None}, {}

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return one result for a record, and a list of them for a list."""
        return self._run(inputs, isinstance(inputs, list), kwargs)

    def preprocess(self, input_: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Check all records before any work is done."""
        return {"asked": [self._asked(record) for record in input_]}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        rng = random.Random(options.get("seed"))
        results: list[dict[str, str]] = []
        requests = [
            Request(situation, random.Random(rng.random()), sentence) for situation, sentence in input_tensors["asked"]
        ]
        for start in range(0, len(requests), _RECORDS_AT_ONCE):
            some = requests[start : start + _RECORDS_AT_ONCE]
            drafts = self._said(some, options.get("guard", True))
            results += map(self._result, drafts)
        return {"results": results}

    def shown(self, situation: Situation) -> Situation:
        """Return a situation with those expansions that the generator is given."""
        if self.writer.reads_everything and len(situation.expansions) > SHOWN_EXPANSIONS:
            return situation._replace(expansions=most_entailed(situation.expansions, self.guarding_judge()))
        return situation

    def _said(self, requests: Sequence[Request], guard: bool) -> list[Draft]:
        shown = [each._replace(situation=self.shown(each.situation)) for each in requests]
        said: dict[int, Draft] = {}
        for _ in range(_ROUNDS):
            if not (waiting := [at for at in range(len(requests)) if at not in said]):
                break
            situations = [requests[at].situation for at in waiting]
            written = self.writer([shown[at] for at in waiting], _DRAFTS)
            drafts = usable(written, situations, self.embedder)
            if self.rank:
                drafts = best_first(drafts, situations, self.rank, self.embedder)
            if guard:
                firsts = first_consistent(drafts, situations, self.guarding_judge(), self.embedder)
            else:
                firsts = [next(iter(own), None) for own in drafts]
            said |= {at: draft for at, draft in zip(waiting, firsts, strict=True) if draft}
        return [said.get(at) or self._own_words(each) for at, each in enumerate(requests)]

    def _own_words(self, request: Request) -> Draft:
        """Where no draft will do, say the persona's sentence that is nearest to the last turn and, if any is, new."""
        situation = request.situation
        topic = situation.history[-1].text[-500:] if situation.history else situation.persona[0]
        order = [text for text, _ in nearest(topic, situation.persona, self.embedder, len(situation.persona))]
        sentence = request.sentence or next(
            (text for text in order if not is_repeat(text, situation, self.embedder)), order[0]
        )
        return Draft(as_written(sentence), True, [sentence])

    def _result(self, draft: Draft) -> dict[str, str]:
        found = nearest(draft.text, draft.given, self.embedder, 1)
        grounding = next((sentence for sentence, cosine in found if cosine >= _GROUNDED_COSINE), "")
        drawn = {} if self.writer.reads_everything else {"sentence": "".join(draft.given)}
        return {"reply": draft.text, "grounding": grounding} | drawn

    def _asked(self, record: Any) -> tuple[Situation, str | None]:
        if isinstance(record, Situation):
            return record, None
        if not isinstance(record, Mapping) or not {"persona", "history"} <= set(record):
            raise InputError("give a record with 'persona' and 'history', or a list of records")
        expansions = as_expansions(record.get("expansions") or [])
        situation = Situation(as_profile(record["persona"]), expansions, alternating_lines(record["history"]))
        sentence = record.get("sentence")
        if sentence is not None and (self.writer.reads_everything or sentence not in situation.sentences):
            raise InputError("'sentence' needs a COMPAC, and must be one of the persona or its expansions")
        return situation, sentence
