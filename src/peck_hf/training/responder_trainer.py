"""Train a reply generator on dialogues."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import batched
from typing import Any

import torch
from transformers import set_seed

from ..adapters import lasting_name
from ..data.dialogues import Dialogue, read_training_dialogues
from ..data.expansions import Expansions, read_expansions, situations
from ..models.embedder import RememberingEmbedder
from ..models.errors import InputError, loading
from ..models.modeling_reply import NO_TOKEN, RESPONDER_SETTINGS, ResponderModel, ResponderModelConfig
from ..models.reply_prompts import ReplyPrompts, Situation, most_entailed
from .losses import negative_elbo
from .recipes import RecipeConfig, setting
from .runs import MeanLossTrainer, linear_layers, prepare_model, skip_evaluation, train_and_save

#: Neighbouring turns of one dialogue, which share their history.
type Example = list[tuple[Situation, str]]


@dataclass
class ResponderConfig(RecipeConfig):
    """Settings of `ResponderTrainer`."""

    base_model: str = setting("openai-community/gpt2", "The causal language model to start from.")
    kind: str = setting("compac", "gpt2 reads the whole persona, and compac the one sentence that it chooses.")
    dialogues: list[str] | None = field(default=None, metadata={"help": "Files to train on, augmented or not."})
    expansions: str | None = setting(None, "The output of `peck expand` for some or all of the profiles.")
    history_turns: int = setting(5, "How many of the last turns it reads.")
    turns_per_example: int = setting(16, "An example is this many turns of a dialogue. A batch counts examples.")
    kl_steps: int = setting(100, "Over how many steps the weight of the KL term rises to 1.")
    entropy_weight: float = setting(0.01, "The bonus for the inference network's entropy.")
    held_out_share: float = setting(0.02, "The share of the dialogues that is kept out, to evaluate on.")

    def __post_init__(self) -> None:
        if min(self.turns_per_example, self.kl_steps) < 1 or not 0 <= self.held_out_share < 1:
            raise InputError("turns_per_example and kl_steps must be 1 or more, and held_out_share from 0 to below 1")
        ResponderModelConfig(**self.model_settings())  # it checks them
        super().__post_init__()

    def model_settings(self) -> dict[str, Any]:
        """Return the settings that go into the model's config."""
        return {name: getattr(self, name) for name in RESPONDER_SETTINGS}


@dataclass
class ResponderCollator:
    """Turns examples into a responder's inputs."""

    prompts: ReplyPrompts

    def __call__(self, examples: list[Example]) -> dict[str, torch.Tensor]:
        columns: Any = zip(*(turn for example in examples for turn in example), strict=True)
        return self.prompts.inputs(*columns)


class ResponderTrainer(MeanLossTrainer):
    """Trains a `ResponderModel` on the turns of each speaker who has a profile.

    Args:
        dialogues, expansions: By default, those in the config's files.
    """

    def __init__(
        self, config: ResponderConfig, dialogues: Sequence[Dialogue] | None = None, expansions: Expansions | None = None
    ) -> None:
        set_seed(config.seed)
        if not (dialogues or config.dialogues):
            raise InputError("name the files to train on with --dialogues")
        given, self.left_out = (dialogues, 0) if dialogues else read_training_dialogues(config.dialogues or ())
        expansions = _read_expansions(config) if expansions is None else expansions
        shuffled = random.Random(config.seed).sample(given, len(given))
        self.sources = [dialogue._replace(records=[]) for dialogue in shuffled], expansions
        cut = int(len(given) * config.held_out_share)
        examples, held_out = (list(_examples(own, expansions, config)) for own in (shuffled[cut:], shuffled[:cut]))
        if not examples:
            raise InputError("no speaker of these dialogues has a persona to learn from")
        if expansions and not any(situation.expansions for example in examples for situation, _ in example):
            raise InputError("the expansions are of none of these dialogues' profiles")
        if not held_out:
            skip_evaluation(config)
        with loading(config.base_model):
            model, tokenizer = ResponderModel.from_base(lasting_name(config.base_model), **config.model_settings())
            prompts = ReplyPrompts(model.config, tokenizer, RememberingEmbedder.from_pretrained())
        if not config.dataloader_num_workers:  # a worker cannot use the accelerator
            prompts.embedder.model.to(config.device)
        for example in examples + held_out:  # a text that is too long is refused now, and not in the middle of the run
            prompts.token_inputs(*zip(*example, strict=True))
        layers = linear_layers(model.writer.base_model, f"writer.{model.writer.base_model_prefix}")
        super().__init__(
            model=prepare_model(model, config, target_modules=layers, modules_to_save=["latent"] * bool(model.latent)),
            args=config,
            data_collator=ResponderCollator(prompts),
            train_dataset=examples,
            eval_dataset=held_out or None,
            processing_class=tokenizer,
        )

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the loss for a reply token: the negative log-likelihood or, for COMPAC, the negative ELBO."""
        outputs = model(**inputs)
        losses = -outputs.log_likelihood
        if outputs.prior is not None:
            kl_weight = min(1, (self.state.global_step + 1) / self.args.kl_steps)
            losses = negative_elbo(outputs, *((kl_weight, self.args.entropy_weight) if model.training else (1, 0)))
        # Gradients are averaged over processes, so each divides by the average count.
        loss = losses.sum() / self.accelerator.reduce((inputs["labels"] != NO_TOKEN).sum().float(), "mean")
        return (loss, outputs) if return_outputs else loss


def train_responder(
    config: ResponderConfig, dialogues: Sequence[Dialogue] | None = None, expansions: Expansions | None = None
) -> dict[str, float]:
    """Train a responder, write it to `config.output_dir`, and return the run's metrics."""
    trainer = ResponderTrainer(config, dialogues, expansions)
    metrics = train_and_save(trainer, trainer.sources, "responder", base_models=[config.base_model], kind=config.kind)
    return metrics | {"dialogues_of_other_splits": trainer.left_out}


def _read_expansions(config: ResponderConfig) -> Expansions:
    found = read_expansions(config.expansions) if config.expansions else {}
    if not found or config.kind == "compac":
        return found
    from .. import load_judge

    judge = load_judge(device="cpu" if config.use_cpu else None)
    return {profile: most_entailed(own, judge) for profile, own in found.items()}


def _examples(dialogues: Sequence[Dialogue], expansions: Expansions, config: ResponderConfig) -> Iterator[Example]:
    for dialogue in dialogues:
        turns = situations(dialogue, expansions, config.history_turns)
        yield from map(list, batched(turns, config.turns_per_example, strict=False))
