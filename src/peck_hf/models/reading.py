"""Run a text encoder over many sentences or pairs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from .batching import by_length, pad, token_budget
from .errors import InputError


def tokenized(config: Any, tokenizer: Any, *texts: Sequence[str]) -> Mapping[str, list[list[int]]]:
    """Tokenize texts or pairs for a model of this config. Text that is too long is refused, never cut."""
    encoded = tokenizer(*map(list, texts), split_special_tokens=True, verbose=False)
    lengths = [len(ids) for ids in encoded["input_ids"]]
    limit = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", tokenizer.model_max_length))
    if max(lengths) > limit:
        longest = max((column[lengths.index(max(lengths))] for column in texts), key=len)
        raise InputError(f"{longest[:40]!r}... needs {max(lengths)} tokens, and the model reads {limit}")
    return encoded


def padded(encoded: Mapping[str, list[list[int]]], rows: Sequence[int], tokenizer: Any) -> dict[str, torch.Tensor]:
    """Return some of the tokenized rows as a model's inputs."""
    return {
        name: pad([column[row] for row in rows], tokenizer.pad_token_id if name == "input_ids" else 0)[0]
        for name, column in encoded.items()
    }


def tokenized_batches(
    model: Any, tokenizer: Any, *texts: Sequence[str], same_length: bool = False
) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Yield the row numbers and model inputs of each batch."""
    encoded = tokenized(model.config, tokenizer, *texts)
    for rows in by_length([len(ids) for ids in encoded["input_ids"]], token_budget(model.device), not same_length):
        yield rows, {name: tensor.to(model.device) for name, tensor in padded(encoded, rows, tokenizer).items()}
