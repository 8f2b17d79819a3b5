"""Share a bulk job among the processes that `accelerate launch` started. In one process, each part does nothing."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any

from .models.errors import InputError


def process_count() -> int:
    """Return how many processes the launcher started."""
    return int(os.environ.get("WORLD_SIZE", "1")) if "LOCAL_RANK" in os.environ else 1


def is_main() -> bool:
    """Tell whether this is the process that prints and writes."""
    return process_count() == 1 or _rank() == 0


def join(device: str | None) -> None:
    """Meet the other processes, and take this one's GPU. It comes before any model is loaded."""
    if process_count() > 1:
        import torch
        from accelerate.state import PartialState

        if device and ":" in device:
            raise InputError(f"each process takes its own device: give --device {device.partition(':')[0]}, or none")
        if PartialState(cpu=device == "cpu" or not torch.accelerator.is_available()).num_processes != process_count():
            raise InputError("the processes cannot work together on this accelerator: give --device cpu")


def gathered[Value](values: list[Value]) -> list[Value]:
    """Return the values of all processes, the main one's first. Each of them must ask."""
    if process_count() == 1:
        return values
    from accelerate.utils import gather_object

    return gather_object(values)


def shared[Part, Result](parts: Iterable[Part], work: Callable[[Part], Result]) -> Iterator[Result]:
    """Yield what `work` makes of each part, in order and in every process, while each does only its share."""
    count = process_count()
    rank = _rank() if count > 1 else 0
    for some in batched(parts, count, strict=False):
        own: list[Any] = [work(part) for part in some[rank : rank + 1]]
        yield from gathered(own)


def _rank() -> int:
    return int(os.environ["RANK"])
