"""How every model's weights are loaded, and when they have changed."""

from typing import Any

import torch
from transformers.utils import cached_file

#: Options for `from_pretrained`. Without `use_kernels`, transformers downloads compiled layers from the Hub and runs
#: them on an accelerator: remote code that nobody asked for, and an error offline.
SAFE_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "use_kernels": False, "dtype": torch.float32}

_BASE_FILES = ("config.json", "model.safetensors", "tokenizer_config.json", "tokenizer.json")


def base_options(name: str) -> dict[str, Any]:
    """Return the options that load a base model or its tokenizer with no remote code and, once cached, no network.

    Without a network, each look for an optional file would be retried for half a minute.
    """
    only_cached: Any = {"local_files_only": True, "_raise_exceptions_for_missing_entries": False}
    only_cached["_raise_exceptions_for_connection_errors"] = False
    is_cached = all(cached_file(name, file, **only_cached) for file in _BASE_FILES)
    return {"trust_remote_code": False, "local_files_only": is_cached}


def model_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return a tokenizer's options as an auto model needs them: it looks for an adapter with options of their own."""
    return SAFE_WEIGHTS | options | {"adapter_kwargs": {"local_files_only": options.get("local_files_only", False)}}


def weights_state(model: Any) -> tuple[object, ...]:
    """Return what changes when a model is trained or moved, so that whatever was made from it can be made again."""
    return tuple((each.data_ptr(), 0 if each.is_inference() else each._version) for each in model.parameters())
