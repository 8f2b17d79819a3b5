"""The order of an expander's training examples."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, pairwise
from typing import Any

import torch

_BATCHES_SORTED_TOGETHER = 50


@dataclass
class StagedSampler(torch.utils.data.Sampler[int]):
    """Goes through the stages in turn, each shuffled. Given sizes, it puts examples of like size in one batch.

    Args:
        ends: The index at which each stage ends.
        seed: Returns the seed of the current epoch. A `set_epoch` would not be reached when several processes resume.
    """

    ends: Sequence[int]
    batch_size: int
    sizes: Sequence[Any] | None
    seed: Callable[[], str]

    def __len__(self) -> int:
        return self.ends[-1]

    def __iter__(self) -> Iterator[int]:
        rng = random.Random(self.seed())
        order = [at for start, end in pairwise([0, *self.ends]) for at in rng.sample(range(start, end), end - start)]
        if self.sizes is None:
            yield from order
            return
        # Only the last batch may be short, or the bounds of those after it would shift.
        cuts = [0, *(end - end % self.batch_size for end in self.ends)]
        for start, end in pairwise(cuts):
            for run in batched(order[start:end], self.batch_size * _BATCHES_SORTED_TOGETHER, strict=False):
                batches = list(batched(sorted(run, key=self.sizes.__getitem__), self.batch_size, strict=False))
                for batch in rng.sample(batches, len(batches)):
                    yield from batch
        yield from order[cuts[-1] :]
