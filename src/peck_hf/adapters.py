"""What training and loading a LoRA adapter have in common."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def quiet_about_layouts() -> Iterator[None]:
    """Hide peft's warning that BERT and GPT-2 store weights transposed to each other: it handles each correctly."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="fan_in_fan_out is set to")
        yield


def lasting_name(model: str) -> str:
    """Return a name by which an adapter finds its base model again, from any working directory."""
    return str(Path(model).resolve()) if Path(model).is_dir() else model
