"""The `persona-link` pipeline: which of a set of personas an utterance reveals."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import torch

from .embedder import Embedder
from .errors import InputError, refuse_options
from .persona_index import PersonaIndex
from .pipeline_base import GuardedPipeline
from .profile import as_personas, as_utterance, utterance_parts

TASK = "persona-link"
DEFAULT_TOP_K = 3

_MAX_SCORES_AT_ONCE = 2**24
_PROBES = 8
# How far apart two vectors of one model and text can be. In int8 either may be exact, or from another processor.
_EXACT_DISTANCE, _INT8_DISTANCE = 1e-3, 0.1
# Above where `check` flags: the judge doubts many true links whose persona is in other words.
_DENIAL = 0.8


class PersonaLinkPipeline(GuardedPipeline):
    """Links an utterance, or a list of them, to `personas`: a list of sentences or a `PersonaIndex`.

    A result lists the `top_k` best `links`. Each has its `persona`, its cosine as `score`, and whether it is a `match`.

    Args:
        expand: For a model that reads commonsense attributes, what returns texts with theirs.
        guard: Whether the judge takes back a match that its utterance denies. Also an argument of the call.
    """

    #: What turns a list of personas into the first person, sentence for sentence.
    retell: Callable[[Sequence[str]], list[str]] = list

    def __init__(
        self, model: Any, tokenizer: Any, expand: Callable[[Sequence[str]], list[str]] | None = None, **kwargs: Any
    ) -> None:
        if model.config.comet and expand is None:
            raise InputError("this linker reads commonsense attributes: load it with peck_hf.load_linker")
        super().__init__(model, tokenizer, **kwargs)
        self.expand = expand or list
        self._last: tuple[Any, PersonaIndex] | None = None
        self._retold: dict[str, str] = {}

    def embed(self, texts: Sequence[str], side: str) -> torch.Tensor:
        """Return a unit vector for each "utterance" or "persona", on the CPU."""
        return Embedder(self.model.tower(side), self.tokenizer, self.exact)(self.expand(texts))

    def index(self, personas: Sequence[str] | PersonaIndex) -> PersonaIndex:
        """Embed personas, unless they are those of the last call. An index of another model is embedded anew."""
        key = list(personas) if isinstance(personas, list | tuple) else personas
        if self._last is None or not (key is self._last[1] or key == self._last[0]):
            texts = personas.personas if isinstance(personas, PersonaIndex) else as_personas(personas)
            read = self.retell(texts)
            if isinstance(personas, PersonaIndex) and self._made(personas, read):
                vectors = personas.vectors
            else:
                vectors = self.embed(read, "persona")
            self._retold = {text: own for text, own in zip(texts, read, strict=True) if own != text}
            self._last = key, PersonaIndex(texts, vectors.to(self.device))
        return self._last[1]

    def as_read(self, persona: str) -> str:
        """Return a persona of the last index as the models read it."""
        return self._retold.get(persona, persona)

    def _made(self, index: PersonaIndex, read: list[str]) -> bool:
        own, saved = self.embed(read[:_PROBES], "persona"), index.vectors[:_PROBES].cpu()
        tolerance = _INT8_DISTANCE if self.is_int8 else _EXACT_DISTANCE
        return own.shape == saved.shape and bool((own - saved).norm(dim=1).max() < tolerance)

    def _sanitize_parameters(
        self, personas: Any = None, top_k: int | None = None, guard: bool | None = None, **unknown: Any
    ) -> Any:
        refuse_options(unknown)
        if top_k is not None and not (isinstance(top_k, int) and top_k > 0):
            raise InputError(f"top_k must be a whole number from 1, not {top_k!r}")
        options = {"personas": personas, "top_k": top_k, "guard": guard}
        return {}, {name: value for name, value in options.items() if value is not None}, {}

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Return one result for an utterance, and a list of them for a list."""
        return self._run(inputs, isinstance(inputs, list | tuple), kwargs)

    def preprocess(self, input_: Sequence[Any], **options: Any) -> dict[str, Any]:
        """Check all utterances before any work is done."""
        return {"utterances": [as_utterance(utterance) for utterance in input_]}

    def _forward(self, input_tensors: Any, **options: Any) -> Any:
        if "personas" not in options:
            raise InputError("give the sentences to link to as personas=[...]")
        index, utterances = self.index(options["personas"]), input_tensors["utterances"]
        top_k = min(options.get("top_k", DEFAULT_TOP_K), len(index.personas))
        step = min(1024, max(1, _MAX_SCORES_AT_ONCE // len(index.personas)))
        results = []
        for start in range(0, len(utterances), step):
            some = utterances[start : start + step]
            scores, places = self.scores(some, index).topk(top_k)
            for utterance, *best in zip(some, scores.tolist(), places.tolist(), strict=True):
                floor = self.model.config.match_threshold if any(map(str.isalnum, utterance)) else torch.inf
                links = [
                    {"persona": index.personas[place], "score": round(score, 3), "match": score >= floor}
                    for score, place in zip(*best, strict=True)
                ]
                results.append({"utterance": utterance, "links": links})
        if options.get("guard", True):
            matches = [(each["utterance"], link) for each in results for link in each["links"] if link["match"]]
            pairs = [(utterance, self.as_read(link["persona"])) for utterance, link in matches]
            for (_, link), is_denied in zip(matches, self.denied(pairs), strict=True):
                link["match"] = not is_denied
        return {"results": results}

    def denied(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Tell whether each utterance contradicts its persona. To the encoder, a denial is as near as the fact."""
        read = []
        for utterance, group in groupby(pairs, lambda pair: pair[0]):
            personas, parts = [persona for _, persona in group], utterance_parts(utterance)
            nearest = [0] * len(personas)
            if len(parts) > 1:
                nearest = (self.embed(personas, "persona") @ self.embed(parts, "utterance").T).argmax(1).tolist()
            read += [(parts[at], persona) for at, persona in zip(nearest, personas, strict=True)]
        return [(found or 0) >= _DENIAL for found in self.guarding_judge().conflicts(read)] if read else []

    def scores(self, utterances: Sequence[str], index: PersonaIndex) -> torch.Tensor:
        """Return each utterance's score for each persona. A long one gets that of its nearest sentence."""
        parts = [utterance_parts(utterance) for utterance in utterances]
        return nearest_part_scores(parts, index.vectors.to(self.device), self.embed)


def nearest_part_scores(parts: list[list[str]], personas: torch.Tensor, embed: Callable[..., Any]) -> torch.Tensor:
    """Return each persona's cosine to the nearest of each utterance's parts."""
    vectors = embed([part for own in parts for part in own], "utterance").to(personas.device)
    if len(vectors) == len(parts):
        return vectors @ personas.T
    return torch.stack([(own @ personas.T).amax(0) for own in vectors.split([len(own) for own in parts])])
