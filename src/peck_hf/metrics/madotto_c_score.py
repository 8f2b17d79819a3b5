"""The consistency score of Madotto et al. (2019)."""

from collections.abc import Sequence
from typing import Any

from peck_hf.metrics import base
from peck_hf.models.judge import Judge


def entailed_less_contradicted(judge: Judge, texts: Sequence[str], profiles: Sequence[Sequence[str]]) -> list[int]:
    """Return each text's score."""
    return [
        sum((1, 0, -1)[verdict.index(max(verdict))] for _, verdict in own)
        for own in base.verdicts(judge, texts, profiles)
    ]


class MadottoCScore(base.JudgedMetric):
    """Per text, +1 for each profile sentence that entails it and -1 for each that it contradicts."""

    card = "madotto_c_score"

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        judge: Any = None,
        device: str | None = None,
        **others: Any,
    ) -> dict[str, Any]:
        scorer = self.judge(judge, device)
        sums = entailed_less_contradicted(scorer, predictions, references)
        return {"madotto_c_score": base.mean(sums, 0.0), "madotto_c_score_judge": scorer.name}
