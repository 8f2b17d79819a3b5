"""The judge: any NLI model, asked whether one sentence contradicts another."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from .errors import InputError
from .int8 import PROBE, in_int8, runs_in_int8
from .reading import tokenized_batches
from .sentences import normalize
from .weights import model_options

Pair = tuple[str, str]

DEFAULT_THRESHOLD = 0.5
#: A reply or a link is judged against this many sentences, all or the nearest: false alarms add up.
MOST_PREMISES = 12
_MAX_REMEMBERED = 50_000
# Their classifiers read the first token alone.
_FIRST_TOKEN_MODELS = tuple(f"transformers.models.{name}." for name in ("bert", "roberta", "xlm_roberta", "deberta_v2"))


class Verdict(NamedTuple):
    """The probability of each NLI label."""

    entailment: float
    neutral: float
    contradiction: float


def label_ids(config: Any) -> list[int]:
    """Return the output index of each field of `Verdict`, read from the model's config: models differ in it."""
    names = {int(index): str(name).lower() for index, name in config.id2label.items()}
    found = [[index for index, name in names.items() if name.startswith(label[:6])] for label in Verdict._fields]
    if len(names) != len(found) or any(len(indices) != 1 for indices in found):
        raise InputError(
            f"a judge needs the labels {', '.join(Verdict._fields)} in its config's id2label, "
            f"but {config.name_or_path or 'this model'} has {', '.join(names.values())}"
        )
    return [indices[0] for indices in found]


class Judge:
    """Scores (premise, hypothesis) pairs in batches of similar length, and each distinct pair once.

    Args:
        model: A sequence classifier with the three NLI labels, in any order.
        tokenizer: Its tokenizer.
        threshold: The probability of contradiction from which a pair counts as one.
        exact: False runs the model in int8 where that is faster.

    Attributes:
        name: What results call this judge.
    """

    def __init__(self, model: Any, tokenizer: Any, threshold: float = DEFAULT_THRESHOLD, exact: bool = True) -> None:
        self.model = model.eval()
        self.tokenizer = tokenizer
        self.threshold = threshold
        self.exact = exact
        self.name = str(model.name_or_path)
        self._label_ids = label_ids(model.config)
        self._verdicts: dict[Pair, Verdict] = {}

    @property
    def doubt(self) -> float:
        """The least probability, in one direction, with which a pair can still reach the threshold over both."""
        return self.threshold**2

    @property
    def is_int8(self) -> bool:
        """Whether the model runs in int8."""
        return runs_in_int8(self.model, self.exact)

    @classmethod
    def from_pretrained(cls, name: str | Path, trust_remote_code: bool = False, **hub_options: Any) -> "Judge":
        """Load a full NLI model from a folder or the Hub."""
        options = {"trust_remote_code": trust_remote_code, **hub_options}
        model = AutoModelForSequenceClassification.from_pretrained(name, **model_options(options))
        return cls(model, AutoTokenizer.from_pretrained(name, **options))

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the model and its tokenizer."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[Pair]) -> list[Verdict]:
        """Return a verdict for each pair, in order."""
        if len(self._verdicts) > _MAX_REMEMBERED:
            self.forget()
        spelling = {sentence: normalize(sentence) for sentence in {sentence for pair in pairs for sentence in pair}}
        keys = [(spelling[premise], spelling[hypothesis]) for premise, hypothesis in pairs]
        if new := sorted({key for key in keys if key not in self._verdicts}):
            is_int8 = self.is_int8
            model = in_int8(self.model, self._probe) if is_int8 else self.model
            for rows, inputs in tokenized_batches(model, self.tokenizer, *zip(*new, strict=True), same_length=is_int8):
                probabilities = model(**inputs).logits.float().softmax(-1)[:, self._label_ids]
                for row, values in zip(rows, probabilities.tolist(), strict=True):
                    self._verdicts[new[row]] = Verdict(*values)
        return [self._verdicts[key] for key in keys]

    def forget(self) -> None:
        """Drop the verdicts that are remembered."""
        self._verdicts.clear()

    def _probe(self, copy: Any) -> None:
        Judge(copy, self.tokenizer)(list(zip(PROBE, reversed(PROBE), strict=True)))
        if type(copy).__module__.startswith(_FIRST_TOKEN_MODELS):  # after the last attention, the others can go
            last = copy.base_model.encoder.layer[-1].attention.output
            last.register_forward_pre_hook(_first_tokens)

    def conflicts(self, pairs: Sequence[Pair]) -> list[float | None]:
        """Return the probability that the sentences of each pair contradict each other, or None below the threshold.

        It is the geometric mean of both directions, so their order does not matter. The second direction is read only
        where the first leaves the threshold within reach.
        """
        forward = [verdict.contradiction for verdict in self(pairs)]
        doubtful = [at for at, probability in enumerate(forward) if probability >= self.doubt]
        found: list[float | None] = [None] * len(pairs)
        for at, backward in zip(doubtful, self([(pairs[at][1], pairs[at][0]) for at in doubtful]), strict=True):
            probability = math.sqrt(forward[at] * backward.contradiction)
            found[at] = probability if probability >= self.threshold else None
        return found

    def worst_contradictions(self, groups: Sequence[Sequence[Pair]]) -> list[float]:
        """Return each group's highest probability of contradiction, in the one direction given."""
        verdicts = iter(self([pair for group in groups for pair in group]))
        return [max((next(verdicts).contradiction for _ in group), default=0.0) for group in groups]


def _first_tokens(layer: Any, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return tuple(states[:, :1] for states in inputs)
