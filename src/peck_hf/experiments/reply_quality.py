"""How likely true replies are to a responder, and how varied and consistent its own are."""

import math
import random
from collections.abc import Sequence
from itertools import batched
from typing import Any

import torch

from ..metrics.base import contradicts
from ..metrics.c_score import consistent_pairs
from ..metrics.dist_n import distinct_share
from ..metrics.madotto_c_score import entailed_less_contradicted
from ..models.judge import Judge
from ..models.modeling_reply import NO_TOKEN
from ..models.reply_prompts import Situation
from ..models.writers import Request, ResponderWriter
from .intervals import Parts, by_profile, ratio_with_interval

_PAPER_TOKENS = 20
_TURNS_AT_ONCE = 64
# So many turns are scored together, and those of one dialogue share their history.
_NEIGHBOURS = 8


@torch.inference_mode()
def perplexity(responder: Any, turns: Sequence[tuple[Situation, str]], terms: int) -> dict[str, float]:
    """Return the perplexity of all reply tokens together, and the mean share of COMPAC's prior that was summed.

    The sum is over the prior's likeliest `terms` sentences, not renormalised, so it gives an upper bound.
    """
    model, total, tokens, summed = responder.model, 0.0, 0, 0.0
    for some in batched(turns, _NEIGHBOURS, strict=False):
        inputs = responder.writer.prompts.inputs(*zip(*some, strict=True))
        inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}
        prior = model.choose(**inputs | {"reply_vectors": None}) if model.latent else torch.zeros(len(some), 1)
        weights, chosen = prior.to(model.device).topk(min(terms, prior.shape[1]))
        rows, places = weights.exp().nonzero(as_tuple=True)  # padding has no weight
        leads = inputs["lead_ids"][rows, chosen[rows, places]]
        found = model.log_likelihood(inputs["input_ids"][rows], leads, inputs["labels"][rows])
        total += weights.index_put((rows, places), found, accumulate=True).logsumexp(1).sum().item()
        tokens += int((inputs["labels"] != NO_TOKEN).sum())
        summed += weights.exp().sum().item()
    return {"perplexity": math.exp(-total / tokens), "prior_summed": summed / len(turns)}


def first_samples(responder: Any, situations: Sequence[Situation], tokens: int = _PAPER_TOKENS) -> list[str]:
    """Return the generator's first sample for each situation, with nothing chosen or refused."""
    writer = responder.writer
    if isinstance(writer, ResponderWriter):
        writer = ResponderWriter(writer.model, writer.prompts, tokens, writer.exact)
    requests = [Request(each, random.Random(at)) for at, each in enumerate(situations)]
    return [draft.text for some in batched(requests, _TURNS_AT_ONCE, strict=False) for [draft] in writer(some, 1)]


def sample_quality(replies: Sequence[str], profiles: Sequence[Sequence[str]], scorer: Judge) -> dict[str, Any]:
    """Return Dist-n, both forms of C.Score, and the share of replies that contradict their profile."""
    pairs = consistent_pairs(scorer, replies, profiles)["c_score"]
    sums = entailed_less_contradicted(scorer, replies, profiles)
    parts: dict[str, Parts] = {
        "c_score": [(sum(own), len(own)) for own in pairs],
        "madotto_c_score": [(each, 1) for each in sums],
        "contradicting": [(flag, 1) for flag in contradicts(scorer, replies, profiles)],
    }
    counts = {"turns": len(replies), "dist_1": distinct_share(replies, 1), "dist_2": distinct_share(replies, 2)}
    return counts | {name: ratio_with_interval(by_profile(own, profiles)) for name, own in parts.items()}
