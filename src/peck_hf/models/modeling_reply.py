"""Reply generators: GPT-2 after Wolf et al. (2019), and COMPAC after Majumder et al. (2020)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedConfig, PreTrainedModel
from transformers.utils import ModelOutput

from .batching import by_length, token_budget
from .encoders import encoder_config, own_attention
from .errors import InputError
from .sentence_chooser import HISTORY_PARTS, SentenceChooser
from .token_tree import TokenTree, tree_inputs
from .tree_decoder import TreeDecoder, with_fused_gelu
from .weights import base_options, model_options

KINDS = ("gpt2", "compac")
#: What a trainer chooses, and an adapter needs to rebuild its model.
RESPONDER_SETTINGS = ("kind", "history_turns")
#: The padding of token ids.
NO_TOKEN = -100

# Attention costs a row's length squared, so a row is closed once it is this long.
_ROW_TOKENS = 768
_BASELINE_DECAY = 0.99


class ResponderModelConfig(PreTrainedConfig):
    """A responder's settings.

    Args:
        decoder: The config of the language model.
        kind: "gpt2" reads the whole persona before the history. "compac" reads one sentence of it, after the history.
        history_turns: How many of the last turns it reads.
        base_decoder: The checkpoint that the language model started from.
        embedding_size: The width of the vectors of the default `Embedder`, which is not trained.
        format_version: The version of the input template and the stored weights.
    """

    model_type = "persona-responder"
    sub_configs: ClassVar[dict[str, Any]] = {"decoder": AutoConfig}

    decoder: Any = None
    kind: str = "compac"
    history_turns: int = 5
    base_decoder: str | None = None
    embedding_size: int = 384
    format_version: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        if self.kind not in KINDS:
            raise InputError(f"a responder's kind is {' or '.join(KINDS)}, not {self.kind!r}")
        if self.history_turns < 1:
            raise InputError(f"history_turns must be 1 or more, not {self.history_turns}")
        self.decoder = encoder_config(self.decoder or {"model_type": "gpt2"})
        super().__post_init__(**kwargs)


@dataclass
class ResponderOutput(ModelOutput):
    """For each turn, the reply's `log_likelihood` given the `chosen` candidate and, from COMPAC, the rest.

    Attributes:
        prior, posterior: Log-probabilities of the candidates, before and after reading the reply.
        advantage: The log-likelihood less its baseline.
    """

    log_likelihood: torch.Tensor | None = None
    chosen: torch.Tensor | None = None
    prior: torch.Tensor | None = None
    posterior: torch.Tensor | None = None
    advantage: torch.Tensor | None = None


class Latent(torch.nn.Module):
    """COMPAC's prior and inference network, and the moving mean of a reply token's log-likelihood."""

    baseline: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        history = [0.0] * HISTORY_PARTS
        self.prior = SentenceChooser(width, [1.0, *history[1:]])
        self.inference = SentenceChooser(width, [*history, 2.0])
        self.register_buffer("baseline", torch.zeros(()))


class ResponderModel(TreeDecoder, PreTrainedModel):
    """A responder. It takes what `ReplyPrompts.inputs` returns."""

    config: ResponderModelConfig
    config_class = ResponderModelConfig
    base_model_prefix = "responder"
    _keep_in_fp32_modules_strict: Any = ("latent",)
    _supports_sdpa = True

    def __init__(self, config: ResponderModelConfig, writer: Any = None) -> None:
        super().__init__(config)
        self.writer = writer or AutoModelForCausalLM.from_config(config.decoder, trust_remote_code=False)
        self.latent: Any = Latent(config.embedding_size) if config.kind == "compac" else None
        self.post_init()

    @classmethod
    def from_base(cls, decoder: str, **settings: Any) -> tuple["ResponderModel", Any]:
        """Turn a causal language model into an untrained responder, and return it with its tokenizer."""
        options = base_options(decoder)
        own = with_fused_gelu(AutoConfig.from_pretrained(decoder, **options))
        writer = AutoModelForCausalLM.from_pretrained(decoder, config=own, **model_options(options))
        settings |= own_attention(writer, "decoder")
        config = ResponderModelConfig(decoder=writer.config, base_decoder=decoder, **settings)
        model = cls(config, writer)
        for chooser in model.latent.children() if model.latent else ():
            chooser.reset()
        return model.eval(), AutoTokenizer.from_pretrained(decoder, **options)

    def get_input_embeddings(self) -> Any:
        """Return the language model's word embeddings."""
        return self.writer.get_input_embeddings()

    def forward(
        self,
        input_ids: torch.Tensor,
        lead_ids: torch.Tensor,
        labels: torch.Tensor,
        reply_vectors: torch.Tensor | None = None,
        **persona: Any,
    ) -> ResponderOutput:
        """Score each reply. COMPAC first draws a candidate from its inference network.

        Args:
            input_ids: (turns, tokens): the context.
            lead_ids: (turns, candidates, tokens): what stands between it and the reply, for each candidate.
            labels: (turns, tokens): the reply.
            reply_vectors, persona: What COMPAC's choosers read.
        """
        if not self.latent:
            chosen = labels.new_zeros(len(labels))
            return ResponderOutput(self.log_likelihood(input_ids, lead_ids[:, 0], labels), chosen)
        prior, posterior = self.choose(**persona), self.choose(**persona, reply_vectors=reply_vectors)
        chosen = torch.multinomial(posterior.exp(), 1)[:, 0]
        found = self.log_likelihood(input_ids, lead_ids[torch.arange(len(chosen)), chosen], labels)
        # The baseline is a token's: a reply's length says nothing about the choice, and would be most of the noise.
        lengths, baseline = (labels != NO_TOKEN).sum(1), self.latent.baseline
        mean = found.detach().sum() / lengths.sum()
        known = torch.where(baseline == 0, mean, baseline)
        if self.training:
            baseline.copy_(known.lerp(mean, 1 - _BASELINE_DECAY))
        return ResponderOutput(found, chosen, prior, posterior, found.detach() - known * lengths)

    def choose(
        self,
        candidate_vectors: torch.Tensor,
        candidate_types: torch.Tensor,
        history_vectors: torch.Tensor,
        reply_vectors: torch.Tensor | None = None,
        **unused: Any,
    ) -> torch.Tensor:
        """Return COMPAC's log-probabilities of the candidates: the prior or, given the replies, the posterior."""
        with torch.autocast(candidate_vectors.device.type, enabled=False):
            if reply_vectors is None:
                return self.latent.prior(candidate_vectors, candidate_types, history_vectors)
            replies = reply_vectors[:, None, None].expand_as(history_vectors[:, :1])
            return self.latent.inference(candidate_vectors, candidate_types, torch.cat([history_vectors, replies], 1))

    def log_likelihood(self, contexts: torch.Tensor, leads: torch.Tensor, replies: torch.Tensor) -> torch.Tensor:
        """Return log p(reply | context, lead) for each row. Neighbours read the beginning that they share once."""
        trees: list[TokenTree] = []
        targets: list[list[tuple[int, int, int]]] = []
        rows = zip(real_tokens(torch.cat([contexts, leads], 1)), real_tokens(replies), strict=True)
        for at, (prompt, reply) in enumerate(rows):
            if not trees or len(trees[-1].tokens) >= _ROW_TOKENS:
                trees.append(TokenTree())
                targets.append([])
            nodes = trees[-1].add(prompt + reply[:-1])[len(prompt) :]
            targets[-1] += [(at, node, token) for node, token in zip(nodes, reply, strict=True)]
        total = torch.zeros(len(replies), device=self.device)
        for some in by_length([len(tree.tokens) for tree in trees], token_budget(self.device) // 2):
            states = self.read([trees[at] for at in some])[0]
            places = [(row, *target) for row, at in enumerate(some) for target in targets[at]]
            row, turn, node, token = torch.tensor(places, device=self.device).T
            losses = torch.nn.functional.cross_entropy(
                self.next_token_logits(states[row, node]), token, reduction="none"
            )
            total = total.index_add(0, turn, -losses)
        return total

    def read(self, trees: Sequence[TokenTree], cache: Any = None) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return the states of the trees' nodes, what each of them sees, and their positions."""
        tokens, visible, positions = (tensor.to(self.device) for tensor in tree_inputs(trees))
        return self.decode_tree(tokens, visible, positions, {}, cache), visible, positions


def real_tokens(ids: torch.Tensor) -> list[list[int]]:
    """Return each row without its padding."""
    return [[token for token in row if token != NO_TOKEN] for row in ids.tolist()]
