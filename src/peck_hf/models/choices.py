"""A choice of reply, and how a ranker reads it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .context_matcher import COUNTED_TURNS, GROUPS
from .errors import InputError
from .profile import check_turns, utterance_parts
from .reading import padded, tokenized

#: The score of each distinct candidate of a choice.
Scores = dict[str, float]


class Line(NamedTuple):
    """A turn of the history, and whether the speaker who is to reply said it."""

    is_own: bool
    text: str


class Choice(NamedTuple):
    """What a speaker knows when they reply, and the replies to choose from."""

    persona: Sequence[str]
    history: Sequence[Line]
    candidates: Sequence[str] = ()


def alternating_lines(history: Any) -> list[Line]:
    """Return the lines of a history in which the speakers alternate, and the partner spoke last."""
    if not isinstance(history, list | tuple):
        raise InputError("'history' must be a list of utterances")
    check_turns(history)
    return [Line((len(history) - at) % 2 == 0, text) for at, text in enumerate(history)]


def ranking(candidates: Sequence[str], scores: Scores) -> list[int]:
    """Return the candidates' indices, best first. A tie goes by their text, and never by their place."""
    return sorted(range(len(candidates)), key=lambda at: (-scores[candidates[at]], candidates[at]))


def context_texts(choice: Choice, config: Any) -> list[list[str]]:
    """Return the texts of each of the matcher's groups or, for the other kinds, one text that joins them all."""
    history = choice.history[-(config.history_turns or len(choice.history)) :]
    if config.kind != "sentences":
        lines = [f"{'me' if is_own else 'you'}: {text}" for is_own, text in history]
        return [[" ".join([*(f"persona: {sentence}" for sentence in choice.persona), *lines])]]
    partner, own = ([line.text for line in history if line.is_own == side] for side in (False, True))
    groups = [choice.persona, partner[-1:], own[-1:], partner[:-1], own[:-1]]
    return [[part for text in group for part in utterance_parts(text)] for group in groups]


def talk_stage(choice: Choice) -> int:
    """Return one number for how often each speaker has spoken."""
    own = sum(line.is_own for line in choice.history)
    return min(own, COUNTED_TURNS) * (COUNTED_TURNS + 1) + min(len(choice.history) - own, COUNTED_TURNS)


def layout(
    choices: Sequence[Choice], contexts: Sequence[list[list[str]]], replies: Sequence[str]
) -> tuple[list[str], dict[str, torch.Tensor]]:
    """Return the distinct texts for a bi-encoder to read, and their places in the `context` and among the `replies`."""
    texts = sorted({text for groups in contexts for group in groups for text in group} | set(replies))
    rows = {text: row for row, text in enumerate(texts)}
    context = torch.zeros(len(choices), len(GROUPS), len(texts), dtype=torch.bool)
    places = [
        (at, kind, rows[text]) for at, own in enumerate(contexts) for kind, group in enumerate(own) for text in group
    ]
    context[torch.tensor(places, dtype=torch.long).view(-1, 3).unbind(1)] = True
    stages = torch.tensor([talk_stage(choice) for choice in choices])
    return texts, {"context": context, "stages": stages, "replies": torch.tensor([rows[reply] for reply in replies])}


def ranker_inputs(choices: Sequence[Choice], config: Any, tokenizer: Any) -> dict[str, torch.Tensor]:
    """Return a ranker's inputs for choices with equally many candidates. For a bi-encoder they are the same ones."""
    contexts = [context_texts(choice, config) for choice in choices]
    if config.kind == "cross":
        pairs = [
            (own[0][0], reply) for own, choice in zip(contexts, choices, strict=True) for reply in choice.candidates
        ]
        columns: Any = zip(*pairs, strict=True)
        places = {"replies": torch.arange(len(pairs)).view(len(choices), -1)}
    else:
        texts, places = layout(choices, contexts, choices[0].candidates)
        columns = [texts]
    encoded = tokenized(config.encoder, tokenizer, *columns)
    return padded(encoded, range(len(encoded["input_ids"])), tokenizer) | places
