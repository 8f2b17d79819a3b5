"""Score expanded profiles. C.Score alone rewards saying nothing, so variety and relevance always stand beside it."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Any

from ..data.character_cards import card_name
from ..data.voice import expansions_in_first_person, in_first_person
from ..metrics.c_score import consistent_pairs
from ..metrics.dist_n import n_grams
from ..metrics.f_bert import BertScorer
from ..models.embedder import Embedder
from ..models.errors import InputError
from ..models.judge import Judge
from ..models.sentences import normalize
from .intervals import ratio_with_interval

#: Nothing is trained or selected with this encoder.
RELEVANCE_ENCODER = "sentence-transformers/all-mpnet-base-v2"
_RESTATEMENT_COSINE = 0.85

Record = dict[str, Any]


def require_expansions(record: Record) -> Record:
    """Return a record if it is in the form that `peck expand` writes."""
    expansions = record.get("expansions")
    if not isinstance(expansions, list):
        raise InputError("it has no list of 'expansions': give what `peck expand --output` wrote")
    for each in expansions:
        if not (
            isinstance(each, dict) and isinstance(each.get("text"), str) and each.get("anchor") in record["persona"]
        ):
            raise InputError("each expansion needs a 'text', and an 'anchor' that is a sentence of its profile")
    return record


def expansion_quality(
    records: Sequence[Record], judge: Judge, encoder: Embedder, scorer: BertScorer, by_profile: bool = False
) -> dict[str, Any]:
    """Return each measure with its interval, and the names of the models that scored.

    Args:
        by_profile: Adds each profile's counts of contradictions and of pairs, by which two outputs can be compared.
    """
    records = list(map(_in_first_person, records))
    counts = {
        n: Counter(gram for record in records for each in record["expansions"] for gram in n_grams(each["text"], n))
        for n in (1, 2)
    }
    parts: dict[str, list[tuple[float, float]]] = {}
    for record in records:
        for name, values in _outcomes(record, judge, encoder, scorer, counts):
            parts.setdefault(name, []).append((sum(values), len(values)))
    return {
        "profiles": len(records),
        "expansions": sum(len(record["expansions"]) for record in records),
        "judge": judge.name,
        "encoder": encoder.model.name_or_path,
        "f_bert_backbone": scorer.name,
        **{name: ratio_with_interval(own) for name, own in parts.items()},
        **({"contradictions_by_profile": parts["contradiction_rate"]} if by_profile else {}),
    }


def _in_first_person(record: Record) -> Record:
    profile, name = record["persona"], card_name(record)
    expansions = expansions_in_first_person(record["expansions"], profile, name)
    return {"persona": in_first_person(profile, name), "expansions": expansions}


def sample_to_read(records: Sequence[Record], count: int, seed: int = 0) -> list[str]:
    """Return random expansions, each after its anchor and before the rest of its profile, which it must fit too."""
    lines = [
        f"{each['anchor']} -> {each['text']} [{' '.join(one for one in record['persona'] if one != each['anchor'])}]"
        for record in records
        for each in record["expansions"]
    ]
    return random.Random(seed).sample(lines, min(count, len(lines)))


def _outcomes(
    record: Record, judge: Judge, encoder: Embedder, scorer: BertScorer, counts: dict[int, Counter[Any]]
) -> Iterator[tuple[str, Sequence[float]]]:
    """Yield each measure with the values of one profile that it is the mean of."""
    profile = list(dict.fromkeys(map(normalize, record["persona"])))
    texts = [each["text"] for each in record["expansions"]]
    anchors = [normalize(each["anchor"]) for each in record["expansions"]]
    yield "expansions_per_sentence", [anchors.count(sentence) for sentence in profile]

    parts = consistent_pairs(judge, texts, [profile] * len(texts), anchors)
    yield from ((name, [fits for own in rows for fits in own]) for name, rows in parts.items())
    yield "contradiction_rate", [not fits for own in parts["c_score"] for fits in own]
    yield "rate_within_profiles", [one.contradiction >= judge.threshold for one in judge([*permutations(profile, 2)])]

    # Each occurrence of an n-gram gets an equal share of its one count. Counting anew in a resample would not do:
    # a profile drawn twice adds nothing distinct, so the interval would lie below the value.
    for n, occurrences in counts.items():
        yield f"dist_{n}", [1 / occurrences[gram] for text in texts for gram in n_grams(text, n)]

    yield "f_bert", scorer(texts, [[anchor] for anchor in anchors])
    rows = list(zip(encoder(texts) @ encoder(profile).T, map(profile.index, anchors), strict=True))
    yield "anchor_recovery", [int(cosines.argmax()) == anchor for cosines, anchor in rows]
    yield "restatement", [float(cosines[anchor]) >= _RESTATEMENT_COSINE for cosines, anchor in rows]
