"""What every training run does: add LoRA, resume where it stopped, and save the result."""

import hashlib
import json
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from transformers import Trainer
from transformers.pytorch_utils import Conv1D

from ..adapters import quiet_about_layouts
from ..cards import write_card
from ..models.errors import InputError, loading
from ..staging import has_visible_files
from .clock import Clock
from .recipes import RecipeConfig

_SETTINGS_FILE = "run.json"
_ADAPTER_FILE = "adapter_model.safetensors"
# These may change between a run and its continuation.
_FREE_SETTINGS = ("logging_", "save_", "eval_", "dataloader_", "report_", "disable_tqdm", "output_dir", "run_name",
                  "local_rank", "resume_from", "hub_", "log_")  # fmt: skip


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
        weights = load_file(folder / _ADAPTER_FILE)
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
    folder = Path(str(trainer.args.output_dir))
    with trainer.args.main_process_first(desc="looking for a checkpoint"):
        checkpoint = trainer.args.resume_from_checkpoint or _checkpoint_to_resume(folder, trainer.args, data)
    if minutes := trainer.args.minutes:
        trainer.add_callback(Clock(trainer, minutes))
    metrics = dict(trainer.train(resume_from_checkpoint=checkpoint).metrics) | {"steps": trainer.state.global_step}
    if trainer.eval_dataset is not None:
        metrics |= trainer.evaluate()
    model = trainer.accelerator.unwrap_model(trainer.model)
    if not isinstance(model, PeftModel):
        trainer.save_model()
    elif trainer.is_world_process_zero():
        _save_adapter(model, folder)
    if trainer.is_world_process_zero():
        write_card(card, folder, metrics=metrics, adapter=isinstance(model, PeftModel), bundled=False, **card_values)
    return metrics


def digest(data: object) -> str:
    """Return a hash of plain data."""
    return hashlib.sha256(ascii(data).encode()).hexdigest()


def with_data(settings: dict[str, Any], data: object) -> dict[str, Any]:
    """Return settings as JSON holds them, with a hash of the training data."""
    return json.loads(json.dumps(settings, default=str)) | {"training data": digest(data)}


def require_same_run(
    record: Path, settings: dict[str, Any], has_results: bool, kind: str, remedy: str, exact: bool = False
) -> None:
    """Refuse the folder of `record` if it holds results of other settings, or somebody else's files.

    Args:
        exact: Whether a setting that the record lacks counts as changed. Libraries add some with each release.
    """
    folder = record.parent
    if record.exists() and has_results:
        earlier = ({} if exact else settings) | json.loads(record.read_text(encoding="utf-8"))
        if changed := sorted(name for name in settings if earlier.get(name) != settings[name]):
            raise InputError(f"{folder} holds a {kind} that differs in {', '.join(changed)}: {remedy}")
    elif not record.exists() and has_visible_files(folder):
        raise InputError(f"{folder} is not empty, and holds no earlier {kind}: {remedy}")


def _checkpoint_to_resume(folder: Path, config: Any, data: object) -> str | None:
    fixed = {name: value for name, value in config.to_dict().items() if not name.startswith(_FREE_SETTINGS)}
    if config.start_from:
        fixed["start_from"] = hashlib.sha256(Path(config.start_from, _ADAPTER_FILE).read_bytes()).hexdigest()
    record, settings = folder / _SETTINGS_FILE, with_data(fixed, data)
    # The trainer writes its state last, so a checkpoint without one was cut short.
    whole = [path.parent for path in folder.glob("checkpoint-*/trainer_state.json")]
    has_results = bool(whole) or (folder / "config.json").exists()
    require_same_run(record, settings, has_results, "run", "choose a new --output_dir")
    if config.should_save:
        folder.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(settings, indent=2))
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2]))) if whole else None


def _save_adapter(model: Any, folder: Path) -> None:
    """Write the adapter in fp16, beside the config that says how to rebuild its base."""
    model.save_pretrained(str(folder), save_embedding_layers=False)
    weights = folder / _ADAPTER_FILE
    save_file({name: tensor.half() for name, tensor in load_file(weights).items()}, weights, {"format": "pt"})
    model.get_base_model().config.save_pretrained(folder)
