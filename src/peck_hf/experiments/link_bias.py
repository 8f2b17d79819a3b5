"""Persona-Link's analysis of linguistic bias: word overlap of links, and recall where overlap or training is scarce."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean
from types import SimpleNamespace
from typing import Any

import torch
from nltk.translate.meteor_score import single_meteor_score

from ..models.embedder import Embedder
from .link_quality import LinkTest, ranks

PARAPHRASE_ENCODER = "sentence-transformers/paraphrase-MiniLM-L6-v2"

_PARAPHRASE_COSINE = 0.7
_SAME_FACT_COSINE = 0.8
_OFTEN = 5


class Overlap:
    """Measures how much an utterance and a persona share their words."""

    def __init__(self, synonyms: Mapping[str, Sequence[str]]) -> None:
        self._synonyms = synonyms

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> dict[str, float | None]:
        """Return the mean Jaccard similarity of the pairs' words, and their mean METEOR."""
        words = [[re.findall(r"\w+", text.lower()) for text in pair] for pair in pairs]
        values = {
            "jaccard": [len({*said} & {*meant}) / len({*said, *meant}) for said, meant in words],
            "meteor": [single_meteor_score(meant, said, wordnet=self) for said, meant in words],
        }
        return {name: fmean(own) if own else None for name, own in values.items()}

    def synsets(self, word: str) -> list[Any]:
        """Answer as NLTK's WordNet does, whose reader needs files that WordNet's own packages lack."""
        lemmas = [SimpleNamespace(name=lambda each=each: each) for each in self._synonyms.get(word, ())]
        return [SimpleNamespace(lemmas=lambda: lemmas)]


def groups(test: LinkTest, trained_on: Sequence[str], encoder: Embedder) -> dict[str, torch.Tensor]:
    """Return masks of the utterances: by whether one is a paraphrase of its persona, and by that persona's training.

    Args:
        trained_on: The persona of each training link. A close paraphrase counts as the same, since hardly any
            persona stands in two splits word for word.
    """
    personas, counts = encoder(test.personas), Counter(trained_on)
    is_paraphrase = ((encoder(test.utterances) @ personas.T >= _PARAPHRASE_COSINE) & test.gold).any(1)
    each = (personas @ encoder(list(counts)).T >= _SAME_FACT_COSINE).float() @ torch.tensor([*counts.values()]).float()
    seen = (test.gold * each).amax(1)
    return {
        "paraphrase": is_paraphrase,
        "other": ~is_paraphrase,
        "unseen": seen == 0,
        f"seen 1 to {_OFTEN - 1} times": (seen > 0) & (seen < _OFTEN),
        "seen more": seen >= _OFTEN,
    }


def bias(scores: torch.Tensor, test: LinkTest, masks: dict[str, torch.Tensor], overlap: Overlap) -> dict[str, Any]:
    """Return the overlap of each utterance with its first link, and R@1 and R@10 in each group."""
    places, firsts = ranks(scores, test.gold), [test.personas[at] for at in scores.argmax(1).tolist()]
    recall = {
        name: [(places[mask] <= top).double().mean().item() for top in (1, 10)] if mask.any() else None
        for name, mask in masks.items()
    }
    return overlap(list(zip(test.utterances, firsts, strict=True))) | recall
