"""A ranker's examples, and their batches. The negatives are other replies, so dialogues need no candidates."""

import random
from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any

import torch

from ..data.dialogues import Dialogue
from ..data.replies import Protocol, Reply, replies
from ..models.choices import ranker_inputs

#: Neighbouring turns of one dialogue, which share most of their sentences.
type Stretch = list[Reply]

# Each example reads its history again, so with all of it a long dialogue would cost its length squared.
_TRAINED_HISTORY = 64


def stretches(dialogues: Iterable[Dialogue], protocol: Protocol, turns: int) -> list[Stretch]:
    """Cut dialogues into examples of at most so many turns."""

    def recent(reply: Reply) -> Reply:
        return reply._replace(choice=reply.choice._replace(history=reply.choice.history[-_TRAINED_HISTORY:]))

    return [
        list(some)
        for dialogue in dialogues
        for some in batched(map(recent, replies(dialogue, protocol)), turns, strict=False)
    ]


class ReplyCollator:
    """Offers each turn all replies of its batch or, for a cross-encoder, its own and some drawn from a `pool`.

    `labels` holds the column of the true reply, and `also_true` marks those that are no negatives: the same words, and
    what the dialogue goes on to say. What it has said already is a negative, or an echo would always come first.
    """

    def __init__(self, config: Any, tokenizer: Any, pool: Sequence[str], negatives: int) -> None:
        self.config, self.tokenizer, self.pool, self.negatives = config, tokenizer, pool, negatives

    def __call__(self, examples: list[Stretch]) -> dict[str, torch.Tensor]:
        turns = [reply for example in examples for reply in example]
        if self.config.kind == "cross":
            offered = [[reply.text, *self._drawn(reply)] for reply in turns]
            labels = [0] * len(turns)
            also_true = [[at > 0 and text == own[0] for at, text in enumerate(own)] for own in offered]
        else:
            columns = {text: column for column, text in enumerate(dict.fromkeys(reply.text for reply in turns))}
            offered, labels = [list(columns)] * len(turns), [columns[reply.text] for reply in turns]
            later = [
                {each.text for each in example[at:]} - {reply.text}
                for example in examples
                for at, reply in enumerate(example)
            ]
            also_true = [[text in own for text in columns] for own in later]
        choices = [reply.choice._replace(candidates=own) for reply, own in zip(turns, offered, strict=True)]
        targets = {"labels": torch.tensor(labels), "also_true": torch.tensor(also_true)}
        return ranker_inputs(choices, self.config, self.tokenizer) | targets

    def _drawn(self, reply: Reply) -> list[str]:
        # From torch's generator, which a resumed run restores.
        return random.Random(f"{torch.randint(2**31, ()).item()} {reply.text}").choices(self.pool, k=self.negatives)
