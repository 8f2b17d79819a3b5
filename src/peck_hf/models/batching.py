"""Batches of similar length, so that little work goes to padding."""

from collections.abc import Iterator, Sequence

import torch


def by_length(lengths: Sequence[int], max_tokens: int, padded: bool = True) -> Iterator[list[int]]:
    """Yield the indices of each batch, shortest first. A batch has at most `max_tokens` once padded, or one row.

    Args:
        padded: False gives only batches whose rows are equally long.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        length = lengths[index]
        if batch and ((len(batch) + 1) * length > max_tokens or not (padded or length == lengths[batch[0]])):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def token_budget(device: torch.device) -> int:
    """Return a batch size in tokens: one that stays in a CPU's cache, or one that fills a GPU."""
    return 1024 if device.type == "cpu" else 16384


def pad(rows: Sequence[Sequence[int]], value: int, left: bool = False) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the rows as one padded tensor, and the mask of their real positions."""
    width = max(map(len, rows))

    def fill(row: Sequence[int], filler: int) -> list[int]:
        padding = [filler] * (width - len(row))
        return [*padding, *row] if left else [*row, *padding]

    return torch.tensor([fill(row, value) for row in rows]), torch.tensor([fill([1] * len(row), 0) for row in rows])


def position_ids(mask: torch.Tensor) -> torch.Tensor:
    """Return each token's position among the real ones of its row."""
    return (mask.cumsum(1) - 1).clamp(min=0)
