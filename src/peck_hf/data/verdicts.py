"""The judge's verdicts, asked for once and then read from disk."""

from collections.abc import Sequence
from pathlib import Path

from ..models.judge import Judge, Pair
from .store import Store

_CHUNK = 4096


class StoredVerdicts:
    """Tells which pairs are contradictions, asking the judge only about those that `folder` lacks."""

    def __init__(self, judge: Judge, folder: str | Path | None) -> None:
        self.judge = judge
        self._store = Store(
            folder, "verdicts", judge.model, lambda pairs: [each.contradiction for each in judge(pairs)], _CHUNK
        )
        self.fingerprint = self._store.fingerprint

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        return [probability >= self.judge.threshold for probability in self._store(pairs)]


def stored_entailments(judge: Judge, folder: str | Path | None) -> Store[float]:
    """Return what tells, for pairs, the probability that the second sentence follows from the first."""
    return Store(folder, "entailments", judge.model, lambda pairs: [each.entailment for each in judge(pairs)], _CHUNK)
