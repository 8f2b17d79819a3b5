"""COMET (Bosselut et al. 2019): a GPT-2 that writes a tail after a sentence and a relation, with no encoder."""

from typing import Any

import torch
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, ProcessorMixin
from transformers.modeling_outputs import CausalLMOutput

from .sentences import OTHER_RELATIONS, RELATIONS
from .tails import Query, TailProcessor
from .tree_decoder import TreeDecoder, gpt2_config, tail_generation
from .weights import SAFE_WEIGHTS, base_options


class CometConfig(GPT2Config):
    """A `GPT2Config` with COMET's switch.

    Args:
        reads_profile: The model learns from silver profiles: it reads the other sentences before the anchor, and knows
            PECK's four relations. Otherwise it learns from ATOMIC: it reads the anchor alone, and knows all nine.
        base_decoder: The checkpoint that it started from.
        format_version: The version of the input template and the stored weights.
    """

    model_type = "peck-comet"

    reads_profile: bool = False
    base_decoder: str | None = None
    format_version: int = 1


class CometProcessor(TailProcessor, ProcessorMixin):
    """Prompts with a sentence and a relation's opening, as in "I love Halloween. Others feel:"."""

    def __init__(self, tokenizer: Any, reads_profile: bool = False, **kwargs: Any) -> None:
        self.reads_profile = reads_profile
        super().__init__(tokenizer, **kwargs)

    @property
    def openings(self) -> dict[str, str]:  # type: ignore[override]
        """How a tail of each relation that the model knows begins."""
        return RELATIONS if self.reads_profile else RELATIONS | OTHER_RELATIONS

    def prompt_sentences(self, query: Query) -> list[str]:
        """Return the anchor, after the other sentences if the model reads them."""
        return [*query.context, query.anchor] if self.reads_profile else [query.anchor]


class CometModel(TreeDecoder, GPT2LMHeadModel):
    """COMET. `generate` takes what `CometProcessor` returns."""

    config: CometConfig
    config_class = CometConfig

    @classmethod
    def from_base(cls, decoder: str, reads_profile: bool = False) -> tuple["CometModel", CometProcessor]:
        """Turn a pretrained GPT-2 into an untrained COMET, and return it with its processor."""
        settings = {name: value for name, value in gpt2_config(decoder).to_dict().items() if name != "model_type"}
        config = CometConfig(reads_profile=reads_profile, base_decoder=decoder, **settings)
        options = base_options(decoder)
        processor = CometProcessor(AutoTokenizer.from_pretrained(decoder, **options), reads_profile)
        model = cls.from_pretrained(decoder, config=config, **options, **SAFE_WEIGHTS)
        model.name_or_path = model.config.name_or_path = ""  # that name is a GPT-2's, and loads no COMET
        model.generation_config = tail_generation(processor)
        return model.eval(), processor

    @property
    def writer(self) -> Any:
        """The model that writes."""
        return self

    def forward(
        self,
        input_ids: Any = None,
        attention_mask: Any = None,
        position_ids: Any = None,
        scored_nodes: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Run as GPT-2 does or, given `scored_nodes`, on trees of targets as `PeckModel` does."""
        if scored_nodes is None:
            return super().forward(input_ids, attention_mask=attention_mask, position_ids=position_ids, **kwargs)
        states = self.decode_tree(input_ids, attention_mask, position_ids, {})
        return CausalLMOutput(logits=self.next_token_logits(states.flatten(0, 1)[scored_nodes]))
