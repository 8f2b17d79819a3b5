"""Losses, unreduced.

Likelihood and unlikelihood are equations 5 and 6 of the PECK paper. Both take fp32 log-probabilities of shape
(nodes, vocabulary), and the (node, token) pairs to score, of shape (n, 2).
"""

from typing import Any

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
    blocked, control = log_probabilities[targets[..., :2], targets[..., 2:]].unbind(-1)
    excess = (blocked - control).masked_fill(targets[..., 2] < 0, 0)
    return torch.nn.functional.softplus(excess.sum(-1))


def any_label_loss(logits: torch.Tensor, allowed: torch.Tensor) -> torch.Tensor:
    """Return -log of the probability that each row gives to its allowed labels together: cross-entropy, if one."""
    return -logits.float().log_softmax(-1).masked_fill(allowed == 0, -torch.inf).logsumexp(-1)


def link_loss(logits: torch.Tensor, labels: torch.Tensor, also_true: torch.Tensor, none: float) -> torch.Tensor:
    """Return each utterance's cross-entropy over the personas of its batch (Persona-Link's equation 3).

    Args:
        labels: The column of each row's persona, or -1 if it has none.
        also_true: The other personas that a row reveals, which must not count against it.
        none: The logit of having no persona. At minus infinity that is no option.
    """
    options = torch.nn.functional.pad(logits.float().masked_fill(also_true, -torch.inf), (0, 1), value=none)
    return -options.log_softmax(-1)[torch.arange(len(labels)), labels]


def negative_elbo(outputs: Any, kl_weight: float, entropy_weight: float) -> torch.Tensor:
    """Return COMPAC's loss for each reply, from a `ResponderOutput`.

    The inference network learns by REINFORCE, through a term whose value is zero. The KL term is an exact sum.
    """
    posterior = outputs.posterior
    chosen = posterior.gather(1, outputs.chosen[:, None])[:, 0]
    reinforced = outputs.advantage * (chosen - chosen.detach())
    kl, entropy = ((posterior.exp() * each).sum(1) for each in (posterior - outputs.prior, -posterior))
    return kl_weight * kl - outputs.log_likelihood - reinforced - entropy_weight * entropy


def soft_link_loss(logits: torch.Tensor, teacher_logits: torch.Tensor) -> torch.Tensor:
    """Return each row's cross-entropy with the first stage's distribution (the second term of equation 4)."""
    return torch.nn.functional.cross_entropy(logits.float(), teacher_logits.float().softmax(-1), reduction="none")
