"""K-NRM (Xiong et al. 2017) and Conv-KNRM (Dai et al. 2018): rank by soft counts of similar words or n-grams."""

import torch
from torch import nn

# One kernel counts exact matches, and ten count soft ones.
_CENTRES = (1.0, *(0.9 - 0.2 * step for step in range(10)))
_WIDTHS = (0.001, *[0.1] * 10)
_FILTERS = 128
# The logarithms reach -23 a word, which would saturate the ranking layer.
_FEATURE_SCALE = 0.01


class KernelRanker(nn.Module):
    """Scores each utterance against each persona.

    Args:
        embeddings: The word vectors to start from.
        longest_ngram: 0 compares the word vectors themselves, as K-NRM does. Conv-KNRM has 3.
    """

    def __init__(self, embeddings: torch.Tensor, longest_ngram: int = 0) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(embeddings.detach().clone(), freeze=False)
        self.ngrams = nn.ModuleList(nn.Conv1d(embeddings.shape[1], _FILTERS, size + 1) for size in range(longest_ngram))
        self.rank = nn.Linear(len(_CENTRES) * max(longest_ngram, 1) ** 2, 1)
        nn.init.zeros_(self.rank.weight)

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        persona_input_ids: torch.Tensor,
        persona_attention_mask: torch.Tensor,
    ) -> torch.Tensor:
        """Return logits of shape (utterances, personas)."""
        centres, widths = (torch.tensor(values, device=input_ids.device) for values in (_CENTRES, _WIDTHS))
        personas, features = self._views(persona_input_ids, persona_attention_mask), []
        for said in self._views(input_ids, attention_mask):
            for meant in personas:
                cosines = torch.einsum("uid,pjd->upij", said, meant)[..., None]
                # The floor keeps the results clear of denormal numbers, which are slow.
                near = (-((cosines - centres) ** 2) / (2 * widths**2)).clamp(min=-40).exp()
                counts = torch.einsum("upijk,pj->upik", near, persona_attention_mask.to(near.dtype))
                features.append((counts.clamp(min=1e-10).log() * attention_mask[:, None, :, None]).sum(2))
        return self.rank(torch.cat(features, -1) * _FEATURE_SCALE)[..., 0]

    def _views(self, ids: torch.Tensor, mask: torch.Tensor) -> list[torch.Tensor]:
        """Return unit vectors for each position: the word's, or one for each length of n-gram that starts there."""
        words = self.words(ids) * mask[..., None]
        views = [
            convolve(nn.functional.pad(words.mT, (0, size))).relu().mT for size, convolve in enumerate(self.ngrams)
        ]
        return [nn.functional.normalize(view, dim=-1) for view in views or [words]]
