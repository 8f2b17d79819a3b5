"""What every training run does: add LoRA, resume where it stopped, and save the result."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file
from transformers import Trainer
from transformers.pytorch_utils import Conv1D

from ..adapters import quiet_about_layouts
from ..cards import write_card
from ..models.errors import InputError, loading
from ..staging import emptied_scratch
from .checkpoints import ADAPTER_FILE, checkpoint_to_resume, save_result
from .clock import Clock
from .recipes import RecipeConfig


class MeanLossTrainer(Trainer):
    """A trainer whose `compute_loss` returns a batch's mean, and whose evaluation is that loss."""

    args: Any

    def __init__(self, **parts: Any) -> None:
        refuse_data_parallel(parts["args"])
        super().__init__(**parts)
        self.label_names = ["labels"]
        self.args.prediction_loss_only = True
        self.model_accepts_loss_kwargs = False  # so the trainer divides by the accumulation steps


def refuse_data_parallel(config: RecipeConfig) -> None:
    """Refuse several GPUs in one process, which would cut apart batches whose rows refer to each other."""
    if config.n_gpu > 1:
        raise InputError("for several GPUs, train with `accelerate launch --multi_gpu`; CUDA_VISIBLE_DEVICES picks one")


def prepare_model(model: Any, config: RecipeConfig, **lora_options: Any) -> Any:
    """Apply a config's attention, dropout and LoRA settings to a model."""
    if config.attention:
        model.set_attn_implementation(config.attention)
    if config.dropout is not None:
        for module in model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = config.dropout
    if not config.lora_rank:
        return model
    with quiet_about_layouts():
        model = get_peft_model(model, LoraConfig(r=config.lora_rank, lora_alpha=config.lora_rank, **lora_options))
    if config.start_from:
        _load_adapter(model, Path(config.start_from))
    if config.bf16:
        # Autocast would convert these frozen weights, and LoRA their inputs, anew at every step.
        for module in model.modules():
            if isinstance(module, LoraLayer) and isinstance(module.base_layer, torch.nn.Linear | Conv1D):
                module.base_layer.to(torch.bfloat16)
                module.cast_input_dtype_enabled = False
    return model


def linear_layers(model: Any, prefix: str = "") -> list[str]:
    """Return the names of the layers for LoRA to adapt."""
    modules = model.named_modules(prefix=prefix)
    return [name for name, module in modules if isinstance(module, torch.nn.Linear | Conv1D)]


def _load_adapter(model: Any, folder: Path) -> None:
    def shapes(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
        return {name: tensor.shape for name, tensor in tensors.items()}

    with loading(str(folder)):
        weights = load_file(folder / ADAPTER_FILE)
    if shapes(weights) != shapes(get_peft_model_state_dict(model, save_embedding_layers=False)):
        raise InputError(f"{folder} is an adapter of another model or rank than this recipe's")
    set_peft_model_state_dict(model, weights)


def skip_evaluation(config: RecipeConfig) -> None:
    """Turn off what needs held-out data, where there is too little to hold any out."""
    config.eval_strategy, config.load_best_model_at_end = "no", False


def train_and_save(trainer: Any, data: object, card: str, **card_values: Any) -> dict[str, float]:
    """Train from the last whole checkpoint in the output folder, if any, then write the model and its card there.

    Args:
        data: The training data. A run resumes only with the same data and settings.
    """
    args, folder = trainer.args, Path(str(trainer.args.output_dir))
    # The scratch folder's lock keeps a second run out.
    with emptied_scratch(folder, folder) if trainer.is_world_process_zero() else nullcontext() as scratch:
        with args.main_process_first(local=False, desc="looking for a checkpoint"):
            checkpoint = args.resume_from_checkpoint or checkpoint_to_resume(folder, args, data)
        if args.minutes:
            trainer.add_callback(Clock(trainer, args.minutes))
        metrics = dict(trainer.train(resume_from_checkpoint=checkpoint).metrics) | {"steps": trainer.state.global_step}
        if trainer.eval_dataset is not None:
            metrics |= trainer.evaluate()
        values = {"metrics": metrics, "bundled": False, **card_values}
        save_result(trainer, scratch, lambda staged, is_adapter: write_card(card, staged, adapter=is_adapter, **values))
    if args.push_to_hub and trainer.is_world_process_zero():
        from .. import push_to_hub

        push_to_hub(folder, trainer.hub_model_id, private=args.hub_private_repo is not False, token=args.hub_token)
    return metrics
