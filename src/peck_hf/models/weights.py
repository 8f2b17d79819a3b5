"""How every model's weights are loaded."""

from typing import Any

import torch

#: Options for `from_pretrained`. Without `use_kernels`, transformers downloads compiled layers from the Hub and runs
#: them on an accelerator: remote code that nobody asked for, and an error offline.
SAFE_WEIGHTS: dict[str, Any] = {"use_safetensors": True, "use_kernels": False, "dtype": torch.float32}
