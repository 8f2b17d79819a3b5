"""The text encoder inside a linker or a ranker."""

from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedConfig

from .batching import by_length, token_budget
from .weights import base_options, model_options


def encoder_config(value: Any) -> Any:
    """Return a config, be it given as one, as its saved form, or not at all."""
    return value if isinstance(value, PreTrainedConfig) else AutoConfig.for_model(**(value or {"model_type": "bert"}))


def pretrained_encoder(name: str) -> tuple[Any, Any]:
    """Load an encoder and its tokenizer. No remote code runs."""
    options = base_options(name)
    tokenizer = AutoTokenizer.from_pretrained(name, **options)
    return AutoModel.from_pretrained(name, **model_options(options)), tokenizer


def own_attention(encoder: Any, name: str = "encoder") -> dict[str, Any]:
    """Return the config option that keeps an encoder's attention. It would be reset to none, which ignores masks."""
    return {"attn_implementation": {name: encoder.config._attn_implementation}}


def without_pooler(config: Any, encoder: Any = None) -> Any:
    """Return an encoder, or a new one. Nothing reads the pooler, and unused weights break distributed training."""
    encoder = encoder or AutoModel.from_config(config, trust_remote_code=False)
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def states_by_length(encoder: Any, ids: torch.Tensor, mask: torch.Tensor, types: Any = None) -> torch.Tensor:
    """Run rows of similar length together: a batch must be random for its negatives, so half of it is padding."""
    ends = (mask * torch.arange(1, ids.shape[1] + 1, device=ids.device)).amax(1).tolist()
    given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
    order, parts = [], []
    for rows in by_length(ends, token_budget(ids.device) // 2):
        end = ends[rows[-1]]
        states = encoder(**{name: each[rows, :end] for name, each in given.items() if each is not None})[0]
        parts.append(torch.nn.functional.pad(states, (0, 0, 0, ids.shape[1] - end)))
        order += rows
    return torch.cat(parts)[torch.tensor(order).argsort()]
