"""Where a model runs."""

import torch

from .errors import InputError


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """Return the device of that name, or else the accelerator if there is one."""
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.ones(1, device=name).add(1).cpu().to(name).device
    except (AssertionError, ImportError, RuntimeError):
        raise InputError(f"the device {str(name)!r} is not available here: try 'cpu'") from None
