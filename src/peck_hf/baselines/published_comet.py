"""A published COMET-2020 checkpoint (Hwang et al. 2021), BART or GPT-2, in place of our own models."""

from contextlib import suppress
from typing import Any

from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

from ..data.rewriting import Unusable, rewrite_tail
from ..models.devices import choose_device
from ..models.embedder import Embedder
from ..models.errors import loading
from ..models.pipeline_peck import PersonaExpansionPipeline
from ..models.selection import Candidate
from ..models.tails import MAX_TAIL_TOKENS, Query
from ..models.weights import SAFE_WEIGHTS


class PublishedComet(PersonaExpansionPipeline):
    """Expands as our pipeline does with no guard, from tails that the silver profiles' rewriting makes sentences of."""

    model: Any
    tokenizer: Any

    @classmethod
    def from_pretrained(cls, name: str, device: str | None = None) -> PublishedComet:
        """Load a checkpoint with safetensors weights from a folder or the Hub. No remote code runs."""
        with loading(name):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            kind: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
            model = kind.from_pretrained(name, trust_remote_code=False, **SAFE_WEIGHTS)
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        embedder = Embedder.from_pretrained()
        return cls(model, embedder, tokenizer=tokenizer, guard=False, device=choose_device(device))

    def _fits(self, query: Query) -> bool:
        return not query.context

    def _search(self, queries: list[Query], num_beams: int) -> dict[Query, list[Candidate]]:
        return {query: self._candidates(query, num_beams) for query in queries}

    def _candidates(self, query: Query, num_beams: int) -> list[Candidate]:
        prompt = f"{query.anchor.removesuffix('.')} {query.relation} [GEN]"
        inputs = self.tokenizer(prompt, return_tensors="pt").to(self.device)
        found = self.model.generate(
            **inputs,
            num_beams=num_beams,
            num_return_sequences=num_beams,
            do_sample=False,
            min_length=0,
            max_new_tokens=MAX_TAIL_TOKENS,
            length_penalty=0.0,
            eos_token_id=self.tokenizer.eos_token_id,
            pad_token_id=self.tokenizer.eos_token_id,
            output_scores=True,
            return_dict_in_generate=True,
        )
        start = 0 if self.model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        tails = self.tokenizer.batch_decode(found.sequences[:, start:], skip_special_tokens=True)
        candidates = []
        for tail, score in zip(tails, found.sequences_scores.tolist(), strict=True):
            with suppress(Unusable):
                candidates.append(Candidate(rewrite_tail(tail, query.relation), query.anchor, query.relation, score))
        return candidates
