"""Sequences that share their common beginnings, as one decoder row."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from .batching import pad


@dataclass
class TokenTree:
    """A node is a token that the decoder reads. A sequence's first token has the parent -1."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, tokens: Sequence[int], parent: int = -1) -> list[int]:
        """Add a sequence below a node, and return that node and the sequence's."""
        nodes = [parent]
        for token in tokens:
            node = self.children.setdefault((nodes[-1], token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.positions.append(self.positions[nodes[-1]] + 1 if nodes[-1] >= 0 else 0)
            nodes.append(node)
        return nodes


def tree_inputs(trees: Sequence[TokenTree], filler: int = 0) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Return the tokens, visibility and positions that `decode_tree` takes, with a padded row for each tree."""
    tokens, _ = pad([tree.tokens for tree in trees], filler)
    visible = torch.eye(tokens.shape[1], dtype=torch.bool).repeat(len(trees), 1, 1)
    for seen, tree in zip(visible.numpy(), trees, strict=True):
        for (parent, _), node in tree.children.items():
            if parent >= 0:
                seen[node] |= seen[parent]
    return tokens, visible, pad([tree.positions for tree in trees], 0)[0]
