"""The order of an expander's training examples."""

import random
from collections.abc import Iterator, Sequence
from itertools import batched, pairwise

import torch

_BATCHES_SORTED_TOGETHER = 50


class StagedSampler(torch.utils.data.Sampler[int]):
    """Goes through the stages in turn, each shuffled. Given widths, it puts examples of like width in one batch.

    Args:
        ends: The index at which each stage ends.
    """

    def __init__(self, ends: Sequence[int], batch_size: int, widths: Sequence[int] | None, seed: int) -> None:
        self.ends = ends
        self.batch_size = batch_size
        self.widths = widths
        self.seed = seed
        self.epoch = 0

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle, which depends on nothing else, so that a resumed run sees the same one."""
        self.epoch = epoch

    def __len__(self) -> int:
        return self.ends[-1]

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(f"{self.seed} {self.epoch}")
        order = [at for start, end in pairwise([0, *self.ends]) for at in rng.sample(range(start, end), end - start)]
        if self.widths is None:
            yield from order
            return
        for run in batched(order, self.batch_size * _BATCHES_SORTED_TOGETHER, strict=False):
            batches = list(batched(sorted(run, key=self.widths.__getitem__), self.batch_size, strict=False))
            # A short batch goes last, or it would shift the bounds of those after it.
            for batch in sorted(rng.sample(batches, len(batches)), key=len, reverse=True):
                yield from batch
