"""The expander's input template."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from transformers import AutoTokenizer, BatchFeature, ProcessorMixin

from .batching import pad
from .errors import InputError
from .profile import as_profile
from .sentences import RELATIONS, normalize

RELATION_TOKENS = {relation: f"[{relation}]" for relation in RELATIONS}

_LAST_EXPANSION = re.compile(rf"(?s)(?:.*[.?] )?((?:{'|'.join(RELATIONS.values())}).*)")


class Query(NamedTuple):
    """One input of the expander: an anchor, the relation to expand it along, and other sentences of its profile."""

    anchor: str
    relation: str
    context: Sequence[str] = ()


class PeckProcessor(ProcessorMixin):
    """Turns a profile into model inputs, and generated ids into expansions.

    The encoder reads `[CLS] other sentences [SEP] anchor [relation]`. The decoder starts from the relation's opening
    ("I want"), after the anchor if `prompted`, and ends at a full stop.

    Args:
        tokenizer: The decoder's tokenizer.
        encoder_tokenizer: The encoder's tokenizer, with the relation tokens.
    """

    def __init__(self, tokenizer: Any, encoder_tokenizer: Any, prompted: bool = False, **kwargs: Any) -> None:
        # transformers falls back on the decoder's tokenizer when the encoder's folder is missing.
        if not set(RELATION_TOKENS.values()) <= set(encoder_tokenizer.get_added_vocab()):
            raise InputError("the encoder's tokenizer lacks the relation tokens: is encoder_tokenizer/ missing?")
        self.prompted = prompted
        super().__init__(tokenizer, encoder_tokenizer, **kwargs)

    tokenizer: Any
    encoder_tokenizer: Any

    @classmethod
    def from_bases(cls, encoder: str, decoder: str, prompted: bool = False) -> "PeckProcessor":
        """Build the processor for a pretrained encoder and decoder."""
        encoder_tokenizer = AutoTokenizer.from_pretrained(encoder, trust_remote_code=False)
        encoder_tokenizer.add_tokens(list(RELATION_TOKENS.values()), special_tokens=True)
        return cls(AutoTokenizer.from_pretrained(decoder, trust_remote_code=False), encoder_tokenizer, prompted)

    @property
    def model_input_names(self) -> list[str]:
        """The keys of a batch."""
        return ["input_ids", "attention_mask", "decoder_input_ids", "decoder_attention_mask", "decoder_position_ids"]

    @property
    def start_id(self) -> int:
        """The decoder's first token, which also pads."""
        return self.tokenizer.eos_token_id

    @property
    def stop_id(self) -> int:
        """The full stop, which ends an expansion."""
        return self.tokenizer.convert_tokens_to_ids(".")

    def __call__(
        self,
        profile: str | Sequence[str],
        anchor: str | None = None,
        relation: str | None = None,
        return_tensors: str = "pt",
    ) -> BatchFeature:
        """Return the inputs of `generate`: a row for each sentence and relation, or for the ones named."""
        if return_tensors != "pt":
            raise InputError("the expander takes PyTorch tensors only: return_tensors must be 'pt'")
        sentences = [normalize(sentence) for sentence in as_profile(profile)]
        anchors = sentences if anchor is None else [normalize(as_profile([anchor])[0])]
        relations = list(RELATIONS) if relation is None else [relation]
        return self.batch([Query(one, each, sorted(set(sentences) - {one})) for one in anchors for each in relations])

    def batch(self, queries: Sequence[Query]) -> BatchFeature:
        """Return the inputs of `generate`, a row for each query."""
        input_ids, attention_mask = self.encoder_inputs(queries)
        prompts, prompt_mask = pad([self.prompt_ids(query) for query in queries], self.start_id, left=True)
        tensors = (input_ids, attention_mask, prompts, prompt_mask, (prompt_mask.cumsum(1) - 1).clamp(min=0))
        return BatchFeature(dict(zip(self.model_input_names, tensors, strict=True)))

    def encoder_inputs(self, queries: Sequence[Query]) -> tuple[Any, Any]:
        """Return the encoder's ids and mask. An input that is too long is refused, never cut."""
        rows = [self.encoder_ids(query) for query in queries]
        if (longest := max(map(len, rows))) > (limit := self.encoder_tokenizer.model_max_length):
            raise InputError(f"the profile needs {longest} tokens and the encoder reads {limit}: give fewer sentences")
        return pad(rows, self.encoder_tokenizer.pad_token_id)

    def encoder_ids(self, query: Query) -> list[int]:
        """Return a query in the paper's template."""
        if query.relation not in RELATIONS:
            raise InputError(f"the relation must be one of {', '.join(RELATIONS)}, not {query.relation!r}")
        tokenizer = self.encoder_tokenizer
        context, anchor = _ids(tokenizer, " ".join(query.context)), _ids(tokenizer, query.anchor)
        relation = tokenizer.convert_tokens_to_ids(RELATION_TOKENS[query.relation])
        return [tokenizer.cls_token_id, *context, tokenizer.sep_token_id, *anchor, relation]

    def prompt_ids(self, query: Query) -> list[int]:
        """Return what the decoder starts from."""
        opening = RELATIONS[query.relation]
        return [self.start_id, *_ids(self.tokenizer, f"{query.anchor} {opening}" if self.prompted else opening)]

    def tail_ids(self, expansion: str, relation: str) -> list[int]:
        """Return what the decoder should write after its prompt: the rest of the expansion, and a full stop."""
        opening = RELATIONS[relation]
        if not expansion.startswith(f"{opening} "):
            raise InputError(f"{expansion!r} is listed under {relation}, so it must begin with {opening!r}")
        return [*_ids(self.tokenizer, expansion[len(opening) :].removesuffix(".")), self.stop_id]

    def decode(self, token_ids: Any, **kwargs: Any) -> Any:
        """Return the expansion in a row of `generate`'s output, without the anchor that prompted it."""
        if len(token_ids) and getattr(token_ids[0], "ndim", isinstance(token_ids[0], list)):
            return self.batch_decode(token_ids, **kwargs)
        text = self.tokenizer.decode(token_ids, **{"skip_special_tokens": True, **kwargs})
        found = _LAST_EXPANSION.fullmatch(text)
        return found[1] if found else text

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        """Return the expansion in each row of `generate`'s output."""
        return [self.decode(row, **kwargs) for row in sequences]


def _ids(tokenizer: Any, text: str) -> list[int]:
    """Tokenize users' text as text, even where it spells a special token."""
    return tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
