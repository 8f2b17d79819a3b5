"""What a speaker has in mind when they reply, and how a responder reads it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

from .batching import pad
from .choices import Line
from .embedder import Embedder
from .errors import InputError
from .judge import Judge
from .modeling_reply import NO_TOKEN
from .profile import utterance_parts
from .sentence_chooser import TYPES
from .sentences import as_written

#: A generator that reads the whole persona is given this many expansions, as in the PECK paper.
SHOWN_EXPANSIONS = 5
#: Room that is kept for a reply.
REPLY_TOKENS = 40

#: An expansion as `expand` gives it, with its `text`, `anchor` and `relation`.
Expansion = Mapping[str, Any]


class Situation(NamedTuple):
    """A speaker's sentences, be they given or linked, their expansions, and the talk so far."""

    persona: Sequence[str]
    expansions: Sequence[Expansion]
    history: Sequence[Line]

    @property
    def sentences(self) -> list[str]:
        """The persona, and then its expansions."""
        return [*self.persona, *(each["text"] for each in self.expansions)]


def most_entailed(expansions: Sequence[Expansion], judge: Judge) -> list[Expansion]:
    """Return the few expansions that follow most surely from their anchors."""
    verdicts = judge([(each["anchor"], each["text"]) for each in expansions])
    order = sorted(range(len(expansions)), key=lambda at: -verdicts[at].entailment)
    return [expansions[at] for at in order[:SHOWN_EXPANSIONS]]


def too_long(situation: Situation, limit: int) -> InputError:
    """Return the error for a persona and a last turn that a generator has no room for."""
    last = "".join(f" and the last turn ({text[:30]!r}...)" for _, text in situation.history[-1:])
    return InputError(f"the persona{last} must fit in the {limit} tokens that this generator reads")


class ReplyPrompts:
    """Writes a dialogue as lines that begin "A:" or "B:", by who spoke first, so both speakers share one history.

    GPT-2 reads "About B: ..." before it. COMPAC's candidates are the situation's sentences and then the empty
    persona, and it reads one as "B thinks: ..." after the history.
    """

    def __init__(self, config: Any, tokenizer: Any, embedder: Embedder) -> None:
        self.config, self.tokenizer, self.embedder = config, tokenizer, embedder

    def inputs(self, situations: Sequence[Situation], replies: Sequence[str] = ()) -> dict[str, torch.Tensor]:
        """Return a responder's inputs and, given the true replies, its labels."""
        vectors = self._vectors(situations, replies) if self.config.kind == "compac" else {}
        return self.token_inputs(situations, replies) | vectors

    def token_inputs(self, situations: Sequence[Situation], replies: Sequence[str]) -> dict[str, torch.Tensor]:
        """Return those of the inputs that the language model reads."""
        labels = self._ids([f" {as_written(reply)}\n" for reply in replies])
        rooms = [max(len(own), REPLY_TOKENS) for own in labels] or [REPLY_TOKENS] * len(situations)
        contexts, leads = zip(*map(self._prompt, situations, rooms), strict=True)
        tokens = pad([lead for own in leads for lead in own], NO_TOKEN)[0].split([len(own) for own in leads])
        found = {"input_ids": pad(contexts, NO_TOKEN)[0], "lead_ids": pad_sequence(list(tokens), True, NO_TOKEN)}
        return found | ({"labels": pad(labels, NO_TOKEN)[0]} if labels else {})

    def _prompt(self, situation: Situation, room: int) -> tuple[list[int], list[list[int]]]:
        """Return the context, with as many of the last turns as fit, and what leads from it to the reply."""
        history = situation.history[-self.config.history_turns :]
        is_first = not history or history[0].is_own
        own, partner = "AB" if is_first else "BA"
        sentences = [as_written(sentence) for sentence in situation.sentences]
        if self.config.kind == "compac":
            head, leads = "", [f"{own} thinks: {sentence}\n{own}:" for sentence in sentences]
        else:
            head, leads = f"About {own}: {' '.join(sentences)}\n" * bool(sentences), []
        lines = self._ids([f"{own if is_own else partner}: {as_written(text)}\n" for is_own, text in history])
        [context, *lead_ids] = self._ids([f"Two people chat.\n{head}", *leads, f"{own}:"])
        limit = self.config.decoder.max_position_embeddings
        while len(context) + sum(map(len, lines)) + max(map(len, lead_ids)) + room > limit:
            if len(lines) <= 1:
                raise too_long(situation, limit)
            del lines[0]
        return context + [token for line in lines for token in line], lead_ids

    def _ids(self, texts: list[str]) -> list[list[int]]:
        options = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
        return self.tokenizer(texts, **options)["input_ids"] if texts else []

    def _vectors(self, situations: Sequence[Situation], replies: Sequence[str]) -> dict[str, torch.Tensor]:
        parts = []
        for situation in situations:
            history = situation.history[-self.config.history_turns :]
            earlier = ([line for line in history[:-1] if line.is_own == side] for side in (True, False))
            parts += [
                [part for _, text in lines for part in utterance_parts(text)] for lines in (history[-1:], *earlier)
            ]
        count = len(situations)
        groups = [*(each.sentences for each in situations), *parts, *map(utterance_parts, replies)]
        vectors = self.embedder([as_written(text) for group in groups for text in group])
        # One more row in each group, of zeros: the empty persona, and something to read where a group has no text.
        own = [torch.nn.functional.pad(rows, (0, 0, 0, 1)) for rows in vectors.split([len(each) for each in groups])]
        types = [
            [*["original"] * len(each.persona), *(one["relation"] for one in each.expansions), "empty"]
            for each in situations
        ]
        found = {
            "candidate_vectors": pad_sequence(own[:count], True),
            "candidate_types": pad([[TYPES.index(name) for name in row] for row in types], -1)[0],
            "history_vectors": pad_sequence(own[count : count + len(parts)], True).unflatten(0, (count, -1)),
        }
        if replies:
            found["reply_vectors"] = torch.nn.functional.normalize(pad_sequence(own[-count:], True).sum(1), dim=-1)
        return found
