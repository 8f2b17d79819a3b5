"""The consistency score of Madotto et al. (2019)."""

from typing import Any

from peck_hf.metrics import base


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
        sums = [
            sum((1, 0, -1)[verdict.index(max(verdict))] for _, verdict in own)
            for own in base.verdicts(scorer, predictions, references)
        ]
        return {"madotto_c_score": base.mean(sums, 0.0), "madotto_c_score_judge": scorer.name}
