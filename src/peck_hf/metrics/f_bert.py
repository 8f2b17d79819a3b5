"""F-BERT: the F1 of BERTScore, of Zhang et al. (2020)."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from peck_hf.metrics import base
from peck_hf.models.devices import choose_device
from peck_hf.models.errors import InputError, loading
from peck_hf.models.reading import tokenized_batches
from peck_hf.models.weights import base_options, model_options

DEFAULT_BACKBONE = "FacebookAI/roberta-base"
#: The layers that BERTScore's authors tuned.
LAYERS = {"roberta-base": 10, "roberta-large": 17, "bert-base-uncased": 9, "distilbert-base-uncased": 5}

_TEXTS_PER_PASS = 2048


class BertScorer:
    """Matches the tokens of two texts greedily, by the cosine of their states at one layer of an encoder."""

    def __init__(self, backbone: str = DEFAULT_BACKBONE, layer: int | None = None, device: Any = None) -> None:
        self.layer = LAYERS.get(backbone.rpartition("/")[2], -1) if layer is None else layer
        if self.layer < 0:
            raise InputError(f"give the layer of {backbone} to compare at: no tuned one is known")
        with loading(backbone):
            options = base_options(backbone)
            self.tokenizer = AutoTokenizer.from_pretrained(backbone, add_prefix_space=True, **options)
            self.model = AutoModel.from_pretrained(backbone, **model_options(options))
            self.model.to(choose_device(device))
        if self.layer > self.model.config.num_hidden_layers:
            raise InputError(f"{backbone} has {self.model.config.num_hidden_layers} layers, not {self.layer}")
        if hasattr(getattr(self.model, "encoder", None), "layer"):
            del self.model.encoder.layer[max(self.layer, 1) :]
        self.name = f"{backbone}, layer {self.layer}"

    def __call__(self, texts: Sequence[str], references: Sequence[Sequence[str]]) -> list[float]:
        """Return each text's F1 against the best of its references."""
        scores = []
        rows = list(zip(texts, references, strict=True))
        for start in range(0, len(rows), _TEXTS_PER_PASS):
            some = rows[start : start + _TEXTS_PER_PASS]
            states = self._states(sorted({one for text, own in some for one in (text, *own)}))
            scores += [max((_f1(states[text], states[one]) for one in own), default=0.0) for text, own in some]
        return scores

    @torch.inference_mode()
    def _states(self, texts: list[str]) -> dict[str, torch.Tensor]:
        states: dict[str, torch.Tensor] = {}
        for rows, inputs in tokenized_batches(self.model, self.tokenizer, [text.strip() for text in texts]):
            hidden = self.model(**inputs, output_hidden_states=True).hidden_states[self.layer]
            vectors, masks = torch.nn.functional.normalize(hidden, dim=-1).cpu(), inputs["attention_mask"].bool().cpu()
            states |= {texts[row]: own[mask] for row, own, mask in zip(rows, vectors, masks, strict=True)}
        return states


def _f1(text: torch.Tensor, reference: torch.Tensor) -> float:
    """The start and end tokens can be matched, but are not averaged over."""
    if min(len(text), len(reference)) <= 2:
        return 0.0
    cosines = text @ reference.T
    precision, recall = cosines.amax(1)[1:-1].mean().item(), cosines.amax(0)[1:-1].mean().item()
    return 2 * precision * recall / (precision + recall)


class FBert(base.TextMetric):
    """The mean BERTScore F1, with no IDF weights and no rescaling."""

    card = "f_bert"
    _kept: tuple[Any, BertScorer] | None = None

    def _compute(
        self,
        predictions: list[str],
        references: list[list[str]],
        backbone: str = DEFAULT_BACKBONE,
        layer: int | None = None,
        device: str | None = None,
        **others: Any,
    ) -> dict[str, Any]:
        if self._kept is None or self._kept[0] != (backbone, layer, device):
            self._kept = (backbone, layer, device), BertScorer(str(backbone), layer, device)
        scorer = self._kept[1]
        return {"f_bert": base.mean(scorer(predictions, references), 0.0), "f_bert_backbone": scorer.name}
