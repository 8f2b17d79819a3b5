"""PECK's expander: a BERT encoder that reads the profile, and a GPT-2 decoder that writes the expansion.

The config shares this file because an `EncoderDecoderModel` subclass with its config elsewhere fails as remote code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModel, AutoModelForCausalLM, EncoderDecoderConfig, EncoderDecoderModel
from transformers.modeling_outputs import Seq2SeqLMOutput
from transformers.utils import logging

from .processing_peck import RELATION_TOKENS, PeckProcessor
from .sentences import RELATIONS
from .tree_decoder import Tensors, TreeDecoder, gpt2_config, tail_generation
from .weights import base_options, model_options


class PeckConfig(EncoderDecoderConfig):
    """An `EncoderDecoderConfig` with two switches. With both off, the model is the paper's.

    Args:
        prompted: The decoder starts from the anchor, as in "I love Halloween. I want".
        warm_cross_attention: Cross-attention starts as a copy of self-attention with no output, instead of at random.
            Such a model can be rebuilt from its bases, so a LoRA adapter is all there is to store.
        base_encoder: The checkpoint that the encoder started from.
        base_decoder: The checkpoint that the decoder started from.
        format_version: The version of the input template and the stored weights.
    """

    model_type = "peck"

    prompted: bool = False
    warm_cross_attention: bool = False
    base_encoder: str | None = None
    base_decoder: str | None = None
    format_version: int = 1


class PeckModel(TreeDecoder, EncoderDecoderModel):
    """The expander. `generate` takes what `PeckProcessor` returns."""

    config: PeckConfig
    decoder: Any
    config_class = PeckConfig

    def __init__(self, config: Any = None, encoder: Any = None, decoder: Any = None) -> None:
        # As remote code this module can be imported twice, giving two classes named PeckConfig.
        self.config_class = type(config)
        super().__init__(config, encoder, decoder)
        # Nothing reads the pooler, and unused weights break distributed training.
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None

    @classmethod
    def from_bases(
        cls, encoder: str, decoder: str, prompted: bool = False, warm_cross_attention: bool = False
    ) -> tuple["PeckModel", PeckProcessor]:
        """Join a pretrained BERT and GPT-2 into an untrained expander, and return it with its processor."""
        decoder_config = gpt2_config(decoder)
        decoder_config.add_cross_attention = True
        processor = PeckProcessor.from_bases(encoder, decoder, prompted)
        with _no_load_report():
            reader = AutoModel.from_pretrained(encoder, **model_options(base_options(encoder)))
            writer = AutoModelForCausalLM.from_pretrained(
                decoder, config=decoder_config, **model_options(base_options(decoder))
            )
            _add_relation_embeddings(reader, processor.encoder_tokenizer)
            config = PeckConfig.from_encoder_decoder_configs(
                reader.config,
                writer.config,
                prompted=prompted,
                warm_cross_attention=warm_cross_attention,
                base_encoder=encoder,
                base_decoder=decoder,
                pad_token_id=processor.start_id,
                decoder_start_token_id=processor.start_id,
            )
            model = cls(config, reader, writer)
        if warm_cross_attention:
            model._warm_cross_attention()
        model.generation_config = tail_generation(processor)
        return model.eval(), processor

    @torch.no_grad()
    def _warm_cross_attention(self) -> None:
        width = self.decoder.config.hidden_size
        for block in self.decoder.transformer.h:
            cross = block.crossattention
            for name in ("weight", "bias"):
                query, key_and_value = getattr(block.attn.c_attn, name).split([width, 2 * width], dim=-1)
                getattr(cross.q_attn, name).copy_(query)
                getattr(cross.c_attn, name).copy_(key_and_value)
                getattr(cross.c_proj, name).zero_()
            block.ln_cross_attn.load_state_dict(block.ln_1.state_dict())

    @property
    def writer(self) -> Any:
        """The model that writes."""
        return self.decoder

    def encode(self, inputs: Tensors) -> dict[str, torch.Tensor]:
        """Return the encoder's states, at the decoder's width, and their mask."""
        states = self.encoder(input_ids=inputs["input_ids"], attention_mask=inputs["attention_mask"]).last_hidden_state
        states = self.enc_to_dec_proj(states) if hasattr(self, "enc_to_dec_proj") else states
        return {"encoder_hidden_states": states, "encoder_attention_mask": inputs["attention_mask"]}

    def forward(
        self,
        input_ids: Any = None,
        attention_mask: Any = None,
        decoder_input_ids: Any = None,
        decoder_attention_mask: Any = None,
        decoder_position_ids: Any = None,
        encoder_outputs: Any = None,
        labels: Any = None,
        scored_nodes: torch.Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """Run as an `EncoderDecoderModel` does or, given `scored_nodes`, on trees of targets.

        Args:
            scored_nodes: Indices into the flattened `decoder_input_ids`. Only these get logits, and
                `decoder_attention_mask` is the `visible` of `decode_tree`.
        """
        if scored_nodes is not None:
            memory = self.encode({"input_ids": input_ids, "attention_mask": attention_mask})
            states = self.decode_tree(decoder_input_ids, decoder_attention_mask, decoder_position_ids, memory)
            return Seq2SeqLMOutput(logits=self.next_token_logits(states.flatten(0, 1)[scored_nodes]))
        if labels is not None and decoder_input_ids is None and decoder_attention_mask is None:
            # The default mask hides padding, and here the start token is the pad token.
            decoder_attention_mask = torch.ones_like(labels)
        return super().forward(
            input_ids=input_ids,
            attention_mask=attention_mask,
            decoder_input_ids=decoder_input_ids,
            decoder_attention_mask=decoder_attention_mask,
            decoder_position_ids=decoder_position_ids,
            encoder_outputs=encoder_outputs,
            labels=labels,
            **kwargs,
        )


@contextmanager
def _no_load_report() -> Iterator[None]:
    """Silence the report that cross-attention is missing from GPT-2's weights, which it is meant to be."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


@torch.no_grad()
def _add_relation_embeddings(encoder: Any, tokenizer: Any) -> None:
    """Start each relation token as the verb of its opening: nothing is random, so nothing needs storing."""
    size = max(len(tokenizer), encoder.get_input_embeddings().num_embeddings)
    table = encoder.resize_token_embeddings(size, mean_resizing=False).weight
    for relation, opening in RELATIONS.items():
        verb = tokenizer(opening.split()[-1], add_special_tokens=False)["input_ids"]
        table[tokenizer.convert_tokens_to_ids(RELATION_TOKENS[relation])] = table[verb].mean(0)
