"""Model and data set cards, filled in from `hub_cards/`."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined


def write_card(template: str, folder: str | Path, base_models: Sequence[str | None] = (), **values: Any) -> None:
    """Write a folder's README.md. Templates put users' text through `tojson`, so that it stays text."""
    values["base_models"] = [name for name in base_models if name and not Path(name).is_dir()]  # only Hub ids are valid
    source = files("peck_hf.hub_cards").joinpath(f"{template}.md").read_text(encoding="utf-8")
    environment = Environment(undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    Path(folder, "README.md").write_text(environment.from_string(source).render(values), encoding="utf-8")
