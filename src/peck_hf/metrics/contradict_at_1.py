"""Contradict@1, of Welleck et al. (2019)."""

from typing import Any

from peck_hf.metrics import base
from peck_hf.models.errors import InputError
from peck_hf.models.sentences import normalize


class ContradictAt1(base.JudgedMetric):
    """The share of top-ranked replies that contradict the speaker's profile."""

    card = "contradict_at_1"

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        contradicting: list[list[str]] | None = None,
        judge: Any = None,
        device: str | None = None,
        **others: Any,
    ) -> dict[str, Any]:
        if contradicting is None:
            scorer = self.judge(judge, device)
            name = scorer.name
            flags = base.contradicts(scorer, predictions, references)
        else:
            if any(isinstance(own, str) for own in base.one_for_each("contradicting", contradicting, predictions)):
                raise InputError("contradicting needs a list of replies for each prediction")
            name = "labels"
            flags = [
                bool(text.strip()) and normalize(text) in map(normalize, own)
                for text, own in zip(predictions, contradicting, strict=True)
            ]
        return {"contradict_at_1": base.mean(flags, 0.0), "contradict_at_1_judge": name}
