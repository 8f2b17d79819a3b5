"""C.Score, in the PECK paper's form."""

from collections.abc import Sequence
from typing import Any

from peck_hf.metrics import base
from peck_hf.models.errors import InputError
from peck_hf.models.judge import Judge
from peck_hf.models.sentences import normalize


def consistent_pairs(
    judge: Judge, texts: Sequence[str], profiles: Sequence[Sequence[str]], anchors: Sequence[str] | None = None
) -> dict[str, list[list[bool]]]:
    """Return, for each part of the score and each text, whether each of its pairs is free of contradiction."""
    rows = [
        [(normalize(sentence), verdict.contradiction < judge.threshold) for sentence, verdict in own]
        for own in base.verdicts(judge, texts, profiles)
    ]
    parts = {"c_score": [[fits for _, fits in own] for own in rows]}
    if anchors is not None:
        paired = list(zip(rows, map(normalize, base.one_for_each("anchors", anchors, texts)), strict=True))
        for own, anchor in paired:
            if own and anchor not in dict(own):
                raise InputError(f"the anchor {anchor!r} is not a sentence of its profile")
        parts["c_score_intra"] = [[fits for text, fits in own if text == anchor] for own, anchor in paired]
        parts["c_score_inter"] = [[fits for text, fits in own if text != anchor] for own, anchor in paired]
    return parts


class CScore(base.JudgedMetric):
    """The share of (profile sentence, text) pairs that are no contradiction."""

    card = "c_score"

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        anchors: list[str] | None = None,
        judge: Any = None,
        device: str | None = None,
        **others: Any,
    ) -> dict[str, Any]:
        scorer = self.judge(judge, device)
        parts = consistent_pairs(scorer, predictions, references, anchors)
        return {
            **{name: base.mean([fits for own in rows for fits in own], 1.0) for name, rows in parts.items()},
            "c_score_pairs": sum(map(len, parts["c_score"])),
            "c_score_judge": scorer.name,
        }
