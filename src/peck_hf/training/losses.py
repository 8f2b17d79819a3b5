"""Losses, unreduced.

Likelihood and unlikelihood are equations 5 and 6 of the PECK paper. Both take fp32 log-probabilities of shape
(nodes, vocabulary), and the (node, token) pairs to score, of shape (n, 2).
"""

import torch


def negative_log_likelihood(log_probabilities: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return -log p for each target."""
    return -log_probabilities[targets[:, 0], targets[:, 1]]


def unlikelihood(log_probabilities: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return -log(1 - p) for each target.

    1 - p is summed over the other tokens. Subtracting from one would lose the value and the gradient as p nears one.
    """
    return -log_probabilities[targets[:, 0]].scatter_(1, targets[:, 1:], -torch.inf).logsumexp(-1)


def contrast(log_probabilities: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Return, for each tail, -log of the control's share in the tail's probability under both inputs.

    Unlikelihood has next to no gradient for a tail that is improbable already, as most are. This has, and whatever
    the two inputs have in common cancels.

    Args:
        targets: (tails, tokens, 3): the node under the query, the node under the control, and the token or -1.
    """
    blocked, control, tokens = targets.unbind(-1)
    excess = (log_probabilities[blocked, tokens] - log_probabilities[control, tokens]).masked_fill(tokens < 0, 0)
    return torch.nn.functional.softplus(excess.sum(-1))


def any_label_loss(logits: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Return -log of the probability that each row gives to its allowed labels together: cross-entropy, if one."""
    return -logits.float().log_softmax(-1).masked_fill(allowed == 0, -torch.inf).logsumexp(-1)
