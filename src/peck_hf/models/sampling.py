"""Nucleus sampling of several replies to each context, which is read once: its replies lie in one row, as a tree."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from transformers import DynamicCache

from .token_tree import TokenTree

TEMPERATURE, NUCLEUS = 0.7, 0.9

# Sorting a whole vocabulary takes longer than a step of the model, and the nucleus is nearly always among these.
_LIKELIEST = 512


@torch.inference_mode()
def sample(
    model: Any, prompts: Sequence[Sequence[list[int]]], draws: torch.Tensor, is_end: Callable[[int], bool]
) -> list[list[list[int]]]:
    """Return the tokens written after each prompt, up to an end or for as many steps as there are `draws`.

    Args:
        prompts: For each context, equally many prompts that begin with it.
        draws: Uniform numbers, of shape (contexts, prompts, steps). They are all the chance that there is.
    """
    trees, cache, draws = [TokenTree() for _ in prompts], DynamicCache(), draws.to(model.device)
    ends = [[tree.add(prompt)[-1] for prompt in own] for tree, own in zip(trees, prompts, strict=True)]
    rows = torch.arange(len(trees), device=model.device)
    states, visible, positions = (each[rows[:, None], rows.new_tensor(ends)] for each in model.read(trees, cache))
    written: list[list[list[int]]] = [[[] for _ in own] for own in prompts]
    is_open = torch.ones_like(positions, dtype=torch.bool)
    branches = torch.arange(positions.shape[1], device=model.device).expand_as(positions)
    for step in range(draws.shape[2]):
        tokens = torch.zeros_like(positions)
        places = rows[:, None].expand_as(branches)[is_open], branches[is_open]
        tokens[is_open] = nucleus_tokens(model.next_token_logits(states[is_open]), draws[(*places, step)])
        for row, branch, token in zip(*(each.tolist() for each in (*places, tokens[is_open])), strict=True):
            written[row][branch].append(token)
        is_open &= ~is_open.new_tensor([[is_end(token) for token in own] for own in tokens.tolist()])
        if not len(keep := is_open.any(1).nonzero()[:, 0]) or step + 1 == draws.shape[2]:
            break
        if len(keep) < len(rows):
            cache.batch_select_indices(keep)
        # Replies that have ended leave, as far as the row with the most open ones allows.
        columns = (~is_open[keep]).byte().argsort(dim=1, stable=True)[:, : is_open.sum(1).max()]
        live = (branches, is_open, tokens, visible, positions)
        branches, is_open, tokens, visible, positions = (tensor[keep[:, None], columns] for tensor in live)
        rows = rows[keep]
        itself = torch.eye(tokens.shape[1], dtype=torch.bool, device=model.device)
        visible, positions = torch.cat([visible, itself.expand(len(rows), -1, -1)], 2), positions + 1
        states = model.decode_tree(tokens, visible, positions, {}, cache)
    return written


def nucleus_tokens(logits: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
    """Return a token for each row, from the fewest likeliest ones whose probabilities sum to `NUCLEUS`."""
    probabilities = (logits / TEMPERATURE).softmax(1)
    best, tokens = probabilities.topk(min(_LIKELIEST, logits.shape[1]))
    if best.sum(1).min() < NUCLEUS:
        best, tokens = probabilities.sort(descending=True)
    best = best * (best.cumsum(1) - best < NUCLEUS)
    return tokens.gather(1, drawn(best, draws[:, None]))[:, 0]


def drawn(weights: torch.Tensor, draws: torch.Tensor) -> torch.Tensor:
    """Return, for each row's uniform numbers, the columns that they pick in proportion to its weights."""
    totals = weights.cumsum(1)
    return torch.searchsorted(totals, draws * totals[:, -1:])
