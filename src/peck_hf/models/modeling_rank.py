"""Reply rankers: how well each candidate fits a persona and the talk so far."""

from collections.abc import Sequence
from typing import Any, ClassVar

import torch
from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel
from transformers.modeling_outputs import MultipleChoiceModelOutput

from .context_matcher import ContextMatcher
from .embedder import mean_pooled
from .encoders import encoder_config, own_attention, pretrained_encoder, states_by_length, without_pooler
from .errors import InputError

KINDS = ("sentences", "bi", "cross")
#: What a trainer chooses, and an adapter needs to rebuild its model.
RANKER_SETTINGS = ("kind", "history_turns", "contradiction_penalty")

_COSINE_SCALE = 20.0


class ReplyRankerConfig(PreTrainedConfig):
    """A ranker's settings.

    Args:
        encoder: The config of the text encoder.
        kind: "bi" encodes the joined context and the reply apart, and "cross" reads them together. "sentences" is a
            bi-encoder that reads each sentence alone, and so only once in a dialogue.
        history_turns: How many of the last turns it reads. None is all.
        contradiction_penalty: What the guard takes from the score of a reply that surely contradicts the persona.
        base_encoder: The checkpoint that the encoder started from.
        format_version: The version of the input template and the stored weights.
    """

    model_type = "reply-ranker"
    sub_configs: ClassVar[dict[str, Any]] = {"encoder": AutoConfig}

    encoder: Any = None
    kind: str = "sentences"
    history_turns: int | None = None
    contradiction_penalty: float = 6.0
    base_encoder: str | None = None
    format_version: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.kind not in KINDS:
            raise InputError(f"a ranker's kind is one of {', '.join(KINDS)}, not {self.kind!r}")
        if self.history_turns is not None and self.history_turns < 1:
            raise InputError(f"history_turns must be 1 or more, not {self.history_turns}")
        self.encoder = encoder_config(self.encoder)
        self.pad_token_id = self.encoder.pad_token_id
        super().__post_init__(**kwargs)


class ReplyRankerModel(PreTrainedModel):
    """A ranker. It takes what `ranker_inputs` returns."""

    config: ReplyRankerConfig
    config_class = ReplyRankerConfig
    base_model_prefix = "ranker"
    _keep_in_fp32_modules_strict: Any = ("matcher", "head")
    _supports_sdpa = True

    def __init__(self, config: ReplyRankerConfig, encoder: Any = None) -> None:
        super().__init__(config)
        self.encoder = without_pooler(config.encoder, encoder)
        width = config.encoder.hidden_size
        self.matcher = ContextMatcher(width) if config.kind == "sentences" else None
        self.head = torch.nn.Linear(width, 1, bias=False) if config.kind == "cross" else None
        self.post_init()

    @classmethod
    def from_base(cls, encoder: str, **settings: Any) -> tuple["ReplyRankerModel", Any]:
        """Turn a pretrained encoder into a ranker with these config settings, and return it with its tokenizer."""
        tower, tokenizer = pretrained_encoder(encoder)
        model = cls(
            ReplyRankerConfig(encoder=tower.config, base_encoder=encoder, **settings, **own_attention(tower)), tower
        )
        # Transformers' small initial weights suit deep residual stacks, and would stall this shallow network.
        for layer in model.matcher.modules() if model.matcher else ():
            if isinstance(layer, torch.nn.Linear):
                layer.reset_parameters()
        return model.eval(), tokenizer

    def get_input_embeddings(self) -> Any:
        """Return the encoder's word embeddings."""
        return self.encoder.get_input_embeddings()

    def forward(
        self,
        input_ids: torch.Tensor,
        attention_mask: torch.Tensor,
        replies: torch.Tensor,
        context: torch.Tensor | None = None,
        stages: torch.Tensor | None = None,
        token_type_ids: torch.Tensor | None = None,
        **unused: Any,
    ) -> MultipleChoiceModelOutput:
        """Return `logits` of shape (turns, replies)."""
        vectors, tokens = self.read(input_ids, attention_mask, token_type_ids)
        logits: Any = self.score(vectors, tokens, replies, context, stages)
        return MultipleChoiceModelOutput(logits=logits)

    def read(
        self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, Sequence[torch.Tensor]]:
        """Return a unit vector for each text and, for the matcher, the keys of its tokens."""
        states = states_by_length(self.encoder, input_ids, attention_mask, token_type_ids)
        tokens = ()
        if self.matcher:
            tokens = (
                self.matcher.token_keys(states[attention_mask.bool()].float())
                .float()
                .split(attention_mask.sum(1).tolist())
            )
        return mean_pooled(states, attention_mask), tokens

    def score(
        self, vectors: torch.Tensor, tokens: Sequence[torch.Tensor], replies: torch.Tensor, context: Any, stages: Any
    ) -> torch.Tensor:
        """Return the scores of texts that have been read, in fp32."""
        with torch.autocast(vectors.device.type, enabled=False):
            if self.matcher:
                return self.matcher(vectors, tokens, context, stages, replies)
            if self.head:
                return _COSINE_SCALE * self.head(vectors)[replies, 0]
            return _COSINE_SCALE * vectors[context[:, 0].int().argmax(1)] @ vectors[replies].T
