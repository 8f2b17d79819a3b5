"""What the metrics share: their columns, their cards, and the models that they keep loaded."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import evaluate
from datasets import Features, List, Value

from ..models.errors import InputError
from ..models.judge import Judge, Verdict
from ..models.profile import split_sentences


class TextMetric(evaluate.EvaluationModule):
    """A metric of texts. Each has as its `references` a list of texts, or one text."""

    #: The name of the metric's card in `hub_cards/`.
    card: str
    columns: tuple[str, ...] = ("predictions", "references")

    def _info(self) -> evaluate.MetricInfo:
        types = {"predictions": Value("string"), "references": List(Value("string"))}
        return evaluate.MetricInfo(
            description=files("peck_hf.hub_cards").joinpath(f"{self.card}.md").read_text(encoding="utf-8"),
            citation="",
            features=Features({name: types[name] for name in self.columns}),
        )

    def _as_list(self, reference: str) -> list[str]:
        return [reference]

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add texts and their references."""
        if isinstance(predictions, str) or isinstance(references, str):
            raise InputError("predictions and references are lists, with an item for each text")
        if references is not None:
            references = [self._as_list(own) if isinstance(own, str) else own for own in references]
        super().add_batch(predictions=predictions, references=references, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one text and its references. `combine` passes them under the columns' names."""
        example = {"predictions": prediction, "references": reference, **kwargs}
        self.add_batch(**{name: [value] for name, value in example.items()})


class JudgedMetric(TextMetric):
    """A metric that asks a judge. It keeps the last one, since `compute_metrics` is called again and again."""

    _kept: tuple[Any, Judge] | None = None

    def _as_list(self, reference: str) -> list[str]:
        return split_sentences(reference)

    def judge(self, name: Any, device: str | None) -> Judge:
        """Return the judge that was handed in or named, or else the bundled scoring judge."""
        from .. import load_scoring_judge

        if self._kept is None or self._kept[0] != (name, device):
            self._kept = (name, device), load_scoring_judge(name, device)
        return self._kept[1]


def verdicts(judge: Judge, texts: Sequence[str], profiles: Sequence[Sequence[str]]) -> list[list[tuple[str, Verdict]]]:
    """Return, for each text, each sentence of its profile with the verdict on it. An empty string is in no pair."""
    premises = [
        [sentence for sentence in profile if sentence.strip() and text.strip()]
        for text, profile in zip(texts, profiles, strict=True)
    ]
    found = iter(judge([(sentence, text) for text, own in zip(texts, premises, strict=True) for sentence in own]))
    return [[(sentence, next(found)) for sentence in own] for own in premises]


def mean(values: Sequence[float], default: float) -> float:
    """Return the mean, or the default if there are no values."""
    return sum(values) / len(values) if values else default


def one_for_each(name: str, values: Sequence[Any], predictions: Sequence[str]) -> Sequence[Any]:
    """Return an option that must have an item for each prediction."""
    if isinstance(values, str) or len(values) != len(predictions):
        raise InputError(f"{name} needs an item for each of the {len(predictions)} predictions")
    return values


def contradicts(judge: Any, predictions: Sequence[str], references: Sequence[Sequence[str]]) -> list[bool]:
    """Tell for each text whether it contradicts a sentence of its profile."""
    found = verdicts(judge, predictions, references)
    return [any(verdict.contradiction >= judge.threshold for _, verdict in own) for own in found]
