"""PECK's input template."""

from collections.abc import Sequence
from typing import Any

from transformers import AutoTokenizer, ProcessorMixin

from .batching import pad
from .errors import InputError
from .sentences import RELATIONS
from .tails import Query, TailProcessor, text_ids
from .weights import base_options

RELATION_TOKENS = {relation: f"[{relation}]" for relation in RELATIONS}


class PeckProcessor(TailProcessor, ProcessorMixin):
    """Turns a profile into model inputs, and generated ids into expansions.

    The encoder reads `[CLS] other sentences [SEP] anchor [relation]`. The decoder starts from the relation's opening
    ("I want"), after the anchor if `prompted`, and ends at a full stop.

    Args:
        tokenizer: The decoder's tokenizer.
        encoder_tokenizer: The encoder's tokenizer, with the relation tokens.
    """

    decoder_prefix = "decoder_"
    encoder_tokenizer: Any

    def __init__(self, tokenizer: Any, encoder_tokenizer: Any, prompted: bool = False, **kwargs: Any) -> None:
        # transformers falls back on the decoder's tokenizer when the encoder's folder is missing.
        if not set(RELATION_TOKENS.values()) <= set(encoder_tokenizer.get_added_vocab()):
            raise InputError("the encoder's tokenizer lacks the relation tokens: is encoder_tokenizer/ missing?")
        self.prompted = prompted
        super().__init__(tokenizer, encoder_tokenizer, **kwargs)

    @classmethod
    def from_bases(cls, encoder: str, decoder: str, prompted: bool = False) -> "PeckProcessor":
        """Build the processor for a pretrained encoder and decoder."""
        encoder_tokenizer = AutoTokenizer.from_pretrained(encoder, **base_options(encoder))
        encoder_tokenizer.add_tokens(list(RELATION_TOKENS.values()), special_tokens=True)
        return cls(AutoTokenizer.from_pretrained(decoder, **base_options(decoder)), encoder_tokenizer, prompted)

    @property
    def model_input_names(self) -> list[str]:
        """The keys of a batch."""
        return ["input_ids", "attention_mask", "decoder_input_ids", "decoder_attention_mask", "decoder_position_ids"]

    def encoder_inputs(self, queries: Sequence[Query]) -> dict[str, Any]:
        """Return the encoder's ids and mask."""
        ids, mask = pad([self.encoder_ids(query) for query in queries], self.encoder_tokenizer.pad_token_id)
        return {"input_ids": ids, "attention_mask": mask}

    def encoder_ids(self, query: Query) -> list[int]:
        """Return a query in the paper's template."""
        tokenizer = self.encoder_tokenizer
        context, anchor = text_ids(tokenizer, " ".join(query.context)), text_ids(tokenizer, query.anchor)
        relation = tokenizer.convert_tokens_to_ids(RELATION_TOKENS[query.relation])
        return [tokenizer.cls_token_id, *context, tokenizer.sep_token_id, *anchor, relation]

    def fits(self, query: Query) -> bool:
        """Tell whether the encoder can read all of a query."""
        return len(self.encoder_ids(query)) <= self.encoder_tokenizer.model_max_length

    def prompt_sentences(self, query: Query) -> list[str]:
        """Return the anchor if the decoder is prompted with it."""
        return [query.anchor] * self.prompted
