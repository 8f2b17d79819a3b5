"""COMPAC's prior and inference network: which one sentence of a persona a reply rests on."""

import torch
from torch import nn

from .sentences import RELATIONS

#: What a candidate can be. -1 marks padding.
TYPES = ("original", "empty", *RELATIONS)
#: A candidate is compared with the last turn, with the speaker's own before it, and with the partner's.
HISTORY_PARTS = 3

_RANK = 32
# Cosines differ by tenths. Scaled up, they let these few weights learn at the rate that suits the generator.
_GAIN = 10.0
# Until it has learned better, a network takes the empty persona unless a sentence is about this near.
_NEAR = 0.35


class SentenceChooser(nn.Module):
    """A softmax over candidates, from their match with some texts, their type, and their type against those texts.

    Args:
        width: That of the sentence vectors.
        start: For each part that it reads, the first weight of a candidate's cosine to it.
    """

    def __init__(self, width: int, start: list[float]) -> None:
        super().__init__()
        self.start = start
        self.candidate_view = nn.Linear(width, _RANK, bias=False)
        self.part_view = nn.Linear(len(start) * width, _RANK, bias=False)
        self.cosines = nn.Linear(len(start), 1, bias=False)
        # Types are weighed against the originals, so that one that training never saw still has a sane weight.
        self.types = nn.Linear(len(start) * width, len(TYPES) - 1)

    @torch.no_grad()
    def reset(self) -> None:
        """Start from the encoder's cosines alone, with all expansions together as likely as the originals."""
        self.candidate_view.reset_parameters()
        for weight in (self.part_view.weight, self.types.weight):
            weight.zero_()
        self.cosines.weight[0] = torch.tensor(self.start)
        self.types.bias.fill_(-torch.tensor(len(RELATIONS)).log() / _GAIN)
        self.types.bias[0] = _NEAR * max(self.start) / 2

    def forward(self, candidates: torch.Tensor, types: torch.Tensor, parts: torch.Tensor) -> torch.Tensor:
        """Return log-probabilities of shape (turns, candidates).

        Args:
            candidates: Unit vectors, of shape (turns, candidates, width). The empty persona's is zero.
            types: Each candidate's index in `TYPES`.
            parts: Unit vectors, of shape (turns, parts, texts, width), padded with zeros.
        """
        nearest = torch.einsum("tcw,tpnw->tcpn", candidates, parts).amax(3)
        context = nn.functional.normalize(parts.sum(2), dim=-1).flatten(1)
        match = _GAIN * self.cosines(nearest)[..., 0]
        match = match + (self.candidate_view(candidates) * self.part_view(context)[:, None]).sum(2)
        kinds = nn.functional.one_hot(types + 1, len(TYPES) + 1)[..., 1:].float()
        weights = _GAIN * self.types.bias + nn.functional.linear(context, self.types.weight)
        # A type's weight is shared among its candidates, or a hundred expansions would drown five originals.
        weights = nn.functional.pad(weights, (1, 0)) - kinds.sum(1).clamp(min=1).log()
        scores = match + (kinds * weights[:, None]).sum(2)
        return scores.masked_fill(types < 0, torch.finfo(scores.dtype).min / 2).log_softmax(1)
