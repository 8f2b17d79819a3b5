"""Train and run the rankers that Persona-Link is compared with: the kernel rankers and a cross-encoder."""

import random
from collections.abc import Callable, Sequence
from itertools import batched
from typing import Any

import torch
from tqdm.auto import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from ..baselines.knrm import KernelRanker
from ..data.links import Link
from ..models.batching import by_length, pad, token_budget
from ..models.embedder import Embedder
from ..models.errors import loading
from ..models.reading import tokenized_batches
from ..models.weights import SAFE_WEIGHTS
from ..training.link_examples import LinkCollator, true_personas
from ..training.losses import link_loss

type Scorer = Callable[[Sequence[str], Sequence[str]], torch.Tensor]

RERANKED = 10

_HARD_NEGATIVES = 2
_KERNEL_EPOCHS = 2


def kernel_ranker(links: list[Link], words: Embedder, longest_ngram: int, device: torch.device) -> Scorer:
    """Train K-NRM or Conv-KNRM with in-batch negatives, from an encoder's word-piece vectors."""
    torch.manual_seed(0)
    model = KernelRanker(words.model.get_input_embeddings().weight, longest_ngram).to(device)
    collator = LinkCollator(words.tokenizer, true_personas(links, ()))

    def loss(batch: list[Link]) -> torch.Tensor:
        inputs = {name: tensor.to(device) for name, tensor in collator.among(batch, batch).items()}
        labels, also_true = inputs.pop("labels"), inputs.pop("also_true")
        return link_loss(model(**inputs), labels, also_true, -torch.inf).mean()

    rates = [(model.rank, 1e-1), (model.ngrams, 1e-3), (model.words, 1e-3)]
    _fit([{"params": list(part.parameters()), "lr": rate} for part, rate in rates], links * _KERNEL_EPOCHS, loss)

    def groups(texts: Sequence[str], tokens: int) -> list[tuple[list[int], list[torch.Tensor]]]:
        ids = collator.token_ids(list(texts))
        return [
            (rows, [each.to(device) for each in pad([ids[row] for row in rows], words.tokenizer.pad_token_id)])
            for rows in by_length([len(each) for each in ids], tokens)
        ]

    @torch.inference_mode()
    def score(utterances: Sequence[str], personas: Sequence[str]) -> torch.Tensor:
        scores, meant = torch.empty(len(utterances), len(personas)), groups(personas, token_budget(device) // 2)
        for rows, said in groups(utterances, 256):
            for columns, inputs in meant:
                scores[torch.tensor(rows)[:, None], columns] = model(*said, *inputs).cpu()
        return scores

    return score


def reranker(links: list[Link], first: Scorer, base: str, device: torch.device) -> Scorer:
    """Train a cross-encoder on `first`'s near misses, and return `first` with its best `RERANKED` put in its order."""
    torch.manual_seed(0)
    with loading(base):
        options = {"num_labels": 1, "trust_remote_code": False, **SAFE_WEIGHTS}
        model = AutoModelForSequenceClassification.from_pretrained(base, **options).to(device)
        tokenizer = AutoTokenizer.from_pretrained(base, trust_remote_code=False)

    def logits(pairs: list[tuple[str, Any]]) -> torch.Tensor:
        found = torch.empty(len(pairs), device=device)
        for rows, inputs in tokenized_batches(model, tokenizer, *zip(*pairs, strict=True)):
            found[rows] = model(**inputs).logits[:, 0]
        return found

    misses, rng = _near_misses(links, first), random.Random(0)

    def loss(batch: list[Link]) -> torch.Tensor:
        options = [[link.persona, *rng.choices(misses[link.utterance], k=_HARD_NEGATIVES)] for link in batch]
        scores = logits([(link.utterance, each) for link, own in zip(batch, options, strict=True) for each in own])
        return -scores.view(len(batch), -1).log_softmax(-1)[:, 0].mean()

    _fit([{"params": list(model.parameters()), "lr": 5e-5}], [link for link in links if misses[link.utterance]], loss)

    @torch.inference_mode()
    def score(utterances: Sequence[str], personas: Sequence[str]) -> torch.Tensor:
        scores = first(utterances, personas)
        best = scores.topk(min(RERANKED, len(personas))).indices
        pairs = [(said, personas[at]) for said, own in zip(utterances, best.tolist(), strict=True) for at in own]
        new = logits(pairs).view(best.shape).cpu()
        return scores.scatter(1, best, new - new.min() + scores.max() + 1)

    return score


def _near_misses(links: list[Link], first: Scorer) -> dict[str, list[str]]:
    true: dict[str, set[Any]] = {}
    for link in links:
        true.setdefault(link.utterance, set()).add(link.persona)
    personas, misses = sorted(set().union(*true.values())), {}
    for some in batched(true, 4096, strict=False):
        for utterance, own in zip(some, first(some, personas), strict=True):
            near = own.topk(min(len(personas), len(true[utterance]) + 2 * RERANKED)).indices.tolist()
            misses[utterance] = [personas[at] for at in near if personas[at] not in true[utterance]]
    return misses


def _fit(groups: list[dict[str, Any]], links: list[Link], loss: Callable[[list[Link]], torch.Tensor]) -> None:
    """Pass over the links once in a random order, at a falling rate."""
    batches = list(batched(random.Random(0).sample(links, len(links)), 16, strict=False))
    optimizer = torch.optim.Adam([group for group in groups if group["params"]], fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, len(batches))
    for batch in tqdm(batches, "Training"):
        loss(list(batch)).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
