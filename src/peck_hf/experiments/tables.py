"""What the papers' tables share: a folder that keeps finished rows, and Markdown."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ..models.devices import choose_device
from ..staging import write_text
from ..training.checkpoints import require_same_run, with_data
from ..training.recipes import RecipeConfig, parse_recipe


def claim(folder: Path, settings: dict[str, Any], data: object) -> None:
    """Take a folder for a comparison, unless it holds rows of other settings, data or code."""
    settings = with_data(settings, data) | {"the code or bundled models": _package_digest()}
    record, has_results = folder / "settings.json", len(list(folder.glob("*"))) > 1
    require_same_run(record, settings, has_results, "comparison", "name a new folder", exact=True)
    write_text(record, json.dumps(settings))


def row_stem(folder: Path, name: str) -> Path:
    """Return the path of a row's files, without their endings."""
    return folder / "-".join(re.findall(r"\w+", name.lower().replace("'", "")))


def row_config[Config: RecipeConfig](
    config_class: type[Config], model: str, folder: Path, device: str | None, given: Sequence[str], own: Sequence[str]
) -> Config:
    """Return the settings of a row's run: the user's options, and then those that define the row."""
    shared = [f"--use_cpu={choose_device(device).type == 'cpu'}", "--held_out_share=0", "--save_total_limit=1"]
    return parse_recipe(config_class, model, [*shared, *given, f"--output_dir={folder}", *own])


def train_once[Config: RecipeConfig](config: Config, train: Callable[[Config], object]) -> str:
    """Train unless that is done, and return the model's folder."""
    if not Path(str(config.output_dir), "README.md").exists():  # a run writes its card last
        with redirect_stdout(sys.stderr):
            train(config)
    return str(config.output_dir)


def kept_row(folder: Path, name: str, measure: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """Return a row's figures, which are measured only if the folder does not hold them."""
    path = row_stem(folder, f"row {name}").with_suffix(".json")
    if not path.exists():
        print(f"== {name}", file=sys.stderr)
        write_text(path, json.dumps(measure()))
    return json.loads(path.read_text(encoding="utf-8"))


def write_table(folder: Path, table: dict[str, Any], text: str, name: str = "table") -> None:
    """Write a table for programs and for people."""
    write_text(folder / f"{name}.json", json.dumps(table, indent=2) + "\n")
    write_text(folder / f"{name}.md", text + "\n")


def markdown(lines: list[list[str]]) -> str:
    """Return a table whose first line is its header."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [lines[0], ["---"] * len(lines[0]), *lines[1:]])


def with_interval(measure: dict[str, float] | None) -> str:
    """Return a measure with its 95% interval."""
    return "{value:.3f} ({low:.3f} to {high:.3f})".format(**measure) if measure else "-"


def _package_digest() -> str:
    """Return a hash of what a row's figures depend on in this package: rows of two versions do not compare."""
    package = Path(__file__).parents[1]
    patterns = "models/*.py", "training/*.py", "checkpoints/*/*.safetensors"
    paths = sorted(path for pattern in patterns for path in package.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
