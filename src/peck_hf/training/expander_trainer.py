"""Train an expander, PECK or COMET, with likelihood and unlikelihood."""

import random
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch.utils.data import ConcatDataset
from transformers import Seq2SeqTrainer, Seq2SeqTrainingArguments, set_seed
from transformers.pytorch_utils import Conv1D

from ..adapters import lasting_name
from ..data.atomic import read_atomic
from ..data.parquet import read_config
from ..data.written import read_written
from ..models.errors import InputError, loading
from ..models.modeling_comet import CometModel
from ..models.modeling_peck import PeckModel
from ..models.tails import Query, TailProcessor
from .collator import TARGETS, ExpanderCollator
from .losses import contrast, negative_log_likelihood, unlikelihood
from .recipes import RecipeConfig, setting
from .runs import prepare_model, refuse_data_parallel, skip_evaluation, train_and_save
from .sampler import StagedSampler
from .silver_examples import Example, SilverExamples, contrast_examples

_LOSSES = {"nll": negative_log_likelihood, "ul": unlikelihood, "contrast": contrast}


@dataclass
class ExpanderConfig(RecipeConfig, Seq2SeqTrainingArguments):
    """Settings of `ExpanderTrainer`. The defaults are the paper's model and loss."""

    dataset: str | None = setting(None, "The folder or Hub id of what `peck data silver` wrote.")
    atomic: str | None = setting(None, "ANION's folder: train COMET on its affirmative events, in place of a dataset.")
    architecture: Literal["peck", "comet"] = setting("peck", "COMET is the decoder alone, with no encoder.")
    encoder: str = setting("google-bert/bert-base-uncased", "The BERT to start from.")
    decoder: str = setting("openai-community/gpt2", "The GPT-2 to start from.")
    prompted: bool = setting(False, "Start the decoder from the anchor.")
    warm_cross_attention: bool = setting(False, "Start cross-attention as a copy of self-attention. LoRA needs it.")
    encoder_lora_rank: int = setting(8, "With LoRA, its rank in the encoder. 0 freezes the encoder.")
    nll_weight: float = setting(0.8, "The weight of the positives' negative log-likelihood: the paper's alpha.")
    ul_weight: float = setting(0.07, "The weight of the negatives' unlikelihood: the paper's beta.")
    penalize_shared_tokens: bool = setting(False, "Apply unlikelihood to every token of a negative, as in the paper.")
    profiles_per_anchor: int = setting(1, "How many profiles of each anchor make an epoch.")
    max_negatives: int = setting(0, "The most negatives for one input; 0 for all.")
    realistic_share: float = setting(0.0, "The share of profiles with unrelated sentences in place of sub-personas.")
    blocker_share: float = setting(0.0, "Of the inputs that have a blocker, the share whose profile gets one.")
    contrasts: int = setting(0, "How many examples for the contrast loss each stage has in an epoch.")
    contrast_weight: float = setting(1.0, "The weight of that loss.")
    silver_anchors: int = setting(0, "How many of the dataset's anchors to train on; 0 for all.")
    written_passes: int = setting(0, "How often each written anchor is used, after the dataset's.")
    written: str | None = setting(None, "A folder of written anchors, in place of the bundled ones.")
    held_out_anchors: int = setting(200, "Training anchors to evaluate on instead; at most a tenth of them.")

    def __post_init__(self) -> None:
        if min(self.silver_anchors, self.written_passes, self.contrasts) < 0:
            raise InputError("silver_anchors, written_passes and contrasts cannot be negative")
        if self.atomic and (self.silver_anchors or self.written_passes or self.contrasts):
            raise InputError("silver_anchors, written_passes and contrasts do not apply to ATOMIC: pass --config comet")
        if self.written and not self.written_passes:
            raise InputError("--written would go unused: pass --config written")
        super().__post_init__()


class ExpanderTrainer(Seq2SeqTrainer):
    """Minimizes `nll_weight` * NLL + `ul_weight` * UL + `contrast_weight` * contrast, and logs each.

    Each is a mean over its own targets in the whole update, across accumulation steps and processes. The data sets
    hold `Example`s. The parts of a `ConcatDataset` are stages, trained on in turn. A run of set steps or minutes can
    end anywhere, so it mixes them.
    """

    args: ExpanderConfig
    loss_is_scaled_for_ga = True

    def __init__(self, model: Any, args: ExpanderConfig, processing_class: TailProcessor, **kwargs: Any) -> None:
        if args.lora_rank and isinstance(model, PeckModel) and not model.config.warm_cross_attention:
            raise InputError("LoRA needs warm_cross_attention: an adapter would not store random cross-attention")
        refuse_data_parallel(args)
        if args.predict_with_generate:
            raise InputError("predict_with_generate is not supported: expand with the trained model instead")
        self.collator = ExpanderCollator(processing_class, args.penalize_shared_tokens)
        model = prepare_model(model, args, **_lora_options(model, args))
        # Given the processor, the trainer would replace the model's end token, a full stop, with the tokenizer's.
        super().__init__(model, args, self.collator, **kwargs)
        self.processor: Any = processing_class
        self.label_names = TARGETS
        self._sums: dict[str, torch.Tensor] = {}

    def _get_train_sampler(self, train_dataset: Any = None) -> Any:
        strategy = self.args.train_sampling_strategy
        if strategy == "sequential":
            return super()._get_train_sampler(train_dataset)
        examples: Any = self.train_dataset if train_dataset is None else train_dataset
        size = self.args.train_batch_size * self.args.gradient_accumulation_steps * self.args.world_size
        sizes = [self.collator.size(example) for example in examples] if strategy == "group_by_length" else None
        in_turn = isinstance(examples, ConcatDataset) and not self.args.minutes and self.args.max_steps < 0
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        ends = examples.cumulative_sizes if in_turn else [len(examples)]
        return StagedSampler(ends, size, sizes, lambda: f"{seed} {int(self.state.epoch or 0)}")

    def _get_eval_sampler(self, eval_dataset: Any) -> Any:
        return torch.utils.data.SequentialSampler(eval_dataset)

    def _save(self, output_dir: str | None = None, state_dict: Any = None) -> None:
        super()._save(output_dir, state_dict)
        if self.args.should_save:
            # With these beside it, an adapter's checkpoint loads like a finished one.
            for part in (self.processor, self.accelerator.unwrap_model(self.model).config):
                part.save_pretrained(output_dir or str(self.args.output_dir))

    def _get_num_items_in_batch(self, batch_samples: list[Any], device: torch.device) -> Any:
        counts = torch.tensor([sum(len(batch[name]) for batch in batch_samples) for name in TARGETS], device=device)
        # Gradients are averaged over processes, so each divides by the average count.
        return self.accelerator.reduce(counts.float(), "mean")

    def compute_loss(
        self, model: Any, inputs: dict[str, Any], return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Any:
        """Return this batch's share of the update's loss."""
        logits = model(**{name: value for name, value in inputs.items() if name not in TARGETS}).logits
        log_probabilities = logits.float().log_softmax(-1)
        # Even with no target, a loss would send back a gradient as large as the logits.
        scored = [name for name in TARGETS if len(inputs[name])] or TARGETS
        parts = [
            loss(log_probabilities, inputs[name]) if name in scored else log_probabilities.new_zeros(0)
            for loss, name in zip(_LOSSES.values(), TARGETS, strict=True)
        ]
        sums, counts = torch.stack([part.sum() for part in parts]), logits.new_tensor([len(part) for part in parts])
        mode = "train" if model.training else "eval"
        self._sums[mode] = self._sums.get(mode, 0) + torch.stack([sums.detach(), counts])
        means = sums / (counts if num_items_in_batch is None else num_items_in_batch).clamp(min=1e-6)
        loss = sum(getattr(self.args, f"{name}_weight") * mean for name, mean in zip(_LOSSES, means, strict=True))
        return (loss, {}) if return_outputs else loss

    def prediction_step(self, model: Any, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        """Return the loss alone: the logits of packed targets are of no use outside it."""
        with torch.no_grad(), self.compute_loss_context_manager():
            return self.compute_loss(model, self._prepare_inputs(inputs)), None, None

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        """Add the mean of each part since the last log, beside each loss."""
        for key in [key for key in logs if key.endswith("loss") and key != "train_loss"]:
            if (sums := self._sums.pop("train" if key == "loss" else "eval", None)) is not None:
                totals, counts = self.accelerator.reduce(sums, "sum")
                prefix = key.removesuffix("loss")
                logs |= zip([prefix + name for name in _LOSSES], (totals / counts.clamp(min=1)).tolist(), strict=True)
        super().log(logs, start_time)


def train_expander(config: ExpanderConfig) -> dict[str, float]:
    """Train an expander, write it to `config.output_dir`, and return the run's metrics."""
    if bool(config.dataset) == bool(config.atomic):
        raise InputError("give either --dataset, which `peck data silver` builds, or --atomic with ANION's folder")
    if config.atomic and config.architecture != "comet":
        raise InputError("only COMET trains on ATOMIC: pass --config comet")
    set_seed(config.seed)
    sources = _sources(config)
    stages, held_out = _stages(sources, config)
    if not held_out:
        skip_evaluation(config)
    is_comet = config.architecture == "comet"
    bases = [lasting_name(name) for name in [config.encoder] * (not is_comet) + [config.decoder]]
    model: Any
    processor: TailProcessor
    with loading(" or ".join(bases)):
        if is_comet:
            model, processor = CometModel.from_base(bases[0], reads_profile=not config.atomic)
        else:
            model, processor = PeckModel.from_bases(bases[0], bases[1], config.prompted, config.warm_cross_attention)
    trainer = ExpanderTrainer(model, config, processor, train_dataset=stages, eval_dataset=held_out or None)
    return train_and_save(trainer, sources, "comet" if is_comet else "expander", base_models=bases)


def _sources(config: ExpanderConfig) -> list[list[Any]]:
    """Return the shuffled rows of each stage."""
    sources: list[list[Any]] = [list(read_atomic(config.atomic).items()) if config.atomic else silver_rows(config)]
    if config.written_passes:
        sources.append(read_written(config.written))
    for rows in sources:
        random.Random(config.seed).shuffle(rows)
    return sources


def _stages(sources: list[list[Any]], config: ExpanderConfig) -> tuple[ConcatDataset[Example], Any]:
    """Return the examples of each stage, and those of the rows that are held out of the last."""
    cut = min(config.held_out_anchors, len(sources[-1]) // 10)
    kept = [*sources[:-1], sources[-1][cut:]]
    stages: list[Any] = [_examples(kept[0][: config.silver_anchors or None], config.profiles_per_anchor, config)]
    stages += [_examples(rows, config.written_passes, config) for rows in kept[1:]]
    for at in range(len(stages) if config.contrasts else 0):
        # Silver blockers are the easier to learn from, so they stay on beside the written ones.
        drawn = [contrast_examples(rows, config.contrasts // (at + 1), config.seed + at) for rows in kept[: at + 1]]
        stages[at] = ConcatDataset([stages[at], *drawn])  # type: ignore[list-item]
    return ConcatDataset(stages), _examples(sources[-1][:cut], 1, config)


def silver_rows(config: ExpanderConfig) -> list[dict[str, Any]]:
    """Return the training anchors of a config's data set, or refuse one that lacks what the config needs."""
    rows = read_anchors(str(config.dataset), "train")
    if (config.blocker_share or config.contrasts) and not any(row["blockers"] for row in rows):
        remedy = "build it with --blockers, or pass --blocker_share 0 --contrasts 0"
        raise InputError(f"{config.dataset} has no blockers: {remedy}")
    return rows if config.ul_weight else [row | {"negatives": dict.fromkeys(row["negatives"], ())} for row in rows]


def _examples(rows: list[Any], draws: int, config: ExpanderConfig) -> Any:
    if config.atomic:
        return [Example(Query(event, name), own) for event, tails in rows for name, own in tails.items() if own]
    return SilverExamples(rows, draws, config.max_negatives, config.realistic_share, config.blocker_share, config.seed)


def read_anchors(dataset: str, split: str) -> list[dict[str, Any]]:
    """Return the rows of a silver data set's `anchors` config."""
    return read_config(dataset, "anchors", split)


def _lora_options(model: Any, config: ExpanderConfig) -> dict[str, Any]:
    modules = dict(model.named_modules())
    in_decoder = [name for name, module in modules.items() if isinstance(module, Conv1D)]
    in_encoder = [
        name for name in modules if name.startswith("encoder.") and isinstance(modules[name], torch.nn.Linear)
    ] * bool(config.encoder_lora_rank)
    encoder_rank = {r"encoder\..*": config.encoder_lora_rank} if in_encoder else {}
    return {
        "target_modules": in_decoder + in_encoder,
        "rank_pattern": encoder_rank,
        "alpha_pattern": encoder_rank,
        "fan_in_fan_out": True,
        "modules_to_save": [name for name in ["enc_to_dec_proj"] if name in modules],
    }
