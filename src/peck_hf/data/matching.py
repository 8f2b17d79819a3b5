"""Phase 1 of Persona-Link: find the personas that each utterance entails."""

import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import torch

from ..models.errors import InputError
from ..models.judge import Pair
from ..models.pipeline_link import nearest_part_scores
from ..models.profile import split_sentences, utterance_parts
from ..models.sentences import normalize
from .dialogues import read_training_dialogues

#: The bundled judge's base. The judge itself is trained to tell conflicts, and takes a shared topic for entailment.
DEFAULT_VERIFIER = "cross-encoder/nli-MiniLM2-L6-H768"

#: Returns unit vectors for texts of one side, as a linker's `embed` does.
type Retriever = Callable[[Sequence[str], str], torch.Tensor]

_UTTERANCES_PER_STEP = 512


class Corpus(NamedTuple):
    """The training dialogues' distinct sentences, in the models' spelling.

    Attributes:
        utterances: Each with the personas of those who say it, in a fixed random order: any beginning is a sample.
        left_out: How many dialogues belong to another split.
    """

    utterances: dict[str, set[str]]
    pkb: list[str]
    left_out: int


class Match(NamedTuple):
    """A link, with the verifier's probability and whether the persona is one of the speaker's own."""

    utterance: str
    persona: str
    entailment: float
    in_dialogue: bool


def read_corpus(paths: Iterable[str | Path]) -> Corpus:
    """Read dialogue files. Those that their `split` or the file's name marks as validation or test are left out."""
    said: dict[str, set[str]] = {}
    pkb: set[str] = set()
    dialogues, left_out = read_training_dialogues(paths)
    for dialogue in dialogues:
        own = {"self": {*map(normalize, dialogue.persona)}, "partner": {*map(normalize, dialogue.partner_persona)}}
        pkb.update(*own.values())
        for turn in dialogue.turns:
            for part in utterance_parts(turn.text):
                said.setdefault(normalize(part), set()).update(own[turn.speaker])
    if not pkb:
        raise InputError("no training dialogue has a persona")
    order = random.Random(0).sample(sorted(said), len(said))
    return Corpus({utterance: said[utterance] for utterance in order}, sorted(pkb), left_out)


@dataclass(frozen=True)
class Matching:
    """Which pairs the verifier reads, and which of them become links.

    Attributes:
        min_similarity: The cosine, to the utterance or one of its sentences, below which a persona is no candidate.
        candidates: The most personas that are verified for an utterance.
        min_entailment: The probability from which a pair is a link.
        in_dialogue: Verify the speaker's own personas, instead of retrieving from the whole PKB.
    """

    min_similarity: float = -1.0
    candidates: int = 60
    min_entailment: float = 0.9
    in_dialogue: bool = False

    def __post_init__(self) -> None:
        if self.candidates < 1 or not -1 <= self.min_similarity <= 1 or not 0 <= self.min_entailment <= 1:
            raise InputError("matching needs 1 or more candidates, a similarity in -1 to 1 and an entailment in 0 to 1")

    def pairs(self, corpus: Corpus, utterances: Sequence[str], retriever: Retriever) -> list[Pair]:
        """Return the (utterance, persona) pairs that are worth verifying."""
        if self.in_dialogue:
            return [(utterance, own) for utterance in utterances for own in sorted(corpus.utterances[utterance])]
        personas, pairs = retriever(corpus.pkb, "persona"), []
        for some in batched(utterances, _UTTERANCES_PER_STEP, strict=False):
            scores, places = similarities(some, personas, retriever).topk(min(self.candidates, len(personas)))
            for utterance, near, own in zip(some, scores >= self.min_similarity, places, strict=True):
                pairs += [(utterance, corpus.pkb[place]) for place in own[near].tolist()]
        return pairs

    def links(self, corpus: Corpus, pairs: list[Pair], entailments: Callable[[list[Pair]], list[float]]) -> list[Match]:
        """Return the pairs that the verifier confirms."""
        return [
            Match(utterance, persona, round(probability, 4), persona in corpus.utterances[utterance])
            for (utterance, persona), probability in zip(pairs, entailments(pairs), strict=True)
            if probability >= self.min_entailment
        ]


def similarities(utterances: Sequence[str], personas: torch.Tensor, retriever: Retriever) -> torch.Tensor:
    """Return each persona's cosine to each utterance or its nearest sentence: chatter would hide a fact beside it."""
    # In lower case, every stop ends a sentence.
    parts = [[utterance, *split_sentences(utterance)] for utterance in map(str.lower, utterances)]
    return nearest_part_scores(parts, personas, retriever)
