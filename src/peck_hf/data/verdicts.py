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
        self._store = _store(judge, folder, "verdicts", "contradiction")
        self.fingerprint = self._store.fingerprint

    def __call__(self, pairs: Sequence[Pair]) -> list[bool]:
        return [probability >= self.judge.threshold for probability in self._store(pairs)]


def stored_entailments(judge: Judge, folder: str | Path | None) -> Store[float]:
    """Return what tells, for pairs, the probability that the second sentence follows from the first."""
    return _store(judge, folder, "entailments", "entailment")


def _store(judge: Judge, folder: str | Path | None, kind: str, label: str) -> Store[float]:
    def ask(pairs: Sequence[Pair]) -> list[float]:
        return [getattr(verdict, label) for verdict in judge(pairs)]

    return Store(folder, kind, judge.model, ask, _CHUNK, judge.is_int8)
