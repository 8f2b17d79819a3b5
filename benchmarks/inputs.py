"""Inputs of any size, from the package's model-written sentences. Each size gets a sample of its own."""

import random
from functools import cache
from importlib.resources import files
from typing import Any

from peck_hf.data.links import read_written_facts
from peck_hf.data.written import read_written
from peck_hf.models.sentences import normalize
from peck_hf.training.silver_examples import Example, SilverExamples

_CANDIDATES, _TURNS = 20, 8


@cache
def _written() -> tuple[list[str], list[str]]:
    facts = read_written_facts(str(files("peck_hf.links")))
    wordings = {normalize(each) for fact in facts for each in fact.wordings}
    return sorted(wordings), sorted({each for fact in facts for each in fact.utterances})


def sentences(count: int) -> list[str]:
    """Return distinct persona sentences."""
    return random.Random(count).sample(_written()[0], count)


def utterances(count: int) -> list[str]:
    """Return distinct utterances."""
    return random.Random(count).sample(_written()[1], count)


def profiles(count: int) -> list[list[str]]:
    """Return profiles of five sentences."""
    rng = random.Random(count)
    return [rng.sample(_written()[0], 5) for _ in range(count)]


def pairs(count: int) -> list[tuple[str, str]]:
    """Return pairs of persona sentences."""
    return [(first, second) for first, second, *_ in profiles(count)]


def turns(count: int) -> list[dict[str, Any]]:
    """Return turns to rank. As in Persona-Chat, a dialogue has eight, and candidates are the other turns' replies."""
    rng = random.Random(count)
    replies = rng.sample(_written()[1], max(count, _CANDIDATES))
    lines = [line for reply in replies for line in (rng.choice(_written()[1]), reply)]
    personas = profiles(count // _TURNS + 1)
    return [
        {
            "persona": personas[at // _TURNS],
            "history": lines[2 * (at - at % _TURNS) : 2 * at + 1],
            "candidates": rng.sample(replies, _CANDIDATES),
        }
        for at in range(count)
    ]


def examples(count: int) -> list[Example]:
    """Return an expander's training inputs, each with its positives and, as the recipes have, up to 3 negatives."""
    drawn = SilverExamples(read_written(), 2, max_negatives=3)
    return [drawn[at] for at in random.Random(count).sample(range(len(drawn)), count)]
