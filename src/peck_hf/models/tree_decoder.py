"""What training and beam search need of a model that writes: rows that each hold a tree of sequences."""

from collections.abc import Mapping
from typing import Any

import torch
from transformers import AutoConfig, GenerationConfig

from .errors import InputError
from .tails import MAX_TAIL_TOKENS, TailProcessor
from .weights import base_options

Tensors = Mapping[str, torch.Tensor]


class TreeDecoder:
    """What PECK, COMET and the responders share. A model gives `writer` and, if it has an encoder, `encode`."""

    #: A causal language model.
    writer: Any

    def encode(self, inputs: Tensors) -> dict[str, torch.Tensor]:
        """Return the *memory*: GPT-2's arguments for cross-attention."""
        return {}

    def decode_tree(
        self, tokens: torch.Tensor, visible: torch.Tensor, positions: torch.Tensor, memory: Tensors, cache: Any = None
    ) -> torch.Tensor:
        """Return the decoder's states for rows that each hold a tree of sequences with a common start.

        Args:
            visible: (rows, tokens, cached tokens + tokens): whether a token may attend to another, that is to itself
                and its ancestors.
        """
        mask = torch.zeros_like(visible, dtype=self.writer.get_input_embeddings().weight.dtype)
        mask = mask.masked_fill(~visible, torch.finfo(mask.dtype).min)[:, None]
        return self.writer.base_model(
            tokens, cache=cache, attention_mask=mask, position_ids=positions, use_cache=cache is not None, **memory
        ).last_hidden_state

    def next_token_logits(self, states: torch.Tensor) -> Any:
        """Return fp32 logits for a (tokens, width) matrix of decoder states."""
        head = self.writer.get_output_embeddings()
        if states.dtype == torch.float32 and not torch.is_autocast_enabled(states.device.type):
            return head(states)
        # GPT-2's logits lie near -100, where bf16 resolves only halves. So their common part is computed in fp32.
        centre = states.detach().float().mean(0)
        with torch.autocast(states.device.type, enabled=False):
            common = head.weight.float() @ centre
        return head((states - centre).to(states.dtype)) + common


def decoder_inputs(inputs: Tensors) -> list[torch.Tensor]:
    """Return a batch's decoder ids, mask and positions, whose names depend on whether there is an encoder."""
    prefix = "decoder_" if "decoder_input_ids" in inputs else ""
    return [inputs[prefix + name] for name in ("input_ids", "attention_mask", "position_ids")]


def gpt2_config(name: str) -> Any:
    """Return the config of a pretrained decoder, which must be a GPT-2."""
    config = AutoConfig.from_pretrained(name, **base_options(name))
    if config.model_type != "gpt2":
        raise InputError(f"the decoder must be a GPT-2, and {name} is a {config.model_type}")
    return with_fused_gelu(config)


def with_fused_gelu(config: Any) -> Any:
    """Return a decoder's config, with GPT-2's activation computed in one kernel."""
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"
    return config


def tail_generation(processor: TailProcessor) -> GenerationConfig:
    """Return the settings with which `generate` writes one tail."""
    return GenerationConfig(
        decoder_start_token_id=processor.start_id,
        pad_token_id=processor.start_id,
        eos_token_id=processor.stop_id,
        max_new_tokens=MAX_TAIL_TOKENS,
        num_beams=5,
        length_penalty=0.0,
    )
