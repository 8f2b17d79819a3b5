"""Decide which links join a speaker's personas."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

import torch

from ..data.dialogues import Dialogue
from ..data.linked import Linked
from ..data.voice import in_first_person
from ..models.embedder import Embedder
from ..models.judge import MOST_PREMISES, Judge, Pair
from ..models.profile import utterance_parts
from ..models.sentences import key_words, normalize

#: Returns each utterance's links as the `persona-link` pipeline gives them, best first. A link may
#: say, under "read", how its persona goes in the first person.
type Propose = Callable[[list[str]], Sequence[Sequence[dict[str, Any]]]]

_REPEAT_COSINE = 0.8
# The judge calls two sentences on one topic an entailment too readily, so only its near certainty counts.
_SUPPORT = 0.95


class _Offer(NamedTuple):
    persona: str
    utterance: str
    written: Linked


@dataclass
class _Speaker:
    profile: list[str]
    proposed: list[_Offer]
    accepted: list[_Offer] = field(default_factory=list)


@dataclass
class Augmenter:
    """Adds the matches that are new to their speaker and, given a judge, follow from their turn and contradict nothing.

    A turn's links depend on no later turn.
    """

    propose: Propose
    embedder: Embedder
    judge: Judge | None

    def __call__(self, dialogues: Sequence[Dialogue]) -> list[list[Linked]]:
        """Return each dialogue's links, in the order of their turns."""
        utterances = sorted({turn.text for dialogue in dialogues for turn in dialogue.turns})
        links = dict(zip(utterances, self.propose(utterances), strict=True))
        pairs = [[_speaker(dialogue, name, links) for name in ("self", "partner")] for dialogue in dialogues]
        speakers = [speaker for pair in pairs for speaker in pair if speaker.proposed]
        texts = sorted(
            {text for each in speakers for text in (*each.profile, *(offer.persona for offer in each.proposed))}
        )
        vectors = dict(zip(texts, self.embedder([normalize(text) for text in texts]), strict=True))
        # A link depends on the speaker's earlier ones, so a batch takes one from each speaker.
        for step in zip_longest(*(speaker.proposed for speaker in speakers)):
            offers = [(speaker, offer) for speaker, offer in zip(speakers, step, strict=True) if offer]
            new = [(speaker, offer) for speaker, offer in offers if not _repeats(speaker, offer.persona, vectors)]
            for speaker, offer in self._consistent(new, vectors):
                speaker.accepted.append(offer)
        return [
            sorted((offer.written for offer in own.accepted + other.accepted), key=lambda link: link.turn)
            for own, other in pairs
        ]

    def _consistent(
        self, offers: list[tuple[_Speaker, _Offer]], vectors: dict[str, torch.Tensor]
    ) -> list[tuple[_Speaker, _Offer]]:
        """Drop what was not said, all that `check` could flag, and more: a false alarm costs only a link."""
        if not self.judge:
            return offers
        said = [[(part, offer.persona) for part in utterance_parts(offer.utterance)] for _, offer in offers]
        verdicts = iter(self.judge([pair for own in said for pair in own]))
        support = [max([next(verdicts).entailment for _ in own]) for own in said]
        offers = [offer for offer, found in zip(offers, support, strict=True) if found >= _SUPPORT]
        doubts = self.judge.worst_contradictions([_pairs(speaker, offer, vectors) for speaker, offer in offers])
        return [offer for offer, doubt in zip(offers, doubts, strict=True) if doubt < self.judge.doubt]


def _speaker(dialogue: Dialogue, name: Any, links: dict[str, Sequence[dict[str, Any]]]) -> _Speaker:
    proposed = [
        _Offer(link.get("read", link["persona"]), turn.text, Linked(link["persona"], name, at, link["score"]))
        for at, turn in enumerate(dialogue.turns)
        for link in links[turn.text]
        if turn.speaker == name and link["match"]
    ]
    return _Speaker(in_first_person(dialogue.profile(name)), proposed)


def _nearest(persona: str, texts: Iterable[str], vectors: dict[str, torch.Tensor]) -> list[tuple[float, str]]:
    texts = list(texts)
    cosines = (torch.stack([vectors[text] for text in texts]) @ vectors[persona]).tolist() if texts else []
    return sorted(zip(cosines, texts, strict=True), reverse=True)[:MOST_PREMISES]


def _known(speaker: _Speaker, persona: str, vectors: dict[str, torch.Tensor]) -> list[tuple[float, str]]:
    """Return the speaker's sentences that could bear on a persona, with their cosines to it."""
    linked = (offer.persona for offer in speaker.accepted)
    return _nearest(persona, speaker.profile, vectors) + _nearest(persona, linked, vectors)


def _repeats(speaker: _Speaker, persona: str, vectors: dict[str, torch.Tensor]) -> bool:
    words = key_words(normalize(persona))
    return any(
        cosine >= _REPEAT_COSINE or key_words(normalize(text)) == words
        for cosine, text in _known(speaker, persona, vectors)
    )


def _pairs(speaker: _Speaker, offer: _Offer, vectors: dict[str, torch.Tensor]) -> list[Pair]:
    known = [text for _, text in _known(speaker, offer.persona, vectors)]
    return [(text, offer.persona) for text in (*known, *utterance_parts(offer.utterance))]
