"""Persona-Link's dual encoder: an utterance and a persona each become a unit vector, and their cosine is the score."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from transformers import AddedToken, AutoConfig, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPooling

from .embedder import mean_pooled
from .encoders import encoder_config, own_attention, pretrained_encoder, states_by_length, without_pooler
from .errors import InputError
from .sentences import MARKERS


class PersonaLinkConfig(PreTrainedConfig):
    """The linker's settings.

    Args:
        encoder: The config of a tower.
        shared: One tower reads both sides. The paper has two.
        match_threshold: The score from which a link is a match.
        comet: What wrote the commonsense attributes that the model reads after each text: "bundled", or a folder or
            Hub id. None if it reads plain text.
        base_encoder: The checkpoint that the towers started from.
        format_version: The version of the input template and the stored weights.
    """

    model_type = "persona-link"
    sub_configs: ClassVar[dict[str, Any]] = {"encoder": AutoConfig}

    encoder: Any = None
    shared: bool = True
    match_threshold: float = 0.5
    comet: str | None = None
    base_encoder: str | None = None
    format_version: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        self.encoder = encoder_config(self.encoder)
        self.hidden_size = self.encoder.hidden_size  # where sentence-transformers looks for it
        self.pad_token_id = self.encoder.pad_token_id
        super().__post_init__(**kwargs)


@dataclass
class PersonaLinkOutput(BaseModelOutputWithPooling):
    """`pooler_output` holds the unit vectors, and `logits` the cosine of each utterance to each persona."""

    logits: Any = None
    persona_vectors: Any = None


class PersonaLinkModel(PreTrainedModel):
    """The linker. It takes what its tokenizer returns."""

    config: PersonaLinkConfig
    config_class = PersonaLinkConfig
    base_model_prefix = "linker"
    _supports_sdpa = True

    def __init__(self, config: PersonaLinkConfig, encoder: Any = None) -> None:
        super().__init__(config)
        self.encoder = without_pooler(config.encoder, encoder)
        self.persona_encoder = None if config.shared else copy.deepcopy(self.encoder)
        self.post_init()

    @classmethod
    def from_base(cls, encoder: str, shared: bool = True, comet: str | None = None) -> tuple["PersonaLinkModel", Any]:
        """Turn a pretrained encoder into a linker, and return it with its tokenizer."""
        tower, tokenizer = pretrained_encoder(encoder)
        if comet:
            _add_markers(tower, tokenizer)
        settings: Any = {"shared": shared, "comet": comet, "base_encoder": encoder} | own_attention(tower)
        config = PersonaLinkConfig(encoder=tower.config, **settings)
        return cls(config, tower).eval(), tokenizer

    def get_input_embeddings(self) -> Any:
        """Return the utterance tower's word embeddings."""
        return self.encoder.get_input_embeddings()

    def tower(self, side: str) -> Any:
        """Return the encoder that reads an "utterance" or a "persona"."""
        if side not in ("utterance", "persona"):
            raise InputError(f"the side is 'utterance' or 'persona', not {side!r}")
        return self.persona_encoder if side == "persona" and self.persona_encoder else self.encoder

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor | None = None,
        persona_input_ids: torch.Tensor | None = None,
        persona_attention_mask: torch.Tensor | None = None,
        side: str = "utterance",
        **unused: Any,
    ) -> PersonaLinkOutput:
        """Embed the texts of one `side` or, given personas too, score each utterance against each of them."""
        states, vectors = self._read(side, input_ids, attention_mask)
        logits = personas = None
        if persona_input_ids is not None:
            personas = self._read("persona", persona_input_ids, persona_attention_mask)[1]
            with torch.autocast(vectors.device.type, enabled=False):
                logits = vectors @ personas.T
        return PersonaLinkOutput(
            last_hidden_state=states, pooler_output=vectors, logits=logits, persona_vectors=personas
        )

    def _read(self, side: str, ids: torch.Tensor, mask: torch.Tensor | None) -> tuple[Any, Any]:
        mask = torch.ones_like(ids) if mask is None else mask
        states = states_by_length(self.tower(side), ids, mask)
        return states, mean_pooled(states, mask)


@torch.no_grad()
def _add_markers(tower: Any, tokenizer: Any) -> None:
    """Make a token of each relation's marker. It starts as the mean of its pieces, so LoRA has none to store."""
    weight = tower.get_input_embeddings().weight
    starts = [weight[tokenizer.encode(marker, add_special_tokens=False)].mean(0) for marker in MARKERS.values()]
    # Special tokens would be split like the rest of users' text. That is read in lower case, so it spells no marker.
    tokenizer.add_tokens([AddedToken(marker, normalized=False, special=False) for marker in MARKERS.values()])
    resized = tower.resize_token_embeddings(max(len(tokenizer), len(weight)), mean_resizing=False)
    resized.weight[tokenizer.convert_tokens_to_ids(list(MARKERS.values()))] = torch.stack(starts)
