"""A published COMET-2020 checkpoint (Hwang et al. 2021), BART or GPT-2, in place of our own models."""

from contextlib import suppress
from typing import Any

from ..data.rewriting import Unusable, rewrite_tail
from ..models.comet_tails import load_published, published_tails
from ..models.devices import choose_device
from ..models.embedder import Embedder
from ..models.pipeline_peck import PersonaExpansionPipeline
from ..models.selection import Candidate
from ..models.tails import Query


class PublishedComet(PersonaExpansionPipeline):
    """Expands as our pipeline does with no guard, from tails that the silver profiles' rewriting makes sentences of."""

    model: Any
    tokenizer: Any

    @classmethod
    def from_pretrained(cls, name: str, device: str | None = None) -> PublishedComet:
        """Load a checkpoint with safetensors weights from a folder or the Hub. No remote code runs."""
        model, tokenizer = load_published(name)
        embedder = Embedder.from_pretrained()
        return cls(model, embedder, tokenizer=tokenizer, guard=False, device=choose_device(device))

    def _fits(self, query: Query) -> bool:
        return not query.context

    def _search(self, queries: list[Query], num_beams: int) -> dict[Query, list[Candidate]]:
        return {query: self._candidates(query, num_beams) for query in queries}

    def _candidates(self, query: Query, num_beams: int) -> list[Candidate]:
        candidates = []
        for tail, score in published_tails(self.model, self.tokenizer, [query], num_beams)[0]:
            with suppress(Unusable):
                candidates.append(Candidate(rewrite_tail(tail, query.relation), query.anchor, query.relation, score))
        return candidates
