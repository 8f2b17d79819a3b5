"""How every model's weights are loaded, and when they have changed."""

from typing import Any

import torch

#: Options for `from_pretrained`. Without `use_kernels`, transformers downloads compiled layers from the Hub and runs
#: them on an accelerator: remote code that nobody asked for, and an error offline.
SAFE_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "use_kernels": False, "dtype": torch.float32}


def weights_state(model: Any) -> tuple[object, ...]:
    """Return what changes when a model is trained or moved, so that whatever was made from it can be made again."""
    return tuple((each.data_ptr(), 0 if each.is_inference() else each._version) for each in model.parameters())
