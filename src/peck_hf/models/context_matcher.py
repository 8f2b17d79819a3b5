"""Score replies against a context whose sentences were each encoded alone."""

from collections.abc import Sequence

import torch
from torch import nn

#: The parts of a context. "own" lines are those of the speaker who is to reply.
GROUPS = ("persona", "partner's last", "own last", "partner's earlier", "own earlier")
#: How many of each speaker's turns are counted, to tell an opening from the rest of a talk.
COUNTED_TURNS = 4

_VIEWS, _VIEW_WIDTH, _TOKEN_WIDTH, _TOKEN_FEATURES, _HIDDEN = 4, 64, 128, 16, 64
# Cosines differ by tenths. Scaled up, they let this small network learn at the rate that suits the encoder.
_GAIN = 4.0


class ContextMatcher(nn.Module):
    """Compares a reply with each sentence of the context, as a whole and word by word, and weighs that by group.

    Untrained, its score is near a multiple of the reply's best cosines in the groups, summed.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.context_views = nn.Linear(width, _VIEWS * _VIEW_WIDTH)
        self.reply_views = nn.Linear(width, _VIEWS * _VIEW_WIDTH)
        self.stage = nn.Linear(width, (COUNTED_TURNS + 1) ** 2)
        self.token_keys = nn.Linear(width, _TOKEN_WIDTH + _TOKEN_FEATURES)
        self.token_match = nn.Linear(len(GROUPS), _TOKEN_FEATURES)
        features = len(GROUPS) * (2 * (_VIEWS + 1) + 1) + _TOKEN_FEATURES + 1
        self.weigh = nn.Sequential(nn.Linear(features, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 1))

    def forward(
        self,
        vectors: torch.Tensor,
        tokens: Sequence[torch.Tensor],
        context: torch.Tensor,
        stages: torch.Tensor,
        replies: torch.Tensor,
    ) -> torch.Tensor:
        """Return a score of shape (turns, replies).

        Args:
            vectors: A unit vector for each text.
            tokens: Each text's states, after `token_keys`.
            context: Of shape (turns, groups, texts), whether a text is in that group of that turn.
            stages: For each turn, how far the talk has come.
            replies: The texts to score.
        """
        used = context.flatten(0, 1).any(0).nonzero()[:, 0]
        context, turns, count = context[..., used], len(context), len(replies)
        members, sizes = context.nonzero()[:, 2], context.sum(2).flatten()

        def by_group(table: torch.Tensor, mode: str) -> torch.Tensor:
            return _pooled(table, sizes, mode, members).view(turns, len(GROUPS), -1)

        cosines = self._cosines(vectors[used], vectors[replies]).flatten(1)
        best, mean = (by_group(cosines, mode).view(turns, len(GROUPS), count, -1) for mode in ("max", "mean"))

        said, said_lengths = _joined(tokens, used)
        words, lengths = _joined(tokens, replies)
        nearest = by_group(
            _pooled(_unit(said[:, :_TOKEN_WIDTH]) @ _unit(words[:, :_TOKEN_WIDTH]).T, said_lengths), "max"
        )
        matched = nn.functional.gelu(self.token_match(_GAIN * nearest.permute(2, 0, 1)) + words[:, None, _TOKEN_WIDTH:])
        matched = _pooled(matched.flatten(1), lengths, "sum") / lengths[:, None].sqrt()

        features = [
            _GAIN * torch.cat([best, mean], 3).transpose(1, 2).flatten(2),
            matched.view(count, turns, -1).transpose(0, 1),
            _GAIN * self.stage(vectors[replies]).T[stages, :, None],
            context.any(2)[:, None].expand(-1, count, -1),
        ]
        return _GAIN * (best[..., 0].sum(1) + self.weigh(torch.cat(features, 2))[..., 0])

    def _cosines(self, said: torch.Tensor, replies: torch.Tensor) -> torch.Tensor:
        """Return each pair's own cosine, then those of learned views, in which an answer can be near its question."""
        first = _unit(self.context_views(_GAIN * said).unflatten(1, (_VIEWS, -1)))
        second = _unit(self.reply_views(_GAIN * replies).unflatten(1, (_VIEWS, -1)))
        return torch.cat([(said @ replies.T)[..., None], torch.einsum("svd,rvd->srv", first, second)], 2)


def _unit(vectors: torch.Tensor) -> torch.Tensor:
    return nn.functional.normalize(vectors, dim=-1)


def _joined(tokens: Sequence[torch.Tensor], rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    parts = [tokens[row] for row in rows.tolist()]
    return torch.cat([tokens[0][:0], *parts]), rows.new_tensor([len(part) for part in parts])


def _pooled(
    table: torch.Tensor, sizes: torch.Tensor, mode: str = "max", rows: torch.Tensor | None = None
) -> torch.Tensor:
    """Pool consecutive runs of a table's rows, or of those listed. An empty run gives zeros."""
    rows = torch.arange(len(table), device=table.device) if rows is None else rows
    if not len(rows):
        return table.new_zeros(len(sizes), table.shape[1])
    return nn.functional.embedding_bag(rows, table, sizes.cumsum(0) - sizes, mode=mode)
