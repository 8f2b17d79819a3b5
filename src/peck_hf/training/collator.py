"""Pack all targets of an input into one decoder row, so that the encoder and the prompt run once for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch

from ..models.tails import TailProcessor
from ..models.token_tree import TokenTree, tree_inputs
from .silver_examples import Example

TARGETS = ["positives", "negatives", "contrasts"]


@dataclass
class ExpanderCollator:
    """Turns examples into an expander's inputs, plus the `TARGETS` that the losses score.

    Args:
        penalize_shared_tokens: Unlikelihood falls on every token of a negative, as in the paper. Otherwise it spares
            the full stop, the "to" of an infinitive, and any beginning that a positive has too.
    """

    processor: TailProcessor
    penalize_shared_tokens: bool = False

    def __call__(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        rows = [row for example in examples for row in _rows(example)]
        trees, positives, negatives = zip(*map(self._pack, rows), strict=True)
        tokens, visible, positions = tree_inputs(trees, self.processor.start_id)
        width = tokens.shape[1]

        scored: dict[int, int] = {}

        def renumbered(targets: Iterable[tuple[int, list[tuple[int, int]]]]) -> torch.Tensor:
            pairs = [
                (scored.setdefault(row * width + node, len(scored)), token)
                for row, own in targets
                for node, token in own
            ]
            return torch.tensor(pairs, dtype=torch.long).view(-1, 2)

        # The tail of a contrast stands in the two rows that come from it, as their only positive.
        firsts = [at for at, row in enumerate(rows) if row.control]
        in_contrast = {*firsts, *(at + 1 for at in firsts)}
        contrasts = torch.full((len(firsts), max((len(positives[at]) for at in firsts), default=0), 3), -1)
        for contrast, at in zip(contrasts, firsts, strict=True):
            blocked, control = (renumbered([(row, positives[row])]) for row in (at, at + 1))
            contrast[: len(blocked)] = torch.cat([blocked[:, :1], control], dim=1)

        return self.processor.model_inputs([row.query for row in rows], tokens, visible, positions) | {
            "positives": renumbered((at, own) for at, own in enumerate(positives) if at not in in_contrast),
            "negatives": renumbered(enumerate(negatives)),
            "contrasts": contrasts,
            "scored_nodes": torch.tensor(list(scored), dtype=torch.long),
        }

    def width(self, example: Example) -> int:
        """Return the number of tokens in an example's decoder row."""
        return len(self._pack(example)[0].tokens)

    def size(self, example: Example) -> tuple[int, int]:
        """Return a key that brings together examples which pad each other little, in the encoder and the decoder."""
        return len(example.query.context) // 2, self.width(example)

    def _pack(self, example: Example) -> tuple[TokenTree, list[tuple[int, int]], list[tuple[int, int]]]:
        tree, relation = TokenTree(), example.query.relation
        root = tree.add(self.processor.prompt_ids(example.query))[-1]

        def targets(tokens: list[int]) -> list[tuple[int, int]]:
            return list(zip(tree.add(tokens[:-1], root), tokens, strict=True))

        positives = [pair for text in example.positives for pair in targets(self.processor.tail_ids(text, relation))]
        negatives = []
        for text in example.negatives:
            tokens = self.processor.tail_ids(text, relation)
            if self.penalize_shared_tokens:
                negatives += targets(tokens)
            else:
                is_infinitive = text.split()[2] == "to"
                negatives += [pair for pair in targets(tokens[:-1])[is_infinitive:] if pair not in positives]
        return tree, positives, negatives


def _rows(example: Example) -> list[Example]:
    """Return the example itself or, if it has a control, a row for each negative under the query and the control."""
    if example.control is None:
        return [example]
    return [
        row
        for tail in example.negatives
        for row in (Example(example.query, [tail], (), example.control), Example(example.control, [tail]))
    ]
