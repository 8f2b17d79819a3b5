"""Whether the expander uses its input: how much worse it predicts held-out tails from a wrong one."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from tqdm.auto import tqdm

from ..data.anchors import Anchor
from ..models.batching import by_length, token_budget
from ..models.errors import InputError
from ..models.tails import Query, TailProcessor
from ..models.tree_decoder import decoder_inputs
from ..training.collator import TARGETS, ExpanderCollator
from ..training.losses import negative_log_likelihood
from ..training.silver_examples import Example


def conditioning(
    model: Any, processor: TailProcessor, anchors: list[Anchor], sample: int, seed: int = 0
) -> dict[str, Any]:
    """Return losses in nats per tail, on a random sample of the anchors.

    `conditioning_gain` is the loss under another anchor less that under the right one, each given alone.
    `encoder_gain` keeps the right anchor, and is the loss beside another anchor's sub-personas less that beside its
    own. Only the encoder sees those, and they never come from the relation being scored.
    """
    rng = random.Random(seed)
    usable = [anchor for anchor in anchors if any(anchor.tails())]
    chosen = rng.sample(usable, min(sample, len(usable)))
    if len(chosen) < 2:
        raise InputError("conditioning needs at least two anchors with tails")
    variants: dict[str, list[Example]] = {"right": [], "wrong": [], "own_context": [], "wrong_context": []}
    for anchor, other in zip(chosen, chosen[1:] + chosen[:1], strict=True):
        for relation, tails in anchor.positives.items():
            own, foreign = (
                [rng.choice(texts) for name, texts in each.positives.items() if texts and name != relation]
                for each in (anchor, other)
            )
            inputs = [(anchor.text, []), (other.text, []), (anchor.text, own), (anchor.text, foreign)]
            for examples, (text, context) in zip(variants.values(), inputs, strict=True) if tails else ():
                examples.append(Example(Query(text, relation, context), tails))
    count = sum(len(example.positives) for example in variants["right"])
    loss = {name: losses(model, processor, own).sum().item() / count for name, own in tqdm(variants.items(), "Scoring")}
    return {
        "anchors": len(chosen),
        "tails": count,
        "loss": loss["right"],
        "conditioning_gain": loss["wrong"] - loss["right"],
        "encoder_gain": loss["wrong_context"] - loss["own_context"],
    }


@torch.inference_mode()
def losses(model: Any, processor: TailProcessor, examples: Sequence[Example]) -> torch.Tensor:
    """Return each example's negative log-likelihood, summed over its positives and their tokens."""
    collator = ExpanderCollator(processor)
    totals = torch.zeros(len(examples), dtype=torch.float64)
    for rows in by_length([collator.width(example) for example in examples], token_budget(model.device)):
        batch = {name: value.to(model.device) for name, value in collator([examples[row] for row in rows]).items()}
        targets, *_ = map(batch.pop, TARGETS)
        owners = batch["scored_nodes"][targets[:, 0]] // decoder_inputs(batch)[0].shape[1]
        values = negative_log_likelihood(model(**batch).logits.log_softmax(-1), targets)
        totals.index_add_(0, torch.tensor(rows)[owners.cpu()], values.cpu().double())
    return totals
