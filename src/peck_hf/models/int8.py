"""Run a model's linear layers on 8-bit integers, with oneDNN's matrix product.

Each token is scaled by itself. Rounding would magnify the noise that padding adds, so callers never pad one input to
another's length, unless they sample. Then a result does not depend on what else is in its batch.
"""

import copy
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from weakref import WeakKeyDictionary

import torch
from transformers.pytorch_utils import Conv1D

from .weights import weights_state

# Without VNNI, a processor adds two products in 16 bits, which weights of 8 would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT, _ZERO = 127, 128
# In a layer with fewer weights, scaling the input costs more than the product saves.
_FEWEST_WEIGHTS = 2**17
_TINY = 1e-12

#: What a model reads, once, to show the typical inputs of its layers.
PROBE = (
    "I work nights at a bakery.",
    "My two sons play chess, but I never learned.",
    "Do you like the sea? I am afraid of it.",
    "I do not have any children.",
)

_copies: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()


class Int8Linear(torch.nn.Module):
    """A linear layer for inference.

    A few of a transformer's features are always large, and would leave no bits for the others. So inputs are centred,
    and the spread of each feature is shared with the weights (Xiao et al. 2023).

    Args:
        seen: Typical inputs, one a row.
        is_head: Whether the outputs are logits. Most of one is the same for all tokens, and is left out.
    """

    def __init__(self, layer: Any, seen: torch.Tensor, is_head: bool) -> None:
        super().__init__()
        self.weight = layer.weight  # some models look at its type
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        weight = weight - weight.mean(0) if is_head else weight
        centre = seen.median(0).values
        spread = torch.nn.functional.normalize(seen - centre, dim=1).norm(dim=0)
        shrink = ((spread + spread.mean() * 0.5 + _TINY) / (weight.norm(dim=0) + _TINY)).sqrt()
        self.factor, self.offset = 1 / shrink, -centre / shrink
        self.shift = torch.nn.functional.linear(centre, weight, layer.bias)
        scaled = weight * shrink
        self.scales = torch.maximum(scaled.amax(1), -scaled.amin(1)).clamp_(min=_TINY) / _LARGEST_WEIGHT
        whole = scaled.div_(self.scales[:, None]).round_().to(torch.int8).contiguous()
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        # Told of the inputs' zero point, oneDNN would sum the weights anew in each call.
        self.unshift = -_ZERO * scaled.sum(1) * self.scales

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Return the layer's output in fp32."""
        rows = torch.addcmul(self.offset, states.reshape(-1, states.shape[-1]), self.factor)
        steps = rows.abs().amax(1, keepdim=True).add_(_TINY).div_(_LARGEST_INPUT)
        whole = rows.div_(steps).add_(_ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, 0, self.packed, self.scales, self.zeros, self.unshift, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.shift, product, steps, out=product).view(*states.shape[:-1], -1)


def runs_in_int8(model: Any, exact: bool) -> bool:
    """Tell whether int8 is allowed, and faster: for fp32 weights in large layers, on an x86 processor with AVX2."""
    return (
        not (exact or torch.is_autocast_enabled("cpu"))
        and (model.device.type, model.dtype) == ("cpu", torch.float32)
        and torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and any(map(_is_large, model.modules()))
    )


def in_int8(model: Any, probe: Callable[[Any], object]) -> Any:
    """Return a copy of a model for inference, which is made once and shares its weights and settings.

    Args:
        probe: Runs the copy on a few inputs, while it is still in fp32. A layer that they do not reach stays so.
    """
    state, threads = weights_state(model), torch.get_num_threads()
    if model not in _copies or _copies[model][0] != state:
        # Sums depend on the number of threads, and all processes must round the weights alike.
        torch.set_num_threads(1)
        try:
            _copies[model] = state, _converted(model, probe)
        finally:
            torch.set_num_threads(threads)
    return _copies[model][1]


def _is_large(layer: torch.nn.Module) -> bool:
    return type(layer) in (torch.nn.Linear, Conv1D) and layer.get_parameter("weight").numel() >= _FEWEST_WEIGHTS


@torch.inference_mode()
def _converted(model: Any, probe: Callable[[Any], object]) -> Any:
    shared = [*model.parameters(), *model.buffers(), getattr(model, "generation_config", None)]
    copied = copy.deepcopy(model, {id(each): each for each in shared}).eval()
    names = {layer: name for name, layer in copied.named_modules() if _is_large(layer)}
    seen: dict[Any, list[torch.Tensor]] = {}

    def note(layer: Any, inputs: Any) -> None:
        seen.setdefault(layer, []).append(inputs[0].flatten(0, -2))

    with ExitStack() as hooks:
        for layer in names:
            hooks.enter_context(layer.register_forward_pre_hook(note))
        probe(copied)
    for layer, inputs in seen.items():
        copied.set_submodule(names[layer], Int8Linear(layer, torch.cat(inputs), names[layer].endswith("lm_head")))
    return copied
