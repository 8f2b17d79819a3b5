"""The `reply-ranking` pipeline: order candidate replies, and lower those that contradict the persona."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import torch

from .batching import by_length
from .choices import Choice, Scores, alternating_lines, context_texts, layout, ranking
from .embedder import Embedder
from .errors import InputError, refuse_options
from .judge import MOST_PREMISES, Judge
from .pipeline_base import GuardedPipeline
from .profile import as_candidates, as_profile, utterance_parts
from .reading import tokenized_batches
from .weights import weights_state

TASK = "reply-ranking"

# The judge doubts three in ten true replies somewhat. To this power, only a near certainty costs much.
_SURENESS = 16
# Choices share the encoder's work until their distinct texts are this long: about 300 MB of token keys.
_CHARACTERS_KEPT = 2_000_000
_CHARACTER_PAIRS_AT_ONCE = 2**26


class ReplyRankingPipeline(GuardedPipeline):
    """Ranks a record `{"persona": ..., "history": ..., "candidates": ...}`, or a list of them.

    The speakers of `history` alternate, and the partner spoke last. A result has the candidates' indices as `ranking`,
    best first, and their `scores` in the order given.

    Args:
        judge: By default, the one in the model's `judge` folder.
        guard: Whether the judge lowers replies that contradict the persona. Also an argument of the call.
    """

    def __init__(self, model: Any, tokenizer: Any, judge: Judge | None = None, **kwargs: Any) -> None:
        super().__init__(model, tokenizer, **kwargs)
        self.judge = judge
        self._known: dict[str, tuple[torch.Tensor, torch.Tensor | None]] = {}
        self._known_with: object = None

    def _sanitize_parameters(self, guard: bool | None = None, **unknown: Any) -> Any:
        refuse_options(unknown)
        return {}, {} if guard is None else {"guard": guard}, {}

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return one result for a record, and a list of them for a list."""
        return self._run(inputs, isinstance(inputs, list), kwargs)

    def preprocess(self, input_: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Check all records before any work is done."""
        return {"choices": [each if isinstance(each, Choice) else _as_choice(each) for each in input_]}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        choices = input_tensors["choices"]
        scores = self.scores(choices)
        if options.get("guard", True):
            scores = self.guarded(choices, scores)
        return {
            "results": [
                {
                    "ranking": ranking(choice.candidates, own),
                    "scores": [round(own[each], 3) for each in choice.candidates],
                }
                for choice, own in zip(choices, scores, strict=True)
            ]
        }

    @torch.inference_mode()
    def scores(self, choices: Sequence[Choice]) -> list[Scores]:
        """Return the model's own scores. Texts are read in sorted order, so that the candidates' cannot matter."""
        if self.model.config.kind == "cross":
            return [self._cross_scores(choice) for choice in choices]
        found, state = [], weights_state(self.model)
        if state != self._known_with:
            self._known, self._known_with = {}, state
        for some, texts in self._sharing_texts(choices):
            # A talk goes on, and a benchmark's records offer each other's replies, so texts are kept between calls.
            if sum(map(len, self._known.keys() | texts)) > _CHARACTERS_KEPT:
                self._known = {text: self._known[text] for text in texts if text in self._known}
            read = self._known
            if new := [text for text in texts if text not in read]:
                vectors, tokens = self._read(new)
                read |= {text: (vectors[row].clone(), tokens.get(row)) for row, text in enumerate(new)}
            found += [self._bi_scores(choice, context, read) for choice, context in some]
        return found

    def guarded(self, choices: Sequence[Choice], scores: Sequence[Scores]) -> list[Scores]:
        """Return scores less the penalty for contradicting the persona.

        A penalty only lowers a score, so candidates are judged from the top until the best one is a judged one.
        """
        judge, penalty = self.guarding_judge(), self.model.config.contradiction_penalty
        premises = self._premise_finder()
        lowered = [dict(own) for own in scores]
        waiting = [sorted(own, key=lambda text: (own[text], text)) for own in scores]
        best = [-torch.inf] * len(choices)
        unsettled = [at for at, choice in enumerate(choices) if choice.persona]
        while unsettled:
            replies = {at: waiting[at].pop() for at in unsettled}
            pairs = [
                [
                    (sentence, part)
                    for part in utterance_parts(reply)
                    for sentence in premises(choices[at].persona, part)
                ]
                for at, reply in replies.items()
            ]
            for (at, reply), doubt in zip(replies.items(), judge.worst_contradictions(pairs), strict=True):
                lowered[at][reply] -= penalty * doubt**_SURENESS
                best[at] = max(best[at], lowered[at][reply])
            unsettled = [at for at in unsettled if waiting[at] and lowered[at][waiting[at][-1]] >= best[at]]
        return lowered

    def _premise_finder(self) -> Callable[[Sequence[str], str], Sequence[str]]:
        """Return what picks the sentences of a persona to judge a reply against."""
        embed = Embedder(self.model.encoder, self.tokenizer)
        embed_persona = lru_cache(256)(embed)

        def premises(persona: Sequence[str], reply: str) -> Sequence[str]:
            if len(persona) <= MOST_PREMISES:
                return persona
            cosines = embed_persona(tuple(persona)) @ embed([reply])[0]
            return [persona[at] for at in cosines.topk(MOST_PREMISES).indices.tolist()]

        return premises

    def _sharing_texts(self, choices: Sequence[Choice]) -> Iterator[tuple[list[Any], list[str]]]:
        """Yield runs of choices, each with its context, and the distinct texts of the run."""
        some, texts, size = [], set[str](), 0
        for at, choice in enumerate(choices, start=1):
            context = context_texts(choice, self.model.config)
            new = {text for group in (*context, choice.candidates) for text in group} - texts
            some.append((choice, context))
            texts |= new
            size += sum(map(len, new))
            if size >= _CHARACTERS_KEPT or at == len(choices):
                yield some, sorted(texts)
                some, texts, size = [], set(), 0

    def _read(self, *texts: Sequence[str]) -> tuple[torch.Tensor, dict[int, torch.Tensor]]:
        vectors = torch.empty(len(texts[0]), self.model.config.encoder.hidden_size, device=self.device)
        tokens: dict[int, torch.Tensor] = {}
        for rows, inputs in tokenized_batches(self.model.encoder, self.tokenizer, *texts):
            vectors[rows], keys = self.model.read(**inputs)
            tokens.update(zip(rows, map(torch.clone, keys), strict=False))  # a view would keep its whole batch
        return vectors, tokens

    def _bi_scores(self, choice: Choice, context: Any, read: dict[str, Any]) -> Scores:
        replies, found = sorted(set(choice.candidates)), Scores()
        context_size = 1 + sum(len(text) for group in context for text in group)
        for some in by_length([len(reply) for reply in replies], _CHARACTER_PAIRS_AT_ONCE // context_size):
            chosen = [replies[at] for at in some]
            texts, places = layout([choice], [context], chosen)
            vectors, tokens = zip(*(read[text] for text in texts), strict=True)
            places = {name: tensor.to(self.device) for name, tensor in places.items()}
            scores = self.model.score(torch.stack(vectors), list(tokens), **places)
            found.update(zip(chosen, scores[0].tolist(), strict=True))
        return found

    def _cross_scores(self, choice: Choice) -> Scores:
        replies = sorted(set(choice.candidates))
        vectors, _ = self._read(context_texts(choice, self.model.config)[0] * len(replies), replies)
        scores = self.model.score(vectors, (), torch.arange(len(replies)), None, None)
        return dict(zip(replies, scores.tolist(), strict=True))


def _as_choice(record: Any) -> Choice:
    if not isinstance(record, Mapping) or not {"persona", "history"} <= set(record):
        raise InputError("give a record with 'persona', a list as 'history', and 'candidates', or a list of records")
    lines = alternating_lines(record["history"])
    persona = as_profile(record["persona"]) if record["persona"] else []
    return Choice(persona, lines, as_candidates(record.get("candidates")))
