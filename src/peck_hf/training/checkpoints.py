"""A run's folder: whose it is, where a stopped run goes on, and how the result gets there whole."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from peft import PeftModel
from safetensors.torch import load_file, save_file

from ..models.errors import InputError
from ..staging import has_visible_files, move_files, write_text

ADAPTER_FILE = "adapter_model.safetensors"

_SETTINGS_FILE = "run.json"
# These may change between a run and its continuation.
_FREE_SETTINGS = ("logging_", "save_", "eval_", "dataloader_", "report_", "disable_tqdm", "output_dir", "run_name",
                  "local_rank", "resume_from", "hub_", "log_")  # fmt: skip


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


def checkpoint_to_resume(folder: Path, config: Any, data: object) -> str | None:
    """Take a folder for a run, remove the checkpoints that were cut short, and return the last whole one."""
    fixed = {name: value for name, value in config.to_dict().items() if not name.startswith(_FREE_SETTINGS)}
    if config.start_from:
        fixed["start_from"] = hashlib.sha256(Path(config.start_from, ADAPTER_FILE).read_bytes()).hexdigest()
    record, settings = folder / _SETTINGS_FILE, with_data(fixed, data)
    found = [path for path in folder.glob("checkpoint-*") if path.name.removeprefix("checkpoint-").isdecimal()]
    whole = list(filter(_is_whole, found))
    has_results = bool(whole) or (folder / "config.json").exists()
    require_same_run(record, settings, has_results, "run", "choose a new --output_dir")
    if config.should_save:
        write_text(record, json.dumps(settings, indent=2))
        for path in set(found) - set(whole):
            shutil.rmtree(path)
    return str(max(whole, key=lambda path: int(path.name.rpartition("-")[2]))) if whole else None


def save_result(trainer: Any, scratch: Path | None, write_card: Callable[[Path, bool], None]) -> None:
    """Write the trained model and its card to the run's folder, in place of earlier ones only once all is written.

    Args:
        scratch: Where the main process writes them first.
        write_card: Is given a folder, and whether the model is an adapter.
    """
    folder, model = Path(trainer.args.output_dir), trainer.accelerator.unwrap_model(trainer.model)
    is_adapter = isinstance(model, PeftModel)
    if not is_adapter:  # a sharded model needs every process for this
        trainer.save_model(str(scratch or folder), _internal_call=True)
    if scratch:
        if is_adapter:
            _save_adapter(model, scratch)
        write_card(scratch, is_adapter)
        move_files(scratch, folder, "training run")


def _is_whole(checkpoint: Path) -> bool:
    """The main process writes the trainer's state last. Just before, each process writes its random state."""
    try:
        json.loads((checkpoint / "trainer_state.json").read_text(encoding="utf-8"))
    except FileNotFoundError, ValueError:
        return False
    return all(map(zipfile.is_zipfile, checkpoint.glob("rng_state*.pth")))


def _save_adapter(model: Any, folder: Path) -> None:
    """Write the adapter in fp16, beside the config that says how to rebuild its base."""
    model.save_pretrained(str(folder), save_embedding_layers=False)
    weights = folder / ADAPTER_FILE
    save_file({name: tensor.half() for name, tensor in load_file(weights).items()}, weights, {"format": "pt"})
    model.get_base_model().config.save_pretrained(folder)
