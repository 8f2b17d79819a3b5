"""Which drafts may be said: those that are whole, harmless and new and, by the judge, contradict nothing."""

import re
from collections.abc import Sequence

from .answers import claims
from .embedder import Embedder
from .judge import MOST_PREMISES, Judge, Pair
from .profile import split_sentences, utterance_parts
from .reply_prompts import Situation
from .sentences import as_written, is_harmful
from .writers import Draft

# Beside the persona, a draft is judged against this many expansions, and as many of its speaker's earlier lines.
_OTHER_PREMISES = 2
# It is refused well below where `check` could flag: a false alarm costs only a spare draft.
_SHARE_OF_DOUBT = 0.4
_REPEAT_COSINE = 0.85
_RECENT_LINES = 16


def nearest(text: str, among: Sequence[str], embedder: Embedder, count: int) -> list[tuple[str, float]]:
    """Return the sentences that are nearest to a text, with their cosines."""
    vectors = embedder([as_written(each) for each in (text, *among)])
    cosines, places = (vectors[1:] @ vectors[0]).topk(min(count, len(among)))
    return [(among[at], cosine) for at, cosine in zip(places.tolist(), cosines.tolist(), strict=True)]


def own_lines(situation: Situation) -> list[str]:
    """Return what the speaker has said, with long turns in parts."""
    return [part for is_own, text in situation.history if is_own for part in utterance_parts(text)]


def is_repeat(text: str, situation: Situation, embedder: Embedder) -> bool:
    """Tell whether a reply says again what the speaker has said, or echoes the last turn."""
    said = own_lines(situation) + [part for _, last in situation.history[-1:] for part in utterance_parts(last)]
    return any(cosine >= _REPEAT_COSINE for _, cosine in nearest(text, said, embedder, 1))


def retells(text: str, situation: Situation, embedder: Embedder) -> bool:
    """Tell whether a clause of a reply says again what a clause of the speaker's recent lines did."""
    said = _clauses(own_lines(situation)[-_RECENT_LINES:])
    return any(cosine >= _REPEAT_COSINE for each in _clauses([text]) for _, cosine in nearest(each, said, embedder, 1))


def _clauses(texts: Sequence[str]) -> list[str]:
    clauses = (clause.strip().lower() for text in texts for clause in re.split(r"[,.!?;]", text))
    return [clause for clause in clauses if len(clause.split()) > 2]


def usable(drafts: Sequence[Draft], situation: Situation, embedder: Embedder) -> list[Draft]:
    """Return the distinct drafts that could be said. Of one that ran out of tokens, its whole sentences are kept."""
    found: dict[str, Draft] = {}
    for draft in drafts:
        text = _said_once(split_sentences(draft.text)[: None if draft.is_whole else -1], embedder)
        if any(map(str.isalpha, text)) and text.isprintable() and not is_harmful(text):
            found.setdefault(text, draft._replace(text=text))
    embedder([as_written(text) for text in found])  # in one batch
    return [draft for text, draft in found.items() if not is_repeat(text, situation, embedder)]


def _said_once(sentences: list[str], embedder: Embedder) -> str:
    kept = sentences[:1]
    for sentence in sentences[1:]:
        kept += [sentence] * (nearest(sentence, kept, embedder, 1)[0][1] < _REPEAT_COSINE)
    return " ".join(kept)


def first_consistent(
    drafts: Sequence[Sequence[Draft]], situations: Sequence[Situation], judge: Judge, embedder: Embedder
) -> list[Draft | None]:
    """Return each situation's first draft that the judge lets pass, if any. Later ones are not judged."""
    found: list[Draft | None] = [None] * len(drafts)
    for place in range(max(map(len, drafts))):
        waiting = [at for at, own in enumerate(drafts) if found[at] is None and place < len(own)]
        doubts = judge.worst_contradictions(
            [_pairs(drafts[at][place].text, situations[at], embedder) for at in waiting]
        )
        for at, doubt in zip(waiting, doubts, strict=True):
            if doubt < _SHARE_OF_DOUBT * judge.doubt:
                found[at] = drafts[at][place]
    return found


def _pairs(reply: str, situation: Situation, embedder: Embedder) -> list[Pair]:
    known = [
        (situation.persona, MOST_PREMISES),
        ([each["text"] for each in situation.expansions], _OTHER_PREMISES),
        (own_lines(situation), _OTHER_PREMISES),
    ]
    return [
        (sentence, part)
        for part in (*utterance_parts(reply), *(claims(situation.history[-1].text, reply) if situation.history else ()))
        for among, count in known
        for sentence, _ in nearest(part, among, embedder, count)
    ]
