"""Put first the drafts that answer the last turn.

A ranker learns that true replies echo the persona, and would have it recited whatever the partner says. So what the
persona adds to a draft's score counts in full only where the partner has asked about it.
"""

import re
from collections.abc import Callable, Sequence

from .choices import Choice, Scores, ranking
from .embedder import Embedder
from .reply_guard import REPEAT_COSINE, last_turn, nearest, own_lines, read_ahead
from .reply_prompts import Situation
from .writers import Draft

#: What scores each choice's candidates.
Ranker = Callable[[Sequence[Choice]], list[Scores]]

_RECENT_LINES = 16
_ASKED_COSINE, _RECITAL_COSINE = 0.3, 0.75
_UNASKED_SHARE = 0.2
# In the ranker's units. No fault is a ban: the other drafts may be worse, and the partner may have asked again.
_FAULT_COST = 3.0


def best_first(
    drafts: Sequence[Sequence[Draft]], situations: Sequence[Situation], rank: Ranker, embedder: Embedder
) -> list[list[Draft]]:
    """Return each situation's drafts by their scores with the persona and without, less a cost for each fault."""
    texts = [[each.text for each in own] for own in drafts]
    choices = [
        Choice(persona, each.history[-_RECENT_LINES:], own)
        for own, each in zip(texts, situations, strict=True)
        for persona in (each.persona, [])
    ]
    read_ahead(_clauses([text for own in (*texts, *map(_recent, situations)) for text in own]), embedder)
    scores = rank(choices)
    merits = [_merits(*each, embedder) for each in zip(scores[::2], scores[1::2], situations, strict=True)]
    return [[own[at] for at in ranking(said, merit)] for own, said, merit in zip(drafts, texts, merits, strict=True)]


def _merits(informed: Scores, blind: Scores, situation: Situation, embedder: Embedder) -> Scores:
    persona, said = situation.persona, _clauses(_recent(situation))
    asked = {
        sentence
        for part in last_turn(situation)
        for sentence, cosine in nearest(part, persona, embedder, len(persona))
        if cosine >= _ASKED_COSINE
    }

    def closest(text: str, among: Sequence[str], least: float) -> set[str]:
        return {each for each, cosine in nearest(text, among, embedder, 1) if cosine >= least}

    def merit(text: str) -> float:
        share = 1.0 if closest(text, persona, -1) & asked else _UNASKED_SHARE
        recites = any(closest(clause, persona, _RECITAL_COSINE) - asked for clause in _clauses([text]))
        retells = any(closest(clause, said, REPEAT_COSINE) for clause in _clauses([text]))
        faults = recites + retells + _stutters(text)
        return blind[text] + share * (informed[text] - blind[text]) - _FAULT_COST * faults

    return {text: merit(text) for text in informed}


def _recent(situation: Situation) -> list[str]:
    return own_lines(situation)[-_RECENT_LINES:]


def _clauses(texts: Sequence[str]) -> list[str]:
    clauses = (clause.strip().lower() for text in texts for clause in re.split(r"[,.!?;]", text))
    return [clause for clause in clauses if len(clause.split()) > 2]


def _stutters(text: str) -> bool:
    """Tell whether a text has a long word twice, as a small generator's loops do."""
    words = re.findall(r"\w{5,}", text.lower())
    return len(set(words)) < len(words)
