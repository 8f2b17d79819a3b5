"""The linker's examples, and their batches with in-batch negatives."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

import torch

from ..data.links import Link, WrittenFact
from ..models.batching import pad
from ..models.embedder import Embedder
from ..models.reading import tokenized
from ..models.sentences import normalize

#: The label of small talk, which has no persona.
NO_PERSONA = -1

_SAME_FACT_COSINE = 0.8


def written_links(facts: Sequence[WrittenFact], passes: int, rng: random.Random) -> list[Link]:
    """Return, in each pass, a link to each wording from another way to say it, and each line of small talk."""
    links = []
    for wordings, utterances in [*facts] * passes:
        links += [
            Link(rng.choice(utterances + wordings[: min(at, 1)]), wording) for at, wording in enumerate(wordings)
        ] or [Link(utterance, None) for utterance in utterances]
    return links


def reworded_links(
    links: Sequence[Link], facts: Sequence[WrittenFact], embed: Embedder, rng: random.Random
) -> list[Link]:
    """Link each utterance to a rewording of its persona, where a written fact says the same as that.

    Otherwise only written utterances would have reworded personas, and real ones would go on being linked by words.
    """
    facts = [fact for fact in facts if len(fact.wordings) > 1]
    personas = sorted({link.persona for link in links if link.persona})
    if not (facts and personas):
        return []
    written, same = embed([normalize(fact.wordings[0]) for fact in facts]), {}
    for some in batched(personas, 4096, strict=False):
        cosines, places = (embed([normalize(persona) for persona in some]) @ written.T).max(1)
        for persona, cosine, place in zip(some, cosines.tolist(), places.tolist(), strict=True):
            if cosine >= _SAME_FACT_COSINE:
                same[persona] = facts[place].wordings[1:]
    return [Link(link.utterance, rng.choice(same[link.persona])) for link in links if link.persona in same]


def expansion_links(anchors: Iterable[dict[str, Any]], count: int, rng: random.Random) -> list[Link]:
    """Link each anchor to some of its expansions, so that the encoder learns what a generator would have added."""
    links = []
    for anchor in anchors:
        expansions = [expansion for own in anchor["positives"].values() for expansion in own]
        links += [Link(anchor["anchor"], each) for each in rng.sample(expansions, min(count, len(expansions)))]
    return links


def true_personas(links: Iterable[Link], facts: Iterable[WrittenFact]) -> dict[str, set[str]]:
    """Return all that each utterance is known to reveal, both in the models' spelling."""
    known = defaultdict(set)
    for link in links:
        if link.persona:
            known[normalize(link.utterance)].add(normalize(link.persona))
    for wordings, utterances in facts:
        for said in utterances + wordings[:1]:
            known[normalize(said)].update(map(normalize, wordings))
    return dict(known)


def texts_read(link: Link, expanded: bool) -> tuple[str, str | None]:
    """Return the utterance and persona as a stage reads them."""
    return link.expanded if expanded and link.expanded else (link.utterance, link.persona)


@dataclass
class Batch:
    """Carries a batch's links past the trainer, which would look into a list for tensors."""

    links: list[Link]


class LinkCollator:
    """Scores each utterance against each distinct persona of its batch.

    `labels` holds the column of its own persona, and `also_true` marks its other true ones, which are no negatives.

    Args:
        teacher: For a second stage, the first stage's vectors of the expanded texts: the utterances', the personas'.
    """

    def __init__(
        self, tokenizer: Any, known: dict[str, set[str]], teacher: Sequence[dict[str, torch.Tensor]] | None = None
    ) -> None:
        self.tokenizer, self.known, self.teacher = tokenizer, known, teacher

    def __call__(self, links: list[Link]) -> dict[str, Any]:
        return self.among(links, links) | {"batch": Batch(links)}

    def among(self, links: list[Link], all_links: list[Link], rank: int = 0, count: int = 1) -> dict[str, torch.Tensor]:
        """Score the links of one of `count` processes against the personas of all. Each reads an equal run of those."""
        texts = [texts_read(link, bool(self.teacher)) for link in links]
        keys = [normalize(link.persona) if link.persona else None for link in links]
        read = [(link.persona, texts_read(link, bool(self.teacher))[1]) for link in all_links]
        personas = {normalize(persona): text for persona, text in read if persona and text}
        personas = personas or {"": ""}  # a batch of small talk alone still needs a column
        columns = {key: column for column, key in enumerate(personas)}
        true = [self.known.get(normalize(link.utterance), ()) for link in links]
        sides = [utterance for utterance, _ in texts], list(personas.values())
        batch = {
            "labels": torch.tensor([columns[key] if key else NO_PERSONA for key in keys]),
            "also_true": torch.tensor(
                [[key != own and key in known for key in columns] for own, known in zip(keys, true, strict=True)]
            ),
        }
        share = math.ceil(len(personas) / count)
        own = (sides[1] * (count + 1))[rank * share : (rank + 1) * share]
        for prefix, side in (("", sides[0]), ("persona_", own)):
            padded = pad(self.token_ids(side), self.tokenizer.pad_token_id)
            batch[f"{prefix}input_ids"], batch[f"{prefix}attention_mask"] = padded
        if self.teacher:
            said, meant = (
                torch.stack([vectors[text] for text in side]) for vectors, side in zip(self.teacher, sides, strict=True)
            )
            batch["teacher_cosines"] = said @ meant.T
        return batch

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        """Tokenize texts. One that is too long is refused, never cut."""
        return tokenized(None, self.tokenizer, texts)["input_ids"]
