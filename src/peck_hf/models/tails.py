"""The decoder's side of an input template: a prompt that ends with a relation's opening, then the tail."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from transformers import BatchFeature

from .batching import pad, position_ids
from .errors import InputError
from .profile import as_profile
from .sentences import RELATIONS, normalize

MAX_TAIL_TOKENS = 16


class Query(NamedTuple):
    """One input of the expander: an anchor, the relation to expand it along, and other sentences of its profile."""

    anchor: str
    relation: str
    context: Sequence[str] = ()


class TailProcessor:
    """What the processors of PECK and COMET share. Each says what its model reads before the opening."""

    openings: Mapping[str, str] = RELATIONS
    decoder_prefix = ""
    tokenizer: Any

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
        if relation is not None and relation not in self.openings:
            raise InputError(f"the relation must be one of {', '.join(self.openings)}, not {relation!r}")
        sentences = [normalize(sentence) for sentence in as_profile(profile)]
        anchors = sentences if anchor is None else [normalize(as_profile([anchor])[0])]
        relations = list(self.openings) if relation is None else [relation]
        return self.batch([Query(one, each, sorted(set(sentences) - {one})) for one in anchors for each in relations])

    def batch(self, queries: Sequence[Query]) -> BatchFeature:
        """Return the inputs of `generate`, a row for each query."""
        prompts, mask = pad([self.prompt_ids(query) for query in queries], self.start_id, left=True)
        return BatchFeature(self.model_inputs(queries, prompts, mask, position_ids(mask)))

    def model_inputs(self, queries: Sequence[Query], tokens: Any, mask: Any, positions: Any) -> dict[str, Any]:
        """Return the decoder's inputs by name, with the encoder's. An input that is too long is refused, never cut."""
        if not all(map(self.fits, queries)):
            raise InputError("the profile has more tokens than the model reads: give fewer sentences")
        tensors = {"input_ids": tokens, "attention_mask": mask, "position_ids": positions}
        return self.encoder_inputs(queries) | {self.decoder_prefix + name: value for name, value in tensors.items()}

    def encoder_inputs(self, queries: Sequence[Query]) -> dict[str, Any]:
        """Return the encoder's ids and mask, if there is one."""
        return {}

    def fits(self, query: Query) -> bool:
        """Tell whether the model can read all of a query."""
        return len(self.prompt_ids(query)) + MAX_TAIL_TOKENS <= self.tokenizer.model_max_length

    def prompt_sentences(self, query: Query) -> list[str]:
        """Return the sentences that the decoder reads."""
        return [query.anchor]

    def prompt_ids(self, query: Query) -> list[int]:
        """Return what the decoder starts from."""
        text = " ".join([*self.prompt_sentences(query), self.openings[query.relation]])
        return [self.start_id, *text_ids(self.tokenizer, text)]

    def tail_ids(self, expansion: str, relation: str) -> list[int]:
        """Return what the decoder should write after its prompt: the rest of the expansion, and a full stop."""
        opening = self.openings[relation]
        if not expansion.startswith(f"{opening} "):
            raise InputError(f"{expansion!r} is listed under {relation}, so it must begin with {opening!r}")
        return [*text_ids(self.tokenizer, expansion[len(opening) :].removesuffix(".")), self.stop_id]

    def decode(self, token_ids: Any, **kwargs: Any) -> Any:
        """Return the expansion in a row of `generate`'s output, without the sentences that prompted it."""
        if len(token_ids) and getattr(token_ids[0], "ndim", isinstance(token_ids[0], list)):
            return self.batch_decode(token_ids, **kwargs)
        text = self.tokenizer.decode(token_ids, **{"skip_special_tokens": True, **kwargs})
        found = re.fullmatch(rf"(?s)(?:.*[.?] )?((?:{'|'.join(self.openings.values())}).*)", text)
        return found[1] if found else text

    def batch_decode(self, sequences: Any, **kwargs: Any) -> list[str]:
        """Return the expansion in each row of `generate`'s output."""
        return [self.decode(row, **kwargs) for row in sequences]


def text_ids(tokenizer: Any, text: str) -> list[int]:
    """Tokenize users' text as text, even where it spells a special token."""
    return tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False)["input_ids"]
