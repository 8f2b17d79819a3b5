"""Run a text encoder over many sentences or pairs."""

from collections.abc import Iterator, Sequence
from typing import Any

from .batching import by_length, pad, token_budget
from .errors import InputError


def tokenized_batches(model: Any, tokenizer: Any, *texts: Sequence[str]) -> Iterator[tuple[list[int], dict[str, Any]]]:
    """Yield the row numbers and model inputs of each batch. Text that is too long is refused, never cut."""
    encoded = tokenizer(*map(list, texts), split_special_tokens=True, verbose=False)
    lengths = [len(ids) for ids in encoded["input_ids"]]
    limit = min(
        tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", tokenizer.model_max_length)
    )
    if max(lengths) > limit:
        longest = max((column[lengths.index(max(lengths))] for column in texts), key=len)
        raise InputError(f"{longest[:40]!r}... needs {max(lengths)} tokens, and the model reads {limit}")
    for rows in by_length(lengths, token_budget(model.device)):
        yield (
            rows,
            {
                name: pad([column[row] for row in rows], tokenizer.pad_token_id if name == "input_ids" else 0)[0].to(
                    model.device
                )
                for name, column in encoded.items()
            },
        )
