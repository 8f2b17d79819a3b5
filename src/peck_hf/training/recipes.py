"""Training settings: a YAML recipe, overridden by command-line options."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from importlib.resources import files
from pathlib import Path
from typing import Any, NoReturn

import yaml
from transformers import HfArgumentParser, TrainingArguments
from transformers.hf_argparser import DataClassType

from ..data.tables import read_text
from ..models.errors import InputError


def setting(default: Any, help: str) -> Any:
    """Declare a config field, which is also a command-line option."""
    return field(default=default, metadata={"help": help})


@dataclass
class RecipeConfig(TrainingArguments):
    """What every trainer adds to `TrainingArguments`."""

    minutes: float | None = setting(None, "Train this long, at a falling rate. It replaces steps and schedule.")
    lora_rank: int = setting(0, "Rank of the LoRA adapter. 0 trains all weights.")
    start_from: str | None = setting(None, "The folder of an adapter to go on training, of the same bases and rank.")
    dropout: float | None = setting(None, "Replaces the base models' dropout. On a CPU, 0 is much faster.")
    attention: str | None = setting(None, "The attention implementation. On a CPU, 'eager' trains faster.")
    remove_unused_columns: bool = setting(False, "The collators need every column.")

    def __post_init__(self) -> None:
        if self.minutes is not None and not 0 < self.minutes < math.inf:
            raise InputError(f"minutes must be above 0, not {self.minutes}")
        if self.start_from and not self.lora_rank:
            raise InputError("start_from takes an adapter: give its lora_rank too")
        for name in ("warmup_steps", "save_steps", "eval_steps", "logging_steps"):
            if self.minutes and 0 < (getattr(self, name) or 0) < 1:
                raise InputError(f"with minutes, {name} must be a whole number: the total of steps is unknown")
        if self.hub_private_repo is None:
            self.hub_private_repo = True
        super().__post_init__()


class _Parser(HfArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def parse_recipe[Config: RecipeConfig](config_class: type[Config], model: str, argv: Sequence[str] | None) -> Config:
    """Build a config from `--config` (a YAML file, or a bundled recipe's name) and the options that override it."""
    chooser = _Parser([], add_help=False, allow_abbrev=False)
    chooser.add_argument("--config", default="cpu")
    chosen, overrides = chooser.parse_known_args(argv)
    recipe = _read_recipe(chosen.config, model)
    if unknown := sorted(map(str, set(recipe) - {item.name for item in fields(config_class)})):
        raise InputError(f"{chosen.config}: unknown settings: {', '.join(unknown)}")
    parser = _Parser(
        [DataClassType(config_class)],
        prog=f"peck train {model}",
        usage="%(prog)s [--config NAME|FILE.yaml] [--SETTING VALUE ...]",
        allow_abbrev=False,
    )
    parser.set_defaults(**recipe)
    try:
        return config_class(**vars(parser.parse_args(overrides)))
    except (TypeError, ValueError) as error:
        raise InputError(" ".join(str(error).split())) from None


def _read_recipe(name: str, model: str) -> dict[str, Any]:
    bundled = files("peck_hf.recipes").joinpath(f"{model}-{name}.yaml")
    text = bundled.read_text(encoding="utf-8") if not Path(name).is_file() and bundled.is_file() else read_text(name)
    try:
        recipe = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(recipe, dict):
        raise InputError(f"{name} must hold one 'setting: value' a line")
    return recipe
