"""Sentence embeddings, to find what bears on a sentence and what merely repeats it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from .int8 import PROBE, in_int8, runs_in_int8
from .reading import tokenized_batches
from .weights import base_options, model_options

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"

_MAX_REMEMBERED = 50_000


def mean_pooled(states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """Return the mean of each row's real tokens, as a unit vector in fp32."""
    return torch.nn.functional.normalize((states.float() * mask[..., None]).sum(1), dim=-1)


class Embedder:
    """A mean-pooled sentence encoder. Unless it is `exact`, it runs in int8 where that is faster."""

    def __init__(self, model: Any, tokenizer: Any, exact: bool = True) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.exact = exact

    @classmethod
    def from_pretrained(cls, name: str | Path = DEFAULT_EMBEDDER, **hub_options: Any) -> "Embedder":
        """Load an encoder from a folder or the Hub."""
        own = base_options(DEFAULT_EMBEDDER) if name == DEFAULT_EMBEDDER else {"trust_remote_code": False}
        options = own | hub_options
        model = AutoModel.from_pretrained(name, **model_options(options))
        return cls(model, AutoTokenizer.from_pretrained(name, **options))

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model and its tokenizer."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str]) -> torch.Tensor:
        """Return a unit vector for each sentence, on the CPU. Each distinct sentence is read once."""
        distinct = {sentence: row for row, sentence in enumerate(sorted(set(sentences)))}
        vectors = torch.empty(len(distinct), self.model.config.hidden_size)
        is_int8 = runs_in_int8(self.model, self.exact)
        model = in_int8(self.model, lambda copy: Embedder(copy, self.tokenizer)(PROBE)) if is_int8 else self.model
        for rows, inputs in (
            tokenized_batches(model, self.tokenizer, list(distinct), same_length=is_int8) if distinct else ()
        ):
            vectors[rows] = mean_pooled(model(**inputs).last_hidden_state, inputs["attention_mask"]).cpu()
        return vectors[[distinct[sentence] for sentence in sentences]]


class RememberingEmbedder(Embedder):
    """Reads a sentence once over many calls, as a conversation asks for the same ones at each turn."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__(model, tokenizer)
        self._vectors: dict[str, torch.Tensor] = {}

    def __call__(self, sentences: Sequence[str]) -> torch.Tensor:
        """Return a unit vector for each sentence."""
        if len(self._vectors) > _MAX_REMEMBERED:
            self._vectors.clear()
        new = [sentence for sentence in sentences if sentence not in self._vectors]
        self._vectors.update(zip(new, found := super().__call__(new), strict=True))
        return torch.stack([self._vectors[sentence] for sentence in sentences]) if sentences else found
