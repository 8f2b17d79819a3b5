"""Train a reply ranker on dialogues."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from transformers import set_seed

from ..adapters import lasting_name
from ..data.dialogues import Dialogue, read_training_dialogues
from ..models.choices import context_texts
from ..models.embedder import DEFAULT_EMBEDDER
from ..models.errors import InputError, loading
from ..models.modeling_rank import RANKER_SETTINGS, ReplyRankerConfig, ReplyRankerModel
from ..models.reading import tokenized
from .losses import link_loss
from .recipes import RecipeConfig, setting
from .reply_examples import ReplyCollator, Stretch, stretches
from .runs import MeanLossTrainer, linear_layers, prepare_model, skip_evaluation, train_and_save


@dataclass
class RankerConfig(RecipeConfig):
    """Settings of `RankerTrainer`."""

    base_model: str = setting(DEFAULT_EMBEDDER, "The encoder to start from.")
    kind: str = setting("sentences", "How it reads the context and a reply: sentences, bi or cross.")
    dialogues: list[str] | None = field(default=None, metadata={"help": "Files to train on, augmented or not."})
    protocol: str = setting("history", "'whole' leaks: a turn gets links from all turns.")
    history_turns: int | None = setting(None, "How many of the last turns it reads. By default, all.")
    turns_per_example: int = setting(32, "An example is this many turns of a dialogue. A batch counts examples.")
    negatives: int = setting(15, "How many wrong replies a cross-encoder reads for each turn.")
    profile_dropout: float = setting(0.0, "The share of the dialogues that are trained on without their profiles.")
    contradiction_penalty: float = setting(ReplyRankerConfig.contradiction_penalty, "For the guard of `peck rank`.")
    held_out_share: float = setting(0.02, "The share of the dialogues that is kept out, to evaluate on.")

    def __post_init__(self) -> None:
        if min(self.turns_per_example, self.negatives) < 1 or not 0 <= self.held_out_share < 1:
            raise InputError("turns_per_example and negatives must be 1 or more, and held_out_share from 0 to below 1")
        if self.protocol not in ("history", "whole"):
            raise InputError(f"the protocol is history or whole, not {self.protocol!r}")
        ReplyRankerConfig(**self.model_settings())  # it checks them
        super().__post_init__()

    def model_settings(self) -> dict[str, Any]:
        """Return the settings that go into the model's config."""
        return {name: getattr(self, name) for name in RANKER_SETTINGS}


class RankerTrainer(MeanLossTrainer):
    """Trains a `ReplyRankerModel` on both speakers' turns of the dialogues given, or else of the config's files."""

    def __init__(self, config: RankerConfig, dialogues: Sequence[Dialogue] | None = None) -> None:
        set_seed(config.seed)
        if not (dialogues or config.dialogues):
            raise InputError("name the files to train on with --dialogues")
        rng = random.Random(config.seed)
        given, self.left_out = (dialogues, 0) if dialogues else read_training_dialogues(config.dialogues or ())
        self.sources = [dialogue._replace(records=[]) for dialogue in rng.sample(given, len(given))]
        cut = int(len(given) * config.held_out_share)
        kept = [
            each._replace(persona=[], partner_persona=[]) if rng.random() < config.profile_dropout else each
            for each in self.sources[cut:]
        ]
        examples, held_out = (
            stretches(own, config.protocol, config.turns_per_example) for own in (kept, self.sources[:cut])
        )
        if not held_out:
            skip_evaluation(config)
        with loading(config.base_model):
            model, tokenizer = ReplyRankerModel.from_base(lasting_name(config.base_model), **config.model_settings())
        pool = sorted({reply.text for example in examples for reply in example})
        _check_lengths(examples + held_out, model.config, tokenizer)
        heads = [name for name in ("matcher", "head") if getattr(model, name)]
        super().__init__(
            model=prepare_model(
                model, config, target_modules=linear_layers(model.encoder, "encoder"), modules_to_save=heads
            ),
            args=config,
            data_collator=ReplyCollator(model.config, tokenizer, pool, config.negatives),
            train_dataset=examples,
            eval_dataset=held_out or None,
            processing_class=tokenizer,
        )

    def compute_loss(
        self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return the mean cross-entropy of the true replies."""
        outputs = model(**{name: value for name, value in inputs.items() if name not in ("labels", "also_true")})
        loss = link_loss(outputs.logits, inputs["labels"], inputs["also_true"], -math.inf).mean()
        return (loss, outputs) if return_outputs else loss


def train_ranker(config: RankerConfig, dialogues: Sequence[Dialogue] | None = None) -> dict[str, float]:
    """Train a ranker, write it to `config.output_dir`, and return the run's metrics."""
    trainer = RankerTrainer(config, dialogues)
    metrics = train_and_save(trainer, trainer.sources, "ranker", base_models=[config.base_model], kind=config.kind)
    return metrics | {"dialogues_of_other_splits": trainer.left_out}


def _check_lengths(examples: list[Stretch], config: Any, tokenizer: Any) -> None:
    """Refuse a text that is too long now, and not in the middle of the run."""
    turns = [reply for example in examples for reply in example]
    said = {reply.text for reply in turns}
    contexts = {text for reply in turns for group in context_texts(reply.choice, config) for text in group}
    tokenized(config.encoder, tokenizer, sorted(said | contexts))
    if config.kind == "cross":
        tokenized(config.encoder, tokenizer, sorted(contexts), [max(sorted(said), key=len)] * len(contexts))
