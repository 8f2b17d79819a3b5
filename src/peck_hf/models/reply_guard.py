"""Which drafts may be said: those that are whole, harmless and new and, by the judge, contradict nothing."""

from collections.abc import Iterable, Sequence

from .answers import claims
from .embedder import Embedder
from .judge import MOST_PREMISES, Judge, Pair
from .profile import split_sentences, utterance_parts
from .reply_prompts import Situation
from .sentences import as_written, is_harmful
from .writers import Draft

#: A text that is this near to another says the same.
REPEAT_COSINE = 0.85

# Beside the persona, a draft is judged against this many expansions, and as many of its speaker's earlier lines.
_OTHER_PREMISES = 2
# Against the persona it is refused well below where `check` could flag. Against those it is not: nearly all of such
# doubts are false alarms, and they fall on the drafts that keep to the subject.
_SHARE_OF_DOUBT = 0.4


def nearest(text: str, among: Sequence[str], embedder: Embedder, count: int) -> list[tuple[str, float]]:
    """Return the sentences that are nearest to a text, with their cosines."""
    vectors = embedder([as_written(each) for each in (text, *among)])
    cosines, places = (vectors[1:] @ vectors[0]).topk(min(count, len(among)))
    return [(among[at], cosine) for at, cosine in zip(places.tolist(), cosines.tolist(), strict=True)]


def own_lines(situation: Situation) -> list[str]:
    """Return what the speaker has said, with long turns in parts."""
    return [part for is_own, text in situation.history if is_own for part in utterance_parts(text)]


def last_turn(situation: Situation) -> list[str]:
    """Return what is to be answered, in parts."""
    return [part for _, text in situation.history[-1:] for part in utterance_parts(text)]


def is_repeat(text: str, situation: Situation, embedder: Embedder) -> bool:
    """Tell whether a reply says again what the speaker has said, or echoes the last turn."""
    said = own_lines(situation) + last_turn(situation)
    return any(cosine >= REPEAT_COSINE for _, cosine in nearest(text, said, embedder, 1))


def read_ahead(texts: Iterable[str], embedder: Embedder) -> None:
    """Embed in one batch what `nearest` will ask for. It pays only if the embedder remembers."""
    embedder([as_written(text) for text in texts])


def usable(drafts: Sequence[Sequence[Draft]], situations: Sequence[Situation], embedder: Embedder) -> list[list[Draft]]:
    """Return the distinct drafts that could be said. Of one that ran out of tokens, its whole sentences are kept."""
    read_ahead((one for own in drafts for each in own for one in split_sentences(each.text)), embedder)
    found: list[dict[str, Draft]] = [{} for _ in drafts]
    for kept, own in zip(found, drafts, strict=True):
        for draft in own:
            text = _said_once(split_sentences(draft.text)[: None if draft.is_whole else -1], embedder)
            if any(map(str.isalpha, text)) and text.isprintable() and not is_harmful(text):
                kept.setdefault(text, draft._replace(text=text))
    read_ahead((text for kept in found for text in kept), embedder)
    return [
        [draft for text, draft in kept.items() if not is_repeat(text, situation, embedder)]
        for kept, situation in zip(found, situations, strict=True)
    ]


def _said_once(sentences: list[str], embedder: Embedder) -> str:
    kept = sentences[:1]
    for sentence in sentences[1:]:
        kept += [sentence] * (nearest(sentence, kept, embedder, 1)[0][1] < REPEAT_COSINE)
    return " ".join(kept)


def first_consistent(
    drafts: Sequence[Sequence[Draft]], situations: Sequence[Situation], judge: Judge, embedder: Embedder
) -> list[Draft | None]:
    """Return each situation's first draft that the judge lets pass, if any. Later ones are not judged."""
    found: list[Draft | None] = [None] * len(drafts)
    for place in range(max(map(len, drafts))):
        waiting = [at for at, own in enumerate(drafts) if found[at] is None and place < len(own)]
        pairs = [_pairs(drafts[at][place].text, situations[at], embedder) for at in waiting]
        doubts = judge.worst_contradictions([given for given, _ in pairs])
        for at, doubt, (_, others) in zip(waiting, doubts, pairs, strict=True):
            if doubt < _SHARE_OF_DOUBT * judge.doubt and not any(judge.conflicts(others)):
                found[at] = drafts[at][place]
    return found


def _pairs(reply: str, situation: Situation, embedder: Embedder) -> tuple[list[Pair], list[Pair]]:
    """Return what a reply says, paired with the persona, and paired with the expansions and the earlier lines."""
    parts = [*utterance_parts(reply), *(claims(situation.history[-1].text, reply) if situation.history else ())]

    def paired(among: Sequence[str], count: int) -> list[Pair]:
        return [(sentence, part) for part in parts for sentence, _ in nearest(part, among, embedder, count)]

    others = [each["text"] for each in situation.expansions], own_lines(situation)
    return paired(situation.persona, MOST_PREMISES), [one for own in others for one in paired(own, _OTHER_PREMISES)]
