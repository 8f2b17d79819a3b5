"""Choose a profile's expansions from the candidates: new, well formed and, if guarded, consistent."""

import heapq
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch

from .embedder import Embedder
from .judge import Judge
from .sentences import RELATIONS, is_harmful, key_words, normalize, tail_words
from .tails import Query

#: The encoder reads this many sentences beside the anchor, as in the silver profiles.
CONTEXT_SENTENCES = 4
#: A candidate is judged against this many sentences: all of a short profile, or its anchor and those nearest to it.
JUDGED_SENTENCES = 8

_RESTATEMENT_COSINE = 0.85
_REPEAT_COSINE = 0.92
# A candidate gains this many nats for each word: a likelihood that is low only through length is no sign of nonsense.
_WORD_WEIGHT = 1.0
# It gains this many for each unit of cosine by which it is nearer to its anchor than to any other sentence, up to a
# lead that is enough: rewarding more would favour candidates that only echo the anchor.
_LEAD_WEIGHT = 10.0
_ENOUGH_LEAD = 0.15
# It loses this many for each pair of neighbouring words that the profile's chosen expansions have already.
_REUSE_WEIGHT = 1.0
# The guard rejects well below where `check` could flag: a false alarm costs only a spare candidate.
_SHARE_OF_DOUBT = 0.2
_WELL_FORMED = re.compile(r"I \w+ [\w$][\w ',$%-]*(?<=\w)\.")
_BROKEN = re.compile(
    r"\b(\w+(?: \w+)?) (?:and )?\1\b|\b(?:a|an|the|my|and|or|but|very|not|(?:want|need) to|to be|like)\.$"
)


class Candidate(NamedTuple):
    """A generated sentence. `anchor` is normalized, and `score` is the sentence's log-probability."""

    text: str
    anchor: str
    relation: str
    score: float


class Selection:
    """The expansions of one profile, as candidates arrive.

    It works on the sorted, normalized sentences, so the result does not depend on their order or spelling.
    """

    def __init__(self, profile: list[str], embedder: Embedder, per_relation: int) -> None:
        self.profile = profile
        self.embedder = embedder
        self.per_relation = per_relation
        self.written: dict[str, str] = {}
        for sentence in profile:
            self.written.setdefault(normalize(sentence), sentence)
        self.sentences = sorted(self.written)
        self.vectors = embedder(self.sentences)
        self._words = [set(key_words(sentence)) for sentence in self.sentences]
        self._seen: set[tuple[str, str]] = set()
        self._vector_of: dict[str, torch.Tensor] = {}
        self._merit_of: dict[Candidate, float] = {}
        self._conflict_of: dict[str, str] = {}
        self.waiting: list[Candidate] = []
        self.accepted: list[Candidate] = []
        self.rejected: list[Candidate] = []

    def open_queries(self, fits: Callable[[Query], bool]) -> list[Query]:
        """Return a query for each anchor and relation that lacks expansions, with the nearest sentences that fit."""
        filled = Counter((each.anchor, each.relation) for each in self.accepted)
        queries = []
        for anchor, vector in zip(self.sentences, self.vectors, strict=True):
            relations = [relation for relation in RELATIONS if filled[anchor, relation] < self.per_relation]
            context = self._nearest(vector, CONTEXT_SENTENCES, anchor)
            while relations and context and not fits(Query(anchor, relations[0], context)):
                context.pop()
            queries += [Query(anchor, relation, tuple(sorted(context))) for relation in relations]
        return queries

    def offer(self, candidates: Iterable[Candidate]) -> None:
        """Queue the candidates that are whole, harmless sentences and say more than the profile does."""
        usable = []
        for each in candidates:
            if (each.text, each.anchor) not in self._seen and self._is_usable(each.text):
                self._seen.add((each.text, each.anchor))
                usable.append(each)
        new = sorted({each.text for each in usable} - set(self._vector_of))
        self._vector_of |= zip(new, self.embedder(new), strict=True)
        novel = [each for each in usable if (self.vectors @ self._vector_of[each.text]).max() < _RESTATEMENT_COSINE]
        self._merit_of |= {each: self._merit(each) for each in novel}
        self.waiting += novel

    def fill(self, judge: Judge | None) -> None:
        """Accept the best waiting candidates. Only those that would be accepted are judged."""
        while proposed := self._propose():
            # A text that one anchor lost stays lost: another anchor's judging might not reach the same sentence.
            if judge is not None:
                self._conflict_of |= self._conflicts(
                    [one for one in proposed if one.text not in self._conflict_of], judge
                )
            self.accepted += [each for each in proposed if each.text not in self._conflict_of]
            self.rejected += [each for each in proposed if each.text in self._conflict_of]

    def result(self) -> dict[str, Any]:
        """Return the record for the user: by their sentences in their order, then by relation, likeliest first."""
        place = {name: at for at, name in enumerate([*self.written, *RELATIONS])}

        def order(each: Candidate) -> tuple[int, int, float]:
            return place[each.anchor], place[each.relation], -each.score

        def fields(each: Candidate) -> dict[str, Any]:
            anchor = self.written[each.anchor]
            return {"text": _with_names(each.text, anchor), "anchor": anchor, "relation": each.relation}

        return {
            "persona": self.profile,
            "expansions": [fields(each) | {"score": round(each.score, 3)} for each in sorted(self.accepted, key=order)],
            "rejected": [
                fields(each) | {"conflicts_with": self.written[self._conflict_of[each.text]]}
                for each in sorted(self.rejected, key=order)
            ],
        }

    def _is_usable(self, text: str) -> bool:
        if not _WELL_FORMED.fullmatch(text) or _BROKEN.search(text) or is_harmful(text):
            return False
        # "I want to play football" adds no word to "I play football", while "I want to play" is not about it at all.
        tail = set(tail_words(text))
        return bool(tail) and not any(tail <= words and len(words - tail) <= 3 for words in self._words)

    def _merit(self, candidate: Candidate) -> float:
        """Return the log-probability, adjusted for length and for how well the candidate singles out its anchor."""
        cosines = (self.vectors @ self._vector_of[candidate.text]).tolist()
        own = cosines.pop(self.sentences.index(candidate.anchor))
        lead = min(own - max(cosines, default=0.0), _ENOUGH_LEAD)
        return candidate.score + _WORD_WEIGHT * len(candidate.text.split()) + _LEAD_WEIGHT * lead

    def _nearest(self, vector: torch.Tensor, count: int, anchor: str) -> list[str]:
        ranked = (self.vectors @ vector).topk(min(count + 1, len(self.sentences))).indices.tolist()
        return [self.sentences[at] for at in ranked if self.sentences[at] != anchor][:count]

    def _propose(self) -> list[Candidate]:
        """Take from the queue, best first, each candidate that has a free place and repeats nothing."""
        if not self.waiting:
            return []
        taken = _Taken(len(self.accepted) + len(self.waiting), self.vectors.shape[1])
        for each in self.accepted:
            taken.add(each, self._vector_of[each.text])
        proposed, passed_over = [], []
        queue = sorted((-self._merit_of[each], each) for each in self.waiting)
        while queue:
            cost, each = heapq.heappop(queue)
            vector = self._vector_of[each.text]
            if taken.places[each.anchor, each.relation] >= self.per_relation:
                passed_over.append(each)
            # Costs only rise as more is taken, so one that is up to date at the head of the queue is the least.
            elif (current := _REUSE_WEIGHT * taken.reused(each) - self._merit_of[each]) > cost:
                heapq.heappush(queue, (current, each))
            elif taken.repeats(each, vector):
                passed_over.append(each)
            else:
                taken.add(each, vector)
                proposed.append(each)
        self.waiting = passed_over
        return proposed

    def _conflicts(self, candidates: Sequence[Candidate], judge: Judge) -> dict[str, str]:
        """Map each text that the judge doubts to the sentence that it most surely contradicts."""
        premises = [
            [each.anchor, *self._nearest(self._vector_of[each.text], JUDGED_SENTENCES - 1, each.anchor)]
            for each in candidates
        ]
        verdicts = iter(
            judge([(one, each.text) for each, own in zip(candidates, premises, strict=True) for one in own])
        )
        worst = [max([(next(verdicts).contradiction, one) for one in own]) for own in premises]
        return {
            each.text: sentence
            for each, (probability, sentence) in zip(candidates, worst, strict=True)
            if probability >= _SHARE_OF_DOUBT * judge.doubt
        }


class _Taken:
    """The expansions chosen so far, indexed to spot a repeat."""

    def __init__(self, capacity: int, width: int) -> None:
        self.places: Counter[tuple[str, str]] = Counter()
        self._keys: set[Any] = set()
        self._word_pairs: set[tuple[str, str]] = set()
        self._vectors = torch.empty(capacity, width)
        self._count = 0

    @staticmethod
    def _keys_of(each: Candidate) -> set[Any]:
        # "I am happy" and "I feel happy" say one thing twice where they follow the same sentence.
        return {key_words(each.text), (each.anchor, tail_words(each.text))}

    @staticmethod
    def _word_pairs_of(each: Candidate) -> set[tuple[str, str]]:
        return set(pairwise(re.findall(r"\w+", each.text)[1:])) - {("want", "to"), ("need", "to")}

    def reused(self, each: Candidate) -> int:
        return len(self._word_pairs & self._word_pairs_of(each))

    def add(self, each: Candidate, vector: torch.Tensor) -> None:
        self.places[each.anchor, each.relation] += 1
        self._keys |= self._keys_of(each)
        self._word_pairs |= self._word_pairs_of(each)
        self._vectors[self._count] = vector
        self._count += 1

    def repeats(self, each: Candidate, vector: torch.Tensor) -> bool:
        if self._keys & self._keys_of(each):
            return True
        return bool((self._vectors[: self._count] @ vector >= _REPEAT_COSINE).any())


def _with_names(text: str, anchor: str) -> str:
    """Turn the lower case that the models see back into the anchor's names, such as "New York", as it has them."""
    if anchor.isupper() or anchor.istitle():
        return text
    for name in re.findall(r"(?<=[\w,] )[A-Z]\w+(?: [A-Z]\w+)*", anchor):
        # Short ones, such as "IT" and "US", are everyday words in lower case.
        if len(name) > 2 and name.lower() not in re.findall(r"\w+", anchor):
            text = re.sub(rf"\b{name.lower()}\b", name, text)
    return text
